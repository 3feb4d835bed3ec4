"""The Noter's last choice: for each note of a row with holds, a tap or a release."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lanesmith.checks.limits import SHORTEST_MS
from lanesmith.networks.layers import mlp, residual_mlp
from lanesmith.noter.inputs import ChartInputs
from lanesmith.noter.lanes import beat_patterns, lane_tokens, mirrored_tokens
from lanesmith.noter.passes import neighbours
from lanesmith.noter.pointers import Gate, agreement, find_pointers, with_copies
from lanesmith.representation.plan import CONDITION_FEATURES
from lanesmith.representation.rows import EMPTY, TAP, Rows
from lanesmith.representation.style_axes import SHORT_HOLD_MS, fills_gap
from lanesmith_osu.grid import TICKS_PER_BEAT

# The tokens: a tap, then each length in ticks that a hold may have.
LENGTHS = np.array(
    [TAP, 3, 4, 6, 8, 9, 12, 15, 16, 18, 20, 21, *range(24, 97, 6), 32, 40, 108, 120, 144, 168, 192]
)
NEIGHBOURS = np.r_[-10:0, 1:9]
STEERED = slice(2)  # the features of a length that say whether it is inverse, and short
_LENGTH_FEATURES, _NOTE_FEATURES = 18, 39
_FAR_MS = 6000
_COMPARED_NOTES = 4


class NoteWindows(NamedTuple):
    """All that is fixed about some notes before any release is chosen."""

    note: Any  # notes, features
    length: Any  # notes, LENGTHS, features
    allowed: Any  # notes, LENGTHS
    near: Any  # notes, NEIGHBOURS: their numbers, from 1
    offset: Any  # notes, NEIGHBOURS: ticks from this note's start to theirs
    lanes_apart: Any  # notes, NEIGHBOURS
    row_holds: Any  # notes
    pointer_features: Any  # notes, POINTERS, features
    source: Any  # notes, POINTERS, 3: the note there in the same lane, mirrored, and of equal rank


def hold_tokens(lengths: np.ndarray) -> np.ndarray:
    """As a token, 0 is the mask."""
    return lengths.astype(np.int64) + 1


def notes_to_decide(rows: Rows, row_holds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and the lane of each note in a row with holds."""
    row, lane = np.nonzero(rows.pressed & (row_holds > 0)[:, None])
    return row, lane


