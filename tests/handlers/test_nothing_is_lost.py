"""Our commands at random among a user's edits, renames, moves, copies and deletions."""

import random
import shutil
from contextlib import suppress
from itertools import count

import pytest

from lanesmith.service.handlers.dispatch import Handlers
from lanesmith.service.handlers.filling import clean
from lanesmith.service.server.fill_run import FillRun
from lanesmith.settings import update_settings
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_protocol.daemon import Clean, Fill
from lanesmith_protocol.messages import parse_request
from tests.daemon.crews import CrewInThisProcess
from tests.helpers import make_mapset, song_bytes

STEPS = 60


def content(path):
    """A chart goes by its notes, since one that is put beside another is given a new name."""
    return (
        Beatmap.read(path).notes.columns.tobytes() if path.suffix == ".osu" else path.read_bytes()
    )


def quietly(*_):
    pass


class World:
    def __init__(self, root, chance, handlers):
        self.root, self.chance, self.handlers = root, chance, handlers
        self.songs, self.numbers = root / "Songs", count(1)
        update_settings(songs=str(self.songs))
        for number in range(3):
            make_mapset(self.songs / f"Set {number}", title=f"Song {number}", version="x" * number)
        self.edits = {}  # each version of a chart that the user made, to its set's folder
        self.downloads = []

    def ask(self, method, **params):
        return self.handlers.handle(parse_request(method, params))

    def files(self, pattern="*"):
        return [path for path in sorted(self.root.rglob(pattern)) if path.is_file()]

    def sets(self):
        return sorted({path.parent for path in self.files("audio.mp3")})

    def a_set(self):
        return self.chance.choice(self.sets())

    def a_chart(self):
        return self.chance.choice(self.files("*Lanesmith*.osu") or self.files("*.osu"))

    def a_name(self):
        return f"Name {next(self.numbers)}"

    def a_note(self):
        return 100 + next(self.numbers), 0

    def untouchable(self):
        """People's charts and the files of their sets, by path, and songs wherever they are."""
        theirs = {path.parent for path in self.files("*(Mapper)*")}
        files = [p for p in self.files() if p.parent in theirs and "Lanesmith" not in p.name]
        return {(path, path.read_bytes()) for path in files} | set(
            map(content, self.files("*.mp3"))
        )

    # What Lanesmith is asked to do.

    def generate(self):
        difficulties = [{"keys": 4, "stars": 2}]
        self.ask("generate", source=self.a_set(), difficulties=difficulties, seed=self.seed())

    def generate_from_a_download(self):
        download = self.root / f"{self.a_name()}.mp3"
        download.write_bytes(song_bytes() + download.name.encode())
        self.downloads.append(download)
        params = {"out": self.songs / self.a_name(), "bpm": 150, "seed": self.seed()}
        self.ask("generate", source=download, difficulties=[{"keys": 4, "stars": 2}], **params)

    def regenerate(self):
        section = {"start_ms": 6000, "end_ms": 9000, "seed": self.seed()}
        self.ask("regenerate_section", beatmap=self.a_chart(), **section)

    def save(self):
        chart, (time, lane) = self.ask("read_chart", beatmap=self.a_chart()), self.a_note()
        notes = [(time, time, lane), *chart.notes]
        path = self.ask("save_chart", beatmap=chart.path, hash=chart.hash, notes=notes).path
        self.edits[content(path)] = path.parent

    def fill(self):
        crew = CrewInThisProcess(self.handlers)
        FillRun(Fill(keys=[5], stars=[2]), self.handlers.files, crew)(quietly)

    def clean(self):
        before = set(map(content, self.files("*.osu"))) & self.edits.keys()
        clean(Clean(everything=self.chance.random() < 0.5), self.handlers.files, quietly)
        assert before <= set(map(content, self.files("*.osu")))

    def remove(self):
        self.ask("remove", beatmap=self.a_chart())

    def undo(self):
        self.ask("undo")

    def undo_one_file(self):
        path = self.a_chart()
        others = {(each, each.read_bytes()) for each in self.files() if each != path}
        self.ask("undo", path=path)
        assert others <= {(each, each.read_bytes()) for each in self.files()}

    def redo(self):
        self.ask("redo")

    def seed(self):
        return self.chance.randrange(3)  # few, so that requests repeat

    # What the user does.

    def edit_by_hand(self):
        path, (time, _) = self.a_chart(), self.a_note()
        self.edits.pop(content(path), None)
        path.write_bytes(path.read_bytes() + f"64,192,{time},1,0,0:0:0:0:\r\n".encode())
        self.edits[content(path)] = path.parent

    def move(self, old, new):
        new.parent.mkdir(exist_ok=True)
        old.rename(new)
        for edit, folder in self.edits.items():
            if folder.is_relative_to(old):
                self.edits[edit] = new / folder.relative_to(old)

    def rename_a_set(self):
        folder = self.a_set()
        self.move(folder, folder.with_name(self.a_name()))

    def move_a_set_into_a_pack(self):
        self.move(self.a_set(), self.songs / "Pack" / self.a_name())

    def move_songs(self):
        old, self.songs = self.songs, self.root / self.a_name()
        self.move(old, self.songs)
        update_settings(songs=str(self.songs))

    def copy_a_set(self):
        shutil.copytree(self.a_set(), self.songs / self.a_name())

    def copy_a_chart(self):
        chart, folder = self.a_chart(), self.a_set()
        if not (folder / chart.name).exists():
            shutil.copy(chart, folder)

    def delete_a_chart(self):
        if "Lanesmith" in (path := self.a_chart()).name:
            self.edits.pop(content(path), None)
            path.unlink()

    def delete_a_set(self):
        if len({path.parent for path in self.files("*(Mapper)*")}) > 1:
            folder = self.a_set()
            gone = set(map(content, folder.glob("*.osu")))
            self.edits = {e: f for e, f in self.edits.items() if f != folder and e not in gone}
            shutil.rmtree(folder)

    def delete_a_download(self):
        if self.downloads:
            self.downloads.pop().unlink()

    def reachable(self):
        """Every chart that shows up while all is redone and undone, set by set."""
        seen = set(map(content, self.files("*.osu")))
        for folder in set(self.edits.values()):
            for method in ("redo", "undo", "redo"):
                with pytest.raises(InputError, match=f"nothing to {method}"):
                    for _ in range(STEPS * 2):
                        self.ask(method, path=folder)
                        seen |= set(map(content, folder.glob("*.osu")))
        return seen


