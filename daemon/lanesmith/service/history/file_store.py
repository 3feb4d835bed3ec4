"""Whose file is whose, and the one way in which the handlers change a user's folders."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from lanesmith.service.history.change import Change, hash_of, move, state_of
from lanesmith.service.history.journal import FOLDER, Journal, Step
from lanesmith_osu.beatmap import MAX_BYTES, Beatmap
from lanesmith_osu.errors import InputError, StorageError
from lanesmith_osu.files import names_in, read_file
from lanesmith_osu.media import chart_files
from lanesmith_osu.writing import OUR_NAME, UnsavedChart
from lanesmith_protocol import charts, home
from lanesmith_protocol.values import Owner

TEMPORARY_FILES = ".lanesmith-*.tmp"
DEEPEST_SET = 4  # folders below Songs, which may hold packs of sets
REMOVALS_AT_ONCE = 200  # bounds the memory that cleaning a whole library takes


class FileStore:
    """Safe to use from several threads and processes: one lock file puts changes in order."""

    def __init__(self) -> None:
        self._file = home.data_dir() / "history.sqlite3"
        self._lock = FileLock(self._file.with_suffix(".lock"))

    def _journal(self) -> AbstractContextManager[Journal]:
        return Journal.open(self._file)

    def owner(self, chart: Beatmap | Path) -> Owner:
        chart = Beatmap.read(chart) if isinstance(chart, Path) else chart
        # A mapper who copies one of our charts and signs it keeps the tags, but it is theirs.
        if not (chart.path and chart.is_generated and OUR_NAME in chart.creator):
            return "human"
        with self._journal() as journal:
            auto = journal.made_by_auto_fill(chart.path.resolve(), hash_of(chart.data))
        return "edited" if auto is None else "auto_filled" if auto else "generated"

    def removable(self, songs: Path, everything: bool = False) -> list[Path]:
        """The unedited auto-filled charts; with `everything`, all of our unedited charts."""
        with self._journal() as journal:
            names = journal.made_names()
        found = sorted(_named(songs, names, DEEPEST_SET)) if names else []
        return [path for path in found if self._content_if_ours(path, everything) is not None]

    def _content_if_ours(self, path: Path, everything: bool = True) -> bytes | None:
        try:
            data = read_file(path, MAX_BYTES)
        except InputError:
            return None
        with self._journal() as journal:
            auto = journal.made_by_auto_fill(path.resolve(), hash_of(data))
        return data if auto or (everything and auto is not None) else None

    def remove(self, paths: Sequence[Path], label: str) -> list[Path]:
        """Removes those that are still ours and unedited, as one change, and returns them."""
        run, removed = uuid4().hex, []
        for start in range(0, len(paths), REMOVALS_AT_ONCE):
            with self.change(label, run=run) as change:
                for path in paths[start : start + REMOVALS_AT_ONCE]:
                    if not path.is_symlink() and (data := self._content_if_ours(path)):
                        change.remove(path, data)
                        removed.append(path)
        return removed

    @contextmanager
    def change(self, label: str, *, auto: bool = False, run: str | None = None) -> Iterator[Change]:
        """Carries out what the block plans: all of it, or after an error none.

        Changes of one `run` are undone together. Auto-fill outside a run is not offered for
        undoing, since it would bury what the user did.
        """
        with self._settled():
            change = Change()
            yield change
            self._carry_out(change, label, auto, run)

    def _carry_out(self, change: Change, label: str, auto: bool, run: str | None) -> None:
        with self._journal() as journal:
            number = journal.begin(label, run, listed=not auto or run is not None)
            for write in change.writes:
                journal.add(number, write.step, write.old)
            for saved, path in change.generated:
                # Asking for a chart that auto-fill had made keeps `clean` away from it.
                if saved.is_new or not auto:
                    journal.mark_made(path, hash_of(saved.data), auto)
        try:
            for write in change.writes:
                move(write.step, write.new)
        except BaseException:
            for step, old, _ in reversed(change.writes):
                with suppress(InputError, StorageError):
                    move(Step(step.path, step.after, step.before), old)
            raise

    def history(self, limit: int) -> list[charts.Change]:
        with suppress(StorageError):  # a full disk still lets the history be read
            self.recover()
        with self._journal() as journal:
            return journal.changes(limit)

    def undo(self, number: int | None = None, path: Path | None = None) -> charts.Undone:
        """Files that have changed since are kept; what they replaced is put beside them."""
        with self._settled():
            with self._journal() as journal:
                found = journal.changes(1, number, path and path.resolve())
                if not found:
                    about = path or (number and f"change {number}")
                    raise InputError(f"There is nothing to undo{f' for {about}' if about else ''}.")
                steps = journal.reopen(found[0].id)
            label = found[0].label
            undone = charts.Undone(label=label, restored=[], removed=[], kept=[], homeless=[])
            for step in steps:
                self._take_back(step, undone)
            # The files are back, so this must not fail; steps left pending are dropped later.
            with suppress(StorageError), self._journal() as journal:
                journal.settle(forget=steps)
        return undone

    def _take_back(self, step: Step, undone: charts.Undone) -> None:
        path, state = step.path, state_of(step.path)
        back = Step(path, step.after, step.before)
        if state == step.before:
            return
        if step.after == FOLDER:
            if state == FOLDER and not names_in(path):
                move(back, None)
        elif step.before is None:
            is_media = path.suffix.lower() not in (".osu", ".osz")
            if state != step.after:
                undone.kept.append(path)
            elif not (is_media and chart_files(path.parent)):  # later charts may play that audio
                move(back, None)
                undone.removed.append(path)
        elif not path.parent.is_dir():
            if not any(folder.is_dir() and names_in(folder) for folder in path.parents[1:3]):
                raise InputError(f"{path.parent}: not there; is its drive connected?")
            undone.homeless.append(path)
        else:
            with self._journal() as journal:
                content = journal.content(step)
            if state in (step.after, None):
                move(Step(path, state, step.before), content)
            else:
                undone.kept.append(path)
                beside = Change()
                path = beside.add_chart(UnsavedChart(content), path.parent, generated=False).path
                for write in beside.writes:
                    move(write.step, write.new)
            undone.restored.append(path)

    def recover(self) -> None:
        """Tidies up after a process that was killed while it wrote."""
        with self._journal() as journal:
            if not journal.pending():
                return
        with self._lock:
            self._settle()

    @contextmanager
    def _settled(self) -> Iterator[None]:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._lock:
            self._settle()
            try:
                yield
            finally:
                # On a full disk this fails, and the next change does it instead.
                with suppress(StorageError):
                    self._settle()

    def _settle(self) -> None:
        """Brings the journal into line with the disk: a step that never happened is dropped."""
        with self._journal() as journal:
            pending = journal.pending()
            for folder in {step.path.parent for step in pending}:
                with suppress(OSError):
                    for leftover in folder.glob(TEMPORARY_FILES):
                        leftover.unlink()
            journal.settle(forget=[step for step in pending if not _took_effect(step)])


def _named(folder: Path, names: set[str], depth: int) -> Iterator[Path]:
    inside = names_in(folder)
    yield from (folder / name for name in inside if name in names)
    is_set = depth < DEEPEST_SET and any(name.lower().endswith(".osu") for name in inside)
    if depth and not is_set:
        for name in inside:
            yield from _named(folder / name, names, depth - 1)


def _took_effect(step: Step) -> bool:
    try:
        state = state_of(step.path)
    except (InputError, StorageError):
        return True  # can't tell, so keep what it may have replaced
    return state == step.after or (step.before is not None and state != step.before)
