"""Undo and redo: takes recorded steps back or forth, and destroys no later work."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import groupby
from pathlib import Path

from lanesmith.service.history.change import Change, move, state_of
from lanesmith.service.history.journal import Journal, Step, hash_of
from lanesmith.service.history.places import (
    DEEPEST_SET,
    Place,
    candidates,
    find_by_content,
    find_renamed,
)
from lanesmith.service.history.rate_audio import is_played, unplayed_audio
from lanesmith.service.history.schema import FOLDER
from lanesmith.settings import load_settings
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError, StorageError
from lanesmith_osu.files import explained, names_in
from lanesmith_osu.media import chart_files, find_audio
from lanesmith_osu.names import numbered
from lanesmith_osu.rates import is_rate_audio_name
from lanesmith_osu.writing import UnsavedChart
from lanesmith_protocol import charts


class Turn:
    """One undo, or one redo. Its caller holds the history's lock."""

    def __init__(self, journal: Callable[[], AbstractContextManager[Journal]], redo: bool) -> None:
        self._journal, self._redo = journal, redo
        self._verb = "redo" if redo else "undo"
        self._outcome = charts.Undone(label="", restored=[], removed=[], kept=[], homeless=[])

    def take(self, number: int | None, path: Path | None) -> charts.Undone:
        """What can't be done stays in the history. Raises if that is everything."""
        label, steps, missing = self._select(number, path and path.resolve())
        outcome = self._outcome
        done: list[Step] = []
        with self._journal() as journal:
            turn = None if self._redo else journal.next_turn()
            for step in steps:  # a damaged copy is found before any file is touched
                if step.after:
                    journal.content(step, step.after)
        try:
            for place, group in groupby(steps, lambda step: step.place):
                if place in missing:
                    outcome.homeless.extend(s.path for s in group if s.folder != s.path)
                else:
                    in_set = list(group)
                    self._turn_set(in_set, turn, done)
                    self._turn_rate_audio(in_set, turn, done)
        finally:
            # The files are back, so this must not fail; the next settling goes by the disk.
            with suppress(StorageError), self._journal() as journal:
                for step in done:
                    journal.set_undone(step, not self._redo)
        if not done and outcome.problems:
            raise InputError(outcome.problems[0])
        return outcome.model_copy(update={"label": label})

    def _select(self, number: int | None, path: Path | None) -> tuple[str, list[Step], set[int]]:
        """The label, the steps as they are to be taken, and the places that can't be found."""
        named = {} if path is None else {path: DEEPEST_SET} if path.is_dir() else {path.parent: 0}
        with self._journal() as journal:
            places = journal.places()
            if named:  # the user may be naming the place to which a set has moved
                lost = [place for place in places if not place.is_there()]
                inside = candidates(lost, named)
                _follow(journal, [place for place in lost if inside[place.id]], places, named)
                places = journal.places()
            found = journal.to_redo(path) if self._redo else journal.to_undo(number, path)
            if found is None:
                about = f" for {path or f'change {number}'}" if path or number else ""
                raise InputError(f"There is nothing to {self._verb}{about}.")
            label, steps = found
            needed = {step.place for step in steps if step.after != FOLDER}
            if self._redo:
                needed -= {step.place for step in steps if step.after == FOLDER}
            lost = [place for place in places if place.id in needed and not place.is_there()]
            moved = _follow(journal, lost, places, named)
        gone = {p.id: p.folder for p in lost if p.id not in moved and not p.folder.is_dir()}
        if gone and gone.keys() == needed:
            raise InputError(
                f"{next(iter(gone.values()))}: not there, so nothing was changed. Is its drive "
                f"connected? If it has moved, name its new place: lanesmith {self._verb} FOLDER. "
                "`lanesmith undo --list` shows the other changes."
            )
        steps = [
            s._replace(path=moved[s.place] / s.path.relative_to(s.folder))
            if s.place in moved
            else s
            for s in steps
        ]
        return label, steps if self._redo else [s.reversed() for s in steps[::-1]], set(gone)

    def _turn_set(self, steps: Sequence[Step], turn: int | None, done: list[Step]) -> None:
        with self._journal() as journal:
            for step in steps:
                journal.reopen(step, turn, None if self._redo else _content_now(step))
        for step in steps:
            try:
                self._turn_file(step)
                done.append(step)
            except InputError as error:  # such as a read-only set among many
                self._outcome.problems.append(str(error))

    def _turn_rate_audio(self, steps: Sequence[Step], turn: int | None, done: list[Step]) -> None:
        """It may have come or gone in another change than the charts that play it."""
        outcome, folder = self._outcome, steps[0].folder
        for step in steps:
            if step.path.suffix.lower() == ".osu" and step.path in outcome.restored:
                self._restore_audio_of(step)
        if any(step.path in outcome.removed for step in steps):
            with self._journal() as journal:
                removals = [
                    journal.add_beside(steps[0], path.name, data, self._redo)
                    for path, data in unplayed_audio(journal, folder).items()
                    if path not in outcome.only_copies
                ]
            self._turn_set(removals, turn, done)

    def _restore_audio_of(self, step: Step) -> None:
        try:
            chart = Beatmap.read_head(step.path)
            if find_audio(chart) or not is_rate_audio_name(name := chart.audio_filename):
                return
            with self._journal() as journal:
                content = journal.last_copy(step.place, name)
            if content:
                move(Step(step.folder / name, None, hash_of(content)), content)
                self._outcome.restored.append(step.folder / name)
        except InputError as error:
            self._outcome.problems.append(str(error))

    def _turn_file(self, step: Step) -> None:
        state = state_of(step.path)
        if state == step.after:
            return
        if step.after == FOLDER:
            move(step, None)
        elif step.before == FOLDER:
            if state == FOLDER and not names_in(step.path):
                move(step, None)
        elif step.after is not None:
            self._restore(step, step.after, state)
        elif state != step.before:
            self._outcome.kept.append(step.path)
        else:
            self._remove(step)

    def _remove(self, step: Step) -> None:
        suffix = step.path.suffix.lower()
        if is_rate_audio_name(step.path.name):
            if is_played(step.path):
                return
        elif suffix not in (".osu", ".osz") and chart_files(step.folder):
            return  # later charts may play that audio
        if suffix != ".osu" and not self._has_originals(step):
            self._outcome.only_copies.append(step.path)
            return
        move(step, None)
        self._outcome.removed.append(step.path)

    def _has_originals(self, step: Step) -> bool:
        with self._journal() as journal:
            origins = journal.origins(step)
        with suppress(InputError):
            return origins is not None and all(
                hash and state_of(path) == hash and not path.samefile(step.path)
                for path, hash in origins.items()
            )
        return False

    def _restore(self, step: Step, hash: str, state: str | None) -> None:
        path = step.path
        with self._journal() as journal:
            content = journal.content(step, hash)
        if content is None:  # the undo found it changed or deleted, and so took nothing away
            return
        if state in (step.before, None):
            move(Step(path, state, hash), content)
        else:
            self._outcome.kept.append(path)
            beside = Change()
            if path.suffix.lower() == ".osu":
                path = beside.add_chart(UnsavedChart(content), path.parent, generated=False).path
            else:
                path = next(other for other in numbered(path) if not other.exists())
                beside.create(path, content)
            for write in beside.writes:
                move(write.step, write.new)
        self._outcome.restored.append(path)


def _content_now(step: Step) -> bytes | None:
    """What the step is about to take away."""
    with suppress(InputError), explained(step.path, "read"):
        if step.before not in (None, FOLDER) and state_of(step.path) == step.before:
            data = step.path.read_bytes()
            return data if hash_of(data) == step.before else None
    return None


def _follow(
    journal: Journal, lost: Sequence[Place], known: Sequence[Place], named: dict[Path, int]
) -> dict[int, Path]:
    """Notes where those of the lost places that can be found are now."""
    if not lost:
        return {}
    songs = {}
    with suppress(InputError):  # a mistake in the settings must not stand in undo's way
        if folder := load_settings().songs_folder():
            songs[folder] = DEEPEST_SET
    taken = {place.folder for place in known if place.is_there()}
    moved = find_renamed(lost, taken, named | songs)
    if rest := [place for place in lost if place.id not in moved]:
        # Whoever names one of several copies has said which is meant.
        moved |= find_by_content(rest, taken | set(moved.values()), named or songs)
    for id, folder in moved.items():
        journal.put_place(id, Place.of(folder))
    return moved
