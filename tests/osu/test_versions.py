from dataclasses import replace

import numpy as np
import pytest

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.notes import Notes
from lanesmith_osu.song import SongInfo
from lanesmith_osu.timing import Timing
from lanesmith_osu.versions import Version
from lanesmith_osu.writing import Presentation, derived_difficulty, edited_in_place, new_difficulty
from tests.osu.maps import beatmap

SONG = SongInfo("Artist", "Title", "audio.mp3", Timing.steady(120))
TIMES = 1000 + 62 * np.arange(400)
DENSE = Notes.of(4, TIMES, TIMES, np.arange(400) % 4)
SPARSE = DENSE[::5]


def named(version):
    data = new_difficulty(SPARSE, SONG, seed=1)
    return Beatmap.parse(data.data.replace(data.version.encode(), version.encode()))


def level(notes):
    return new_difficulty(notes, SONG, seed=1).version.removeprefix("Lanesmith 4K ")


@pytest.mark.parametrize(
    ("version", "text"),
    [
        (Version(None, 4, 3.5), "Lanesmith 4K Hard 3.5"),
        (Version(None, 7, 7.0, "ln+stream", rate=2), "Lanesmith 7K ln+stream Expert+ 7.0 2x"),
        (
            Version(None, 4, 1.5, example="Hard 3.5", rate=0.75, song="A - B"),
            "Lanesmith 4K Easy 1.5 like Hard 3.5 0.75x - A - B",
        ),
        (Version("Another (old)", is_edit=True), "Another (old) (Lanesmith edit)"),
        (
            Version("Hard", 7, 2.3, "ln 100%", rate=1.2),
            "Hard (Lanesmith 7K ln 100% 1.2x, Normal 2.3)",
        ),
        (Version("Hard", example="Foo"), "Hard (Lanesmith like Foo)"),
        (Version("Hard", rate=1.2), "Hard (Lanesmith 1.2x)"),
    ],
)
def test_names_read_back_as_their_parts(version, text):
    assert str(version) == text
    assert Version.of(named(f"{text} (2)")) == version


def test_an_edit_restates_the_stars_and_keeps_the_rest_of_the_name():
    song = replace(SONG, name_in_pack="Lynx").at_rate(1.2)
    ours = new_difficulty(SPARSE, song, seed=1, presentation=Presentation("stream")).beatmap
    edited = Beatmap.parse(edited_in_place(ours, DENSE))
    assert edited.version == f"Lanesmith 4K stream {level(DENSE)} 1.2x - Lynx" != ours.version


def test_a_name_that_the_user_gave_stays():
    assert Beatmap.parse(edited_in_place(named("Warm-up"), DENSE)).version == "Warm-up"


def test_a_mappers_name_is_qualified_once_edits_have_left_its_level():
    source = beatmap()
    copy = derived_difficulty(source, source.notes[1:]).beatmap
    harder = Beatmap.parse(edited_in_place(copy, DENSE))
    back = Beatmap.parse(edited_in_place(harder, source.notes))
    assert harder.version == f"Hard (Lanesmith edit, {level(DENSE)})"
    assert copy.version == back.version == "Hard (Lanesmith edit)"


def test_artist_and_title_are_ascii_and_the_originals_are_kept():
    song = replace(SONG, artist="Björk", title="Кино – さくら")
    fields = new_difficulty(SPARSE, song, seed=1).beatmap.fields
    assert (fields["Artist"], fields["Title"]) == ("Bjork", "Kino - sakura")
    assert (fields["ArtistUnicode"], fields["TitleUnicode"]) == (song.artist, song.title)