OURS = {
    World.generate: 3,
    World.generate_from_a_download: 2,
    World.regenerate: 3,
    World.save: 4,
    World.fill: 1,
    World.clean: 2,
    World.remove: 2,
    World.undo: 7,
    World.undo_one_file: 2,
    World.redo: 3,
}
THE_USERS = {
    World.edit_by_hand: 4,
    World.rename_a_set: 3,
    World.move_a_set_into_a_pack: 1,
    World.move_songs: 1,
    World.copy_a_set: 1,
    World.copy_a_chart: 1,
    World.delete_a_chart: 1,
    World.delete_a_set: 1,
    World.delete_a_download: 2,
}


@pytest.mark.parametrize("seed", range(4))
def test_nothing_that_the_user_made_or_had_becomes_unreachable(tmp_path, seed):
    chance, weights = random.Random(seed), OURS | THE_USERS
    world = World(tmp_path, chance, Handlers())
    for action in chance.choices(list(weights), list(weights.values()), k=STEPS):
        print(action.__name__)
        before = world.untouchable()
        with suppress(InputError):  # a refusal is fine, and a loss is not
            action(world)
        assert action in THE_USERS or before <= world.untouchable()
        assert {path.parent for path in world.files("*.osu")} <= set(world.sets())
    lost = world.edits.keys() - world.reachable()
    assert [world.edits[edit] for edit in lost] == []
