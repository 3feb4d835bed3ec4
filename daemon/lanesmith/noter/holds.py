"""The Noter's third stream: for each note of a row with holds, a tap or a release."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lanesmith.networks.layers import FeedForward, mlp
from lanesmith.representation.plan import CONDITION_FEATURES
from lanesmith.representation.rows import EMPTY, TAP, Rows
from lanesmith.representation.style_axes import SHORT_HOLD_MS, fills_gap
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid

# The tokens: a tap, then each length in ticks that a hold may have.
LENGTHS = np.array(
    [TAP, 3, 4, 6, 8, 9, 12, 15, 16, 18, 20, 21, *range(24, 97, 6), 32, 40, 108, 120, 144, 168, 192]
)
MASKED = -1
NEIGHBOURS = np.r_[-10:0, 1:9]
SHORTEST_MS = 36  # for a hold, and from a release to the lane's next note
STEERED = slice(2)  # the features of a length that say whether it is inverse, and short
_LENGTH_FEATURES, _NOTE_FEATURES = 18, 39
_FAR_MS = 6000


class NoteWindows(NamedTuple):
    """All that is fixed about some notes before any release is chosen."""

    note: Tensor  # notes, features
    length: Tensor  # notes, lengths, features
    allowed: Tensor  # notes, lengths
    offset: Tensor  # notes, neighbours: ticks from this note's start to theirs
    lanes_apart: Tensor  # notes, neighbours
    row_holds: Tensor  # notes


def note_windows(
    rows: Rows,
    row_holds: np.ndarray,
    grid: BeatGrid,
    conditions: np.ndarray,
    notes: tuple[np.ndarray, np.ndarray],
    chosen: np.ndarray,
) -> tuple[NoteWindows, np.ndarray]:
    """Windows around the `chosen` among `notes` (rows and lanes), and their neighbours' numbers.

    Of `rows`, only where notes start is read. A neighbour past either end has number -1.
    """
    row, lane = notes[0][chosen], notes[1][chosen]
    times, size = grid.time_of(rows.tick), rows.size
    numbers = np.where(rows.pressed, np.arange(len(rows))[:, None], len(rows))
    following = np.minimum.accumulate(np.r_[numbers, [[len(rows)] * rows.keys]][::-1])[::-1]
    next_row = following[row + 1]
    rooms = np.r_[times, np.inf][next_row] - times[row, None]
    own = np.arange(len(row)), lane
    room, tick = rooms[own][:, None], rows.tick[row]
    release = (tick[:, None] + LENGTHS).clip(max=grid.ticks - 1)
    ends = grid.time_of(release)
    length = ends - times[row, None]
    allowed = grid.usable[release] & (length >= SHORTEST_MS) & (room - length >= SHORTEST_MS)
    allowed[:, 0] = True
    at = np.searchsorted(rows.tick, release).clip(max=len(rows) - 1)
    on_row = rows.tick[at] == release
    ticks_left = np.r_[rows.tick, 1 << 30][next_row[own]][:, None] - release

    def log_ms(span: np.ndarray) -> np.ndarray:
        return np.log(span.clip(20, _FAR_MS) / 200)

    length_features = [
        fills_gap(length, room, grid.timing.beat_length_at(ends)) & (LENGTHS > 0),
        (length <= SHORT_HOLD_MS) & (LENGTHS > 0),
        *(log_ms(length), log_ms(room - length), length / room),
        *(on_row, on_row * (size[at] - 1), on_row * row_holds[at].clip(max=2)),
        *(on_row & (at == row[:, None] + 1), np.log1p((at - row[:, None]).clip(0))),
        *(release % ticks == 0 for ticks in (24, 12, 6, 4)),
        *(ticks_left == ticks for ticks in (6, 12, 24)),
        (release % TICKS_PER_BEAT == 0) & (grid.beat_in_bar[release // TICKS_PER_BEAT] == 0),
    ]
    near = (row[:, None] + np.arange(-2, 6)).clip(0, len(rows) - 1)
    mates = rows.cells[row] != EMPTY
    beat = tick // TICKS_PER_BEAT
    note = np.c_[
        conditions[grid.bar_of_beat[beat]],
        log_ms(np.diff(times, prepend=-_FAR_MS)[near]),
        size[near] - 1.5,
        row_holds[near],
        log_ms(room),
        np.log((next_row[own] - row).clip(max=40)),
        ((rooms > room) & mates).sum(1),
        ((rooms < room) & mates).sum(1),
        np.abs(2 * lane / (rows.keys - 1) - 1),
        lane < rows.keys / 2,
        log_ms(grid.length[beat]),
        tick[:, None] % np.array([24, 12, 6, 4]) == 0,
        grid.beat_in_bar[beat, None] == np.arange(4),
    ]
    index = chosen[:, None] + NEIGHBOURS
    index = np.where((index >= 0) & (index < len(notes[0])), index, -1)
    arrays = (
        note.astype(np.float32),
        np.stack(length_features, -1, dtype=np.float32),
        allowed,
        np.where(index >= 0, rows.tick[notes[0][index]] - tick[:, None], 999).astype(np.float32),
        np.abs(notes[1][index] - lane[:, None]).astype(np.float32),
        row_holds[row].astype(np.float32),
    )
    return NoteWindows(*map(torch.from_numpy, arrays)), index


class HoldModel(nn.Module):
    lengths: Tensor

    def __init__(self, width: int = 192, depth: int = 2) -> None:
        super().__init__()
        self.register_buffer("lengths", torch.tensor(LENGTHS).float(), persistent=False)
        inputs = CONDITION_FEATURES + _NOTE_FEATURES + 8 * len(NEIGHBOURS) + 2
        self.note = nn.Sequential(
            nn.Linear(inputs, width),
            *(FeedForward(width, expansion=2) for _ in range(depth)),
            nn.LayerNorm(width),
        )
        self.length = mlp(_LENGTH_FEATURES + 8, 48, 48)
        self.query, self.prior = nn.Linear(width, 2 * 48), nn.Linear(width, len(LENGTHS))

    def forward(self, fixed: NoteWindows, neighbours: Tensor) -> Tensor:
        """Logits for LENGTHS, given the neighbours' lengths or MASKED."""
        masked, hold, mate = neighbours == MASKED, neighbours > TAP, fixed.offset == 0
        ends = fixed.offset + neighbours
        owed = fixed.row_holds - (hold & mate).sum(1)
        others = (masked & mate).sum(1)

        def signed_log(ticks: Tensor) -> Tensor:
            return ticks.sign() * (ticks.abs() / 6).log1p() / 2

        seen = [
            *(masked, hold, mate, fixed.lanes_apart == 0, hold & (ends > 0)),
            *(signed_log(fixed.offset), signed_log(neighbours) * hold, signed_log(ends) * hold),
        ]
        state = self.note(torch.cat([fixed.note, *seen, owed[:, None], others[:, None]], 1))
        lengths = self.lengths[:, None]
        same_length = ((neighbours[:, None] == lengths) & hold[:, None]).float()
        apart = (torch.where(hold, ends, -99.0)[:, None] - lengths).abs()
        same_end = (apart == 0).float()
        relations = [
            *(same_length.sum(-1) / 4, same_length[..., 9], same_length[..., 8]),
            *((same_length * mate[:, None]).sum(-1), same_end.sum(-1), (apart < 6).sum(-1)),
            (same_end * (fixed.lanes_apart == 1)[:, None]).sum(-1),
            (torch.where(hold, ends, -99.0)[:, None] > lengths).sum(-1) / 2,
        ]
        keys = self.length(torch.cat([fixed.length, torch.stack(relations, -1)], -1))
        shift, query = self.query(state)[:, None].chunk(2, -1)
        logits = (F.silu(keys + shift) * query).sum(-1).float() / 2 + self.prior(state).float()
        # The rhythm stream has said how many holds the row has. Lack of room overrules it.
        is_tap = self.lengths == TAP
        against_count = torch.where(is_tap, (owed > others)[:, None], (owed <= 0)[:, None])
        return logits - 100.0 * against_count - 1e4 * ~fixed.allowed
