import numpy as np
import pytest
import soundfile

from lanesmith.charting.engine import Engine
from lanesmith.charting.targets import Target
from lanesmith.checks.problems import find_problems
from lanesmith.demo_song import ATTACK_LAG_MS, FIRST_BEAT_MS, DemoSong
from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith.listening.features import align, alignment_remarks, measure_lag
from lanesmith.listening.spectrogram import spectrogram
from lanesmith.listening.timing import find_timing
from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.grid import TICKS_PER_BEAT, BeatGrid, following_notes
from lanesmith_osu.timing import Timing
from tests.charting.grooves import groove
from tests.helpers import SONG

PER_MS, LENGTH_MS = SAMPLE_RATE // 1000, 16_000


def clicks(times, volumes=1.0):
    samples = np.zeros(LENGTH_MS * PER_MS, np.float32)
    burst = np.random.default_rng(0).uniform(-1, 1, 1600) * np.exp(-np.arange(1600) / 200)
    for time, volume in np.broadcast(times, volumes):
        span = samples[round(time * PER_MS) :][: len(burst)]
        span += volume * burst[: len(span)]
    return samples


def beats(bpm):
    return np.arange(1000, LENGTH_MS - 1000, 60_000 / bpm)


def aligned(bpm, late_ms, rows=()):
    """The grid for clicks that come this much later than the red line says, and its heard beats."""
    timing = following_notes(Timing.steady(bpm, 1000), np.array(rows))
    spectrum = spectrogram(clicks(beats(bpm) + ATTACK_LAG_MS + late_ms))
    grid, heard = align(spectrum, BeatGrid.over(timing, LENGTH_MS))
    return grid, heard[::TICKS_PER_BEAT]


def furthest(times, others):
    return np.abs(times[:, None] - others).min(1).max()


@pytest.mark.parametrize("bpm", [85, 130, 200])
@pytest.mark.parametrize("swing", [0.5, 0.55, 0.6, 2 / 3, 0.75])
def test_the_lag_is_the_beats_even_where_swung_off_beats_are_louder(bpm, swing):
    times = beats(bpm)[:, None] + ATTACK_LAG_MS + [0, swing * 60_000 / bpm]
    grid = BeatGrid.over(Timing.steady(bpm, 1000), LENGTH_MS)
    straight = measure_lag(spectrogram(clicks(times[:, 0])), grid)
    assert measure_lag(spectrogram(clicks(times, [0.2, 1])), grid) == pytest.approx(straight, abs=3)


@pytest.mark.parametrize("bpm", [100, 112, 125])
def test_any_swing_has_a_usable_tick_on_each_sound(bpm):
    for swing in np.arange(50, 76) / 100:
        samples, timing, sounds = groove(bpm, swing, seconds=8)
        grid, _ = align(spectrogram(samples), BeatGrid.over(timing, 8000))
        times = grid.written_time_of(grid.nearest_ticks(sounds))
        assert np.abs(times - sounds).max() <= 20, swing
        assert timing.unsnap(times).max() < 1
        assert grid.swing is None or swing not in (0.5, 0.66, 0.67, 0.75)


@pytest.mark.parametrize(("place", "swing"), [(2 / 3, None), (11 / 16, 11 / 16), (9 / 16, 9 / 16)])
def test_existing_notes_decide_the_swing(place, swing):
    samples, timing, sounds = groove(100, 0.705, seconds=8)
    rows = np.floor(np.union1d(sounds[::2], sounds[::2] + 600 * place))
    grid, _ = align(spectrogram(samples), BeatGrid.over(following_notes(timing, rows), 8000))
    assert grid.swing == swing
    assert np.array_equal(grid.written_time_of(grid.nearest_ticks(rows)), rows)


@pytest.mark.parametrize("bpm", [125, 150, 240])
@pytest.mark.parametrize("late_ms", [-45, 45, 70])
def test_without_notes_the_grid_moves_onto_the_sound_and_says_so(bpm, late_ms):
    grid, _ = aligned(bpm, late_ms)
    assert furthest(beats(bpm) + late_ms, grid.start) <= 25
    assert grid.usable[3 * TICKS_PER_BEAT : 20 * TICKS_PER_BEAT : 3].all()
    (remark,) = alignment_remarks(grid)
    assert ("too early" if late_ms > 0 else "too late") in remark and "moved" in remark


def test_a_move_that_would_miss_too_is_not_made():
    grid, _ = aligned(50, 46)  # its smallest move is 75 ms
    assert furthest(beats(50), grid.start) < 0.01
    assert "keep to them" in alignment_remarks(grid)[0]


def test_a_grid_stays_where_it_fits_or_nothing_clearly_does():
    noise = np.random.default_rng(0).normal(0, 0.1, LENGTH_MS * PER_MS).astype(np.float32)
    for offset in range(0, 400, 50):
        grid = BeatGrid.over(Timing.steady(150, offset), LENGTH_MS)
        assert alignment_remarks(align(spectrogram(noise), grid)[0]) == []
    assert aligned(150, 10)[0].moved_ms == 0


@pytest.mark.parametrize("notes_late_ms", [0, 50, -25])
@pytest.mark.parametrize("late_ms", [0, 38])
def test_existing_notes_decide_the_grid_and_the_sound_is_still_heard(late_ms, notes_late_ms):
    rows = beats(150) + notes_late_ms
    grid, heard = aligned(150, late_ms, rows)
    assert furthest(rows, grid.start) < 0.01
    assert furthest(beats(150) + late_ms + ATTACK_LAG_MS, heard) < 12
    assert alignment_remarks(grid) == []


@pytest.mark.parametrize("bpm", [120, 180])
def test_a_first_hit_at_zero_gets_a_note(bpm):
    chorus_ms = FIRST_BEAT_MS + ATTACK_LAG_MS + 40 * 60_000 / bpm
    song = DemoSong(35, bpm).samples()[round(chorus_ms * PER_MS) :]
    engine = Engine.load(device="cpu")
    for samples in (song, clicks(np.arange(0, LENGTH_MS, 60_000 / bpm))):
        timing = find_timing(samples).timing
        (made,) = engine.generate(engine.listen(samples, timing), [Target(4, 2.5)], 1)
        assert 0 <= made.notes.rows[0] <= 15
        assert not [p for p in find_problems(made.notes, timing) if p.severity == "problem"]


def test_regenerating_keeps_to_the_mappers_grid_when_the_audio_is_late(lanesmith, mapset, human):
    late = np.pad(SONG.samples(), (45 * PER_MS, 0))
    soundfile.write(mapset / "audio.mp3", late, SAMPLE_RATE, format="WAV")
    assert lanesmith("regenerate", human, "--from", "0:06", "--to", "0:14", "--seed", 1).code == 0
    (new,) = (Beatmap.read(path).notes for path in mapset.glob("*.osu") if path != human)
    section = new.rows[(new.rows > 6000) & (new.rows < 14_000)]
    assert len(section) > 10 and np.mean(SONG.timing.unsnap(section, (4,)) < 2) > 0.8
