"""Charts at other rates, and the audio file that they share."""

import pytest
import soundfile

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.errors import InputError
from lanesmith_osu.sounds import note_sounds
from tests.helpers import SONG, snapshot

AUDIO = "audio 1.2x (Lanesmith).ogg"


@pytest.fixture
def speed_up(ask, human):
    """Each OD gives another chart."""
    return lambda od=5: ask("translate", beatmap=human, rate=1.2, od=od).difficulties[0].path


def test_a_rate_alone_keeps_the_notes_and_their_sounds(ask, human):
    (made,) = ask("translate", beatmap=human, rate=1.2).difficulties
    old, new = Beatmap.read(human), Beatmap.read(made.path)
    assert new.notes.columns[:2] == pytest.approx(old.notes.columns[:2] / 1.2, abs=1.5)
    assert (new.notes.lane == old.notes.lane).all() and note_sounds(new) == note_sounds(old)
    assert (new.version, new.audio_filename) == ("Hard (Lanesmith 1.2x)", AUDIO)
    assert made.stars == new.stars > old.stars and new.preview_ms == 4166
    assert soundfile.info(human.parent / AUDIO).duration == pytest.approx(20 / 1.2, abs=0.1)
    assert not [p for p in ask("read_chart", beatmap=made.path).problems if p.severity == "problem"]


def test_generating_reaches_the_stars_at_that_rate(ask, mapset, make):
    new = Beatmap.read(make(mapset, stars=3, rate=1.2))
    assert new.stars == pytest.approx(3, abs=0.15) and new.version.endswith(" 1.2x")
    assert new.timing.reds[0].beat_length == pytest.approx(SONG.timing.reds[0].beat_length / 1.2)
    assert new.notes.end.max() < 20_000 / 1.2 and new.audio_filename == AUDIO
    plain = ask("generate", source=mapset, difficulties=[{"keys": 4, "stars": 2}])
    assert Beatmap.read(plain.difficulties[0].path).audio_filename == "audio.mp3"
    assert not plain.remarks


def test_rates_multiply(ask, speed_up):
    (made,) = ask("translate", beatmap=speed_up(), rate=1.1).difficulties
    assert made.version == "Hard (Lanesmith 1.32x)"
    assert Beatmap.read(made.path).audio_filename == "audio 1.32x (Lanesmith).ogg"


def test_the_audio_is_shared_and_removed_with_its_last_chart(ask, mapset, speed_up):
    before = snapshot(mapset)
    first, second = speed_up(1), speed_up(2)
    both = snapshot(mapset)
    assert both.keys() - before.keys() == {first.name, second.name, AUDIO}
    ask("remove", beatmap=first)
    assert (mapset / AUDIO).exists()
    ask("remove", beatmap=second)
    assert snapshot(mapset) == before
    ask("undo", path=first)  # its audio went in another change
    assert (mapset / AUDIO).read_bytes() == both[AUDIO]
    ask("redo")
    assert snapshot(mapset) == before
    ask("undo"), ask("undo")
    assert snapshot(mapset) == both


def test_undoing_in_any_order_leaves_no_audio_behind(ask, mapset, speed_up):
    before = snapshot(mapset)
    first, _ = speed_up(1), speed_up(2)
    both = snapshot(mapset)
    ask("undo", id=ask("history").changes[-1].id)
    assert (mapset / AUDIO).exists() and not first.exists()
    ask("undo")
    assert snapshot(mapset) == before
    ask("redo"), ask("redo")
    assert snapshot(mapset) == both


def test_undoing_one_chart_takes_its_audio_also_from_a_renamed_set(ask, mapset, speed_up):
    before, name = snapshot(mapset), speed_up().name
    renamed = mapset.rename(mapset.with_name("Renamed"))
    ask("undo", path=renamed / name)
    assert snapshot(renamed) == before


def test_cleaning_leaves_the_audio_of_an_edited_chart(handlers, songs, mapset, speed_up):
    edited, plain = speed_up(1), speed_up(2)
    original = edited.read_bytes()
    edited.write_bytes(original + b"\r\n")
    assert handlers.files.removable(songs, everything=True) == [plain]
    handlers.files.remove([plain], "Clean")
    assert (mapset / AUDIO).exists()
    edited.write_bytes(original)
    handlers.files.remove([edited], "Clean")
    assert not (mapset / AUDIO).exists()


def test_someone_elses_file_of_that_name_is_left_alone(ask, mapset, speed_up):
    (mapset / AUDIO).write_bytes(b"theirs")
    before, chart = snapshot(mapset), speed_up()
    assert Beatmap.read(chart).audio_filename == "audio 1.2x (Lanesmith) (2).ogg"
    ask("remove", beatmap=chart)
    assert snapshot(mapset) == before


def test_a_rate_needs_the_audio(mapset, speed_up):
    (mapset / "audio.mp3").unlink()
    with pytest.raises(InputError, match="missing"):
        speed_up()