def _note_pointers(
    chart: ChartInputs, rows: Rows, row_holds: np.ndarray, order: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    every_row, every_lane = notes_to_decide(rows, row_holds)
    row, lane = every_row[chosen], every_lane[chosen, None]
    first = np.searchsorted(every_row, np.arange(len(rows)))
    pattern = beat_patterns(rows.tick, np.c_[rows.size, row_holds], chart.grid)
    found = find_pointers(chart, rows.tick, order[first.clip(max=len(order) - 1)], row, pattern)
    number = np.zeros((len(rows) + 1, rows.keys), np.int64)
    number[every_row + 1, every_lane] = np.arange(1, len(every_row) + 1)
    rank = np.minimum((chosen - first[row])[:, None], rows.size[found.source - 1] - 1)
    ranked = (first[found.source - 1] + rank + 1) * (row_holds[found.source - 1] * found.source > 0)
    source = [number[found.source, lane], number[found.source, rows.keys - 1 - lane], ranked]
    tokens, alike = np.r_[0, lane_tokens(rows.pressed)], []
    for mine in (tokens, mirrored_tokens(rows.keys)[tokens]):
        alike.append(mine[row + 1, None] == tokens[found.source])
        alike.append((mine[found.here][:, None] == tokens[found.there]).mean(2))
    features = np.concatenate([found.features, np.stack(alike, -1)], -1, dtype=np.float32)
    return features, np.stack(source, -1)


def note_windows(
    chart: ChartInputs, rows: Rows, row_holds: np.ndarray, order: np.ndarray, chosen: np.ndarray
) -> NoteWindows:
    """Windows around the `chosen` among `notes_to_decide`. Of `rows`, only starts are read."""
    grid, notes = chart.grid, notes_to_decide(rows, row_holds)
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
        chart.conditions[grid.bar_of_beat[beat]],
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
    index = neighbours(chosen, NEIGHBOURS, len(notes[0])) - 1
    return NoteWindows(
        note.astype(np.float32),
        np.stack(length_features, -1, dtype=np.float32),
        allowed,
        index + 1,
        np.where(index >= 0, rows.tick[notes[0][index]] - tick[:, None], 999).astype(np.float32),
        np.abs(notes[1][index] - lane[:, None]).astype(np.float32),
        row_holds[row].astype(np.float32),
        *_note_pointers(chart, rows, row_holds, order, chosen),
    )


class HoldModel(nn.Module):
    added_in_format_2 = self_contained = ("gate.",)
    lengths: Tensor

    def __init__(self, width: int = 192, depth: int = 2) -> None:
        super().__init__()
        self.register_buffer("lengths", torch.tensor(LENGTHS).float(), persistent=False)
        inputs = CONDITION_FEATURES + _NOTE_FEATURES + 8 * len(NEIGHBOURS) + 2
        self.note = nn.Sequential(
            nn.Linear(inputs, width),
            *residual_mlp(width, depth, 0),
        )
        self.length = mlp(_LENGTH_FEATURES + 8, 48, 48)
        self.query, self.prior = nn.Linear(width, 2 * 48), nn.Linear(width, len(LENGTHS))
        self.gate = Gate(4 + 4 * 3 + _COMPARED_NOTES, CONDITION_FEATURES + _NOTE_FEATURES, 3)

    def forward(self, fixed: NoteWindows, state: Tensor) -> Tensor:
        """Notes by LENGTHS. `state` has every note's token."""
        near, source = state[fixed.near], state[fixed.source]
        logits = self._own_logits(fixed, near - 1.0).log_softmax(1)
        matches = (source[..., None] - 1 == self.lengths).float()
        chance = (matches * logits.detach().exp()[:, None, None]).sum(3)
        back = torch.arange(1, _COMPARED_NOTES + 1, device=state.device)
        before = state[(fixed.source[..., 2:] - back).clamp(min=0)]
        evidence = [
            *(source > 0, source > 1, chance, (chance + 1e-4).log() / 4),
            agreement(near[:, (NEIGHBOURS < 0).sum() - back], before),
        ]
        gates = self.gate(fixed.pointer_features, torch.cat(evidence, 2), fixed.note, source.any(2))
        gates = (2 * gates - 4).masked_fill(chance < 1e-12, -1e4)
        return with_copies(logits, gates.flatten(1), matches.flatten(1, 2))

    def _own_logits(self, fixed: NoteWindows, theirs: Tensor) -> Tensor:
        """`theirs` has their lengths, and -1 for the masked."""
        masked, hold, mate = theirs < TAP, theirs > TAP, fixed.offset == 0
        ends = fixed.offset + theirs
        owed = fixed.row_holds - (hold & mate).sum(1)
        others = (masked & mate).sum(1)

        def signed_log(ticks: Tensor) -> Tensor:
            return ticks.sign() * (ticks.abs() / 6).log1p() / 2

        seen = [
            *(masked, hold, mate, fixed.lanes_apart == 0, hold & (ends > 0)),
            *(signed_log(fixed.offset), signed_log(theirs) * hold, signed_log(ends) * hold),
        ]
        state = self.note(torch.cat([fixed.note, *seen, owed[:, None], others[:, None]], 1))
        lengths = self.lengths[:, None]
        same_length = ((theirs[:, None] == lengths) & hold[:, None]).float()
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
        # The accents part has said how many holds the row has. Lack of room overrules it.
        is_tap = self.lengths == TAP
        against_count = torch.where(is_tap, (owed > others)[:, None], (owed <= 0)[:, None])
        return logits - 100.0 * against_count - 1e4 * ~fixed.allowed
