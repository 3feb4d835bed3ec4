"""Whose file is whose, and the one way in which the handlers change a user's folders."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from lanesmith.service.history.change import Change, is_read_only, move, require_folder, state_of
from lanesmith.service.history.journal import BEING_DONE, BEING_TURNED, Journal, Step, hash_of
from lanesmith.service.history.places import DEEPEST_SET, Place
from lanesmith.service.history.rate_audio import unplayed_audio
from lanesmith.service.history.schema import FOLDER
from lanesmith.service.history.undoing import Turn
from lanesmith_osu.beatmap import MAX_BYTES, Beatmap
from lanesmith_osu.errors import InputError, StorageError
from lanesmith_osu.files import names_in, read_file
from lanesmith_osu.rates import is_rate_audio_name
from lanesmith_osu.writing import OUR_NAME
from lanesmith_protocol import charts, home
from lanesmith_protocol.values import Owner

TEMPORARY_FILES = ".lanesmith-*.tmp"
REMOVALS_AT_ONCE = 200  # bounds the memory that cleaning a whole library takes


class FileStore:
    """Safe to use from several threads and processes: one lock file puts changes in order."""

    def __init__(self) -> None:
        self._file = home.data_dir() / "history.sqlite3"
        self._lock = FileLock(self._file.with_suffix(".lock"))
        self._checked = False

    def _journal(self) -> AbstractContextManager[Journal]:
        return Journal.open(self._file)

    def check(self) -> None:
        """Raises before slow work whose outcome the history couldn't record."""
        with self._journal() as journal:
            if not self._checked:
                journal.check()
        self._checked = True

    def owner(self, chart: Beatmap | Path) -> Owner:
        chart = Beatmap.read(chart) if isinstance(chart, Path) else chart
        # A mapper who copies one of our charts and signs it keeps the tags, but it is theirs.
        if not (chart.path and chart.is_generated and OUR_NAME in chart.creator):
            return "human"
        with self._journal() as journal:
            auto = journal.made_by_auto_fill(chart.path.resolve(), hash_of(chart.data))
        return "edited" if auto is None else "auto_filled" if auto else "generated"

    def is_replaceable(self, chart: Beatmap) -> bool:
        """Whether an edit may be saved in place."""
        return bool(chart.path and self.owner(chart) != "human" and not is_read_only(chart.path))

    def removable(self, songs: Path, everything: bool = False) -> list[Path]:
        """The unedited auto-filled charts; with `everything`, all of our unedited charts."""
        with self._journal() as journal:
            names = {name for name in journal.made_names() if not is_rate_audio_name(name)}
        found = sorted(_named(songs, names, DEEPEST_SET)) if names else []
        # A set that is linked into Songs may be reached by two paths.
        once = {path.resolve(): path for path in found[::-1] if not path.is_symlink()}
        return [
            path
            for path in sorted(once.values())
            if self._content_if_ours(path, everything) is not None
        ]

    def _content_if_ours(self, path: Path, everything: bool = True) -> bytes | None:
        try:
            data = read_file(path, MAX_BYTES)
        except InputError:
            return None
        with self._journal() as journal:
            auto = journal.made_by_auto_fill(path.resolve(), hash_of(data))
        return data if auto or (everything and auto is not None) else None

    def remove_chart(self, path: Path) -> Path:
        """One of ours that the user names, edited or not."""
        chart = Beatmap.read(path)
        if self.owner(chart) == "human":
            raise InputError(f"{path}: Lanesmith didn't make this chart, so it won't remove it")
        if path.is_symlink():
            raise InputError(f"{path}: is a link; name the chart itself")
        with self.change(f"Remove {chart.title} [{chart.version}]") as change:
            change.remove(path, chart.data)
            self._remove_their_audio(change, [path])
        return path

    def _remove_their_audio(self, change: Change, charts: Sequence[Path]) -> None:
        with self._journal() as journal:
            for folder in dict.fromkeys(chart.parent for chart in charts):
                for audio, data in unplayed_audio(journal, folder, set(charts)).items():
                    if not is_read_only(audio):
                        change.remove(audio, data)

    def remove(self, paths: Sequence[Path], label: str) -> tuple[list[Path], dict[Path, str]]:
        """Removes those that are still ours and unedited, as one change.

        Gives the removed, and the reason for each that could not be.
        """
        run, removed, refused = uuid4().hex, [], {}
        batches = [
            paths[at : at + REMOVALS_AT_ONCE] for at in range(0, len(paths), REMOVALS_AT_ONCE)
        ]
        for batch in batches:
            try:
                removed += self._remove_all(batch, label, run)
            except InputError as error:
                if len(batch) > 1:
                    batches += [[path] for path in batch]
                else:
                    refused[batch[0]] = str(error)
        return removed, refused

    def _remove_all(self, paths: Sequence[Path], label: str, run: str) -> list[Path]:
        removed = []
        with self.change(label, run=run) as change:
            for path in paths:
                if not path.is_symlink() and (data := self._content_if_ours(path)):
                    change.remove(path, data)
                    removed.append(path)
            self._remove_their_audio(change, removed)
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
        folders = [write.step.folder for write in change.writes]
        folders += [path.parent for _, path in change.generated]
        for folder in set(folders) - {write.step.path for write in change.writes}:
            require_folder(folder)
        with self._journal() as journal:
            number = journal.begin(label, run, listed=not auto or run is not None)
            places = {folder: journal.place_of(folder) for folder in dict.fromkeys(folders)}
            for step, old, _ in change.writes:
                journal.add(number, step._replace(place=places[step.folder]), old, change.origins)
            for saved, path in change.generated:
                # Asking for a chart that auto-fill had made keeps `clean` away from it.
                if saved.is_new or not auto:
                    is_auto = auto and saved.path not in change.asked_for
                    journal.mark_made(path.name, hash_of(saved.data), places[path.parent], is_auto)
        try:
            for write in change.writes:
                move(write.step, write.new)
        except BaseException:
            for step, old, _ in reversed(change.writes):
                with suppress(InputError, StorageError):
                    move(step.reversed(), old)
            raise

    def history(self, limit: int) -> list[charts.Change]:
        with suppress(StorageError):  # a full disk still lets the history be read
            self.recover()
        with self._journal() as journal:
            return journal.changes(limit)

    def next_redo(self) -> charts.Change | None:
        with self._journal() as journal:
            return journal.next_redo()

    def undo(self, number: int | None = None, path: Path | None = None) -> charts.Undone:
        """Files that have changed since are kept; what they replaced is put beside them."""
        with self._settled():
            return Turn(self._journal, redo=False).take(number, path)

    def redo(self, path: Path | None = None) -> charts.Undone:
        with self._settled():
            return Turn(self._journal, redo=True).take(None, path)

    def recover(self) -> None:
        """Tidies up after a process that was killed while it wrote."""
        with self._journal() as journal:
            if not (journal.pending(BEING_DONE) or journal.pending(BEING_TURNED)):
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
            new, turned = journal.pending(BEING_DONE), journal.pending(BEING_TURNED)
            for folder in {step.path.parent for step in (*new, *turned)}:
                with suppress(OSError):
                    for leftover in folder.glob(TEMPORARY_FILES):
                        leftover.unlink()
            for id, folder in {step.place: step.folder for step in new}.items():
                if (place := Place.of(folder)).inode:
                    journal.put_place(id, place)
            for step in turned:
                if step.after == FOLDER:
                    journal.set_undone(step, not step.path.is_dir())
                elif _is_at(step, step.before) or _is_at(step, step.after):
                    journal.set_undone(step, _is_at(step, step.before))
            journal.settle(forget=[step for step in new if _never_happened(step)])


def _named(folder: Path, names: set[str], depth: int) -> Iterator[Path]:
    inside = names_in(folder)
    yield from (folder / name for name in inside if name in names)
    is_set = depth < DEEPEST_SET and any(name.lower().endswith(".osu") for name in inside)
    if depth and not is_set:
        for name in inside:
            yield from _named(folder / name, names, depth - 1)


def _never_happened(step: Step) -> bool:
    """In doubt, a step that may have replaced something is kept."""
    return _is_at(step, step.before) if step.before else not _is_at(step, step.after)


def _is_at(step: Step, state: str | None) -> bool:
    """False if there is no telling, as when its set has just been renamed."""
    with suppress(InputError, StorageError):
        return step.path.parent.is_dir() and state_of(step.path) == state
    return False
