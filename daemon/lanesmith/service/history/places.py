"""Knows a set's folder again after it has been renamed or moved."""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lanesmith_osu.files import names_in
from lanesmith_osu.writing import OUR_NAME

DEEPEST_SET = 4  # folders below Songs, which may hold packs of sets
MAX_OTHER_FOLDERS = 5000  # searched below one root, sets not counted
_BINS = (".", "$")  # a set in the trash has been deleted, not moved


def _is_chart(name: str) -> bool:
    return name.lower().endswith(".osu")


def _is_by_a_person(name: str) -> bool:
    return _is_chart(name) and OUR_NAME not in name


def _stat(path: Path) -> os.stat_result | None:
    with suppress(OSError):
        return path.stat()
    return None


@dataclass(frozen=True)
class Place:
    """A folder that we changed, with what tells it from other folders."""

    folder: Path
    inode: int  # a rename keeps it and a copy doesn't; 0 if unknown
    sizes: Mapping[str, int | None]  # of people's charts and the largest other file, by name
    id: int = 0

    @classmethod
    def of(cls, folder: Path) -> Place:
        stats = ((name, _stat(folder / name)) for name in names_in(folder))
        sizes = {name: stat.st_size for name, stat in stats if stat}
        others = [name for name in sizes if not _is_chart(name)]
        largest = max(others, key=sizes.__getitem__, default=None)
        telling = {n: size for n, size in sizes.items() if n == largest or _is_by_a_person(n)}
        own = _stat(folder)
        return cls(folder, own.st_ino if own else 0, telling)

    def was_renamed_to(self, folder: Path) -> bool:
        stat = _stat(folder)
        # A deleted folder's number is soon given to another, so it is not enough.
        return bool(stat and self.inode and stat.st_ino == self.inode) and any(
            _stat(folder / name) for name in self.sizes
        )

    def has_the_content_of(self, folder: Path) -> bool:
        charts = [name for name in self.sizes if _is_chart(name)]
        if not charts and any(map(_is_by_a_person, names_in(folder))):
            return False  # such as the set from which ours got its audio
        if not self.inode and folder.name == self.folder.name and names_in(folder):
            return True
        stats = ((self.sizes[name], _stat(folder / name)) for name in charts or self.sizes)
        return any(stat and size in (None, stat.st_size) for size, stat in stats)

    def is_there(self) -> bool:
        if not self.sizes:
            return bool(_stat(self.folder))
        return self.was_renamed_to(self.folder) or self.has_the_content_of(self.folder)

    def is_now_at(self, folder: Path) -> bool:
        """A copy beside the original is another set; one in a copy of the library is this one."""
        if self.was_renamed_to(folder):
            return True
        left = folder.name == self.folder.name or not self.is_there()
        return left and self.has_the_content_of(folder)


def folders_below(root: Path, depth: int = DEEPEST_SET) -> Iterator[tuple[Path, list[str]]]:
    """The root and the sets and packs in it, nearest first, each with the names inside."""
    waiting, others = deque([(root, depth)]), 0
    while waiting and others < MAX_OTHER_FOLDERS:
        folder, left = waiting.popleft()
        names = names_in(folder)
        yield folder, names
        if left and (folder == root or not any(map(_is_chart, names))):
            others += 1
            with suppress(OSError), os.scandir(folder) as entries:
                inside = (e.name for e in entries if not e.name.startswith(_BINS) and e.is_dir())
                waiting += [(folder / name, left - 1) for name in inside]


def candidates(places: Sequence[Place], roots: Mapping[Path, int]) -> dict[int, set[Path]]:
    """By place, the folders that may be it, within each root to its depth."""
    by_file, by_folder = defaultdict(list), defaultdict(list)
    for place in places:
        by_folder[place.folder.name].append(place)
        # Half of all sets have an audio.mp3, so it is looked for only where it must be.
        for name in [name for name in place.sizes if _is_chart(name)] or place.sizes:
            by_file[name].append(place)
    found: dict[int, set[Path]] = defaultdict(set)
    for root, depth in roots.items():
        for folder, names in folders_below(root, depth):
            sharing = [place for name in names for place in by_file.get(name, ())]
            for place in (*sharing, *by_folder.get(folder.name, ())):
                found[place.id].add(folder.resolve())
    return found


def find_renamed(
    lost: Sequence[Place], taken: Set[Path], roots: Mapping[Path, int]
) -> dict[int, Path]:
    """The very folders, below the roots or near their old places. `taken` are other sets."""
    found: dict[int, Path] = {}
    searches = (
        dict.fromkeys((place.folder.parent for place in lost), 1),
        roots,
        {root: DEEPEST_SET for place in lost for root in surroundings(place.folder)},
    )
    for search in searches:
        if rest := [place for place in lost if place.inode and place.id not in found]:
            near = candidates(rest, search)
            found |= {p.id: f for p in rest for f in near[p.id] - taken if p.was_renamed_to(f)}
    return found


def find_by_content(
    lost: Sequence[Place], taken: Set[Path], trusted: Mapping[Path, int]
) -> dict[int, Path]:
    """For a move to another drive. It may be a backup, so there must be just one, in `trusted`."""
    near = candidates(lost, {**{place.folder.parent: 1 for place in lost}, **trusted})
    found, used = {}, set(taken)
    for place in lost:
        alike = [folder for folder in near[place.id] - used if place.has_the_content_of(folder)]
        alike = [folder for folder in alike if folder.name == place.folder.name] or alike
        if len(alike) == 1:
            found[place.id] = alike[0]
            used.add(alike[0])
    return found


def surroundings(folder: Path) -> list[Path]:
    return [each for each in folder.parents[:-1] if _stat(each)][:2]
