import numpy as np
import pytest

from lanesmith.demo_song import FIRST_BEAT_MS, DemoSong
from lanesmith.listening.decoding import SAMPLE_RATE
from lanesmith.listening.timing import find_timing
from lanesmith_osu.errors import InputError

PER_MS = SAMPLE_RATE // 1000


def beats_of(song, end_ms):
    return np.arange(FIRST_BEAT_MS, end_ms, 60_000 / song.bpm)


@pytest.mark.parametrize(
    ("bpm", "meter"), [(150, 4), (128, 4), (187.5, 4), (173.3, 4), (160, 3), (170, 7)]
)
def test_a_steady_song_gets_one_red_line(bpm, meter):
    song = DemoSong(bpm=bpm, meter=meter)
    timing, remarks = find_timing(song.samples())
    (red,) = timing.reds
    assert 60_000 / red.beat_length == pytest.approx(bpm)
    assert red.time == pytest.approx(FIRST_BEAT_MS, abs=5)
    assert red.meter == meter
    assert remarks == ()


@pytest.mark.parametrize("bpm", [60, 75, 97, 222, 270, 333, 400])
def test_extreme_tempos_are_found_up_to_an_octave(bpm):
    song = DemoSong(30, bpm)
    timing, _ = find_timing(song.samples())
    (red,) = timing.reds
    assert round(60_000 / red.beat_length / bpm, 6) in (0.5, 1, 2)
    assert timing.unsnap(beats_of(song, 30_000)[::2], (1,)).max() < 6


def test_a_change_of_tempo_gets_a_red_line_on_its_bar():
    change = FIRST_BEAT_MS + 16 * 4 * 400
    before = DemoSong(30, 150).samples()[: change * PER_MS]
    after = DemoSong(30, 180).samples()[round((FIRST_BEAT_MS + 8 * 60_000 / 180) * PER_MS) :]
    timing, remarks = find_timing(np.concatenate([before, after]))
    assert [60_000 / red.beat_length for red in timing.reds] == pytest.approx([150, 180])
    assert timing.reds[1].time == pytest.approx(change, abs=5)
    assert "tempo changes" in remarks[0]


def test_a_long_song_keeps_tempos_that_are_far_apart():
    def bars(bpm, minutes):
        phrase = DemoSong(30, bpm).samples()[FIRST_BEAT_MS * PER_MS :]
        return np.resize(phrase[: 32 * 60 * SAMPLE_RATE // bpm], minutes * 60 * SAMPLE_RATE)

    timing, _ = find_timing(np.concatenate([bars(150, 5), bars(120, 1), bars(160, 5)]))
    assert [60_000 / red.beat_length for red in timing.reds] == pytest.approx([150, 120, 160])
    assert [red.time for red in timing.reds[1:]] == pytest.approx([300_000, 360_000], abs=2000)


def test_drift_is_followed():
    song = DemoSong(60, 140)
    samples = song.samples()
    played = np.arange(len(samples)) / PER_MS
    written = played + 90 * np.sin(played / 5000) + 40 * np.sin(played / 2300)
    timing, _ = find_timing(np.interp(written, played, samples).astype(np.float32))
    misses = timing.unsnap(np.interp(beats_of(song, 58_000), written, played), (1,))
    assert np.mean(misses <= 20) > 0.95
    assert len(timing.reds) < 25


def test_silence_before_and_within_adds_no_red_line():
    samples = np.pad(DemoSong(50).samples(), (16 * SAMPLE_RATE, 5 * SAMPLE_RATE))
    samples[35 * SAMPLE_RATE : 43 * SAMPLE_RATE] = 0
    timing, remarks = find_timing(samples)
    (red,) = timing.reds
    assert red.beat_length == 400
    assert (red.time - FIRST_BEAT_MS + 5) % 1600 < 10
    assert remarks == ()


def test_a_long_silent_intro_is_no_reason_for_doubt():
    timing, remarks = find_timing(np.pad(DemoSong(20).samples(), (80 * SAMPLE_RATE, 0)))
    (red,) = timing.reds
    assert (red.beat_length, remarks) == (400, ())
    assert (red.time - FIRST_BEAT_MS + 5) % 1600 < 10


@pytest.mark.parametrize(
    ("late_beats", "passage_s", "every_s"),
    [(0.25, 3, 10), (0.25, 5, 15), (0.25, 14, 60), (0.5, 14, 60)],
)
def test_accents_that_leave_the_beat_of_a_fast_song_add_no_red_line(late_beats, passage_s, every_s):
    song = DemoSong(60, 270)
    samples = song.samples()
    is_late = np.arange(len(samples)) / SAMPLE_RATE % every_s > every_s - passage_s
    late = np.roll(samples, round(late_beats * 60 / 270 * SAMPLE_RATE))
    timing, _ = find_timing(np.where(is_late, late, samples))
    assert len(timing.reds) == 1
    assert timing.unsnap(beats_of(song, 60_000)[::2], (1,)).max() < 10


def test_a_splice_that_moves_the_beat_gets_a_red_line():
    song = DemoSong(60, 150)
    samples, splice = song.samples(), FIRST_BEAT_MS + 22 * 1600
    timing, _ = find_timing(np.insert(samples, splice * PER_MS, np.zeros(140 * PER_MS)))
    beats = beats_of(song, 58_000)
    assert np.mean(timing.unsnap(beats + 140 * (beats >= splice), (1,)) < 10) > 0.97


def test_the_user_overrides():
    samples = DemoSong(20).samples()
    (red,) = find_timing(samples, bpm=300).timing.reds
    assert red.beat_length == 200
    assert (red.time + 5) % 200 < 10
    assert find_timing(samples, offset=810).timing.reds == ((810, 400, 4),)
    assert find_timing(samples, bpm=75, offset=-1200).timing.reds[0][:2] == (-1200, 800)
    assert "does not clearly follow 163 BPM" in find_timing(samples, bpm=163).remarks[0]


@pytest.mark.parametrize("bad", [{"bpm": 59}, {"bpm": 401}, {"bpm": np.nan}, {"offset": np.inf}])
def test_values_out_of_range(bad):
    with pytest.raises(InputError, match=r"must be"):
        find_timing(DemoSong(5).samples(), **bad)


@pytest.mark.parametrize("seconds", [5, 25])
@pytest.mark.parametrize("sound", ["noise", "tone", "click"])
def test_without_a_beat_it_says_so(sound, seconds):
    time = np.arange(seconds * SAMPLE_RATE)
    samples = {
        "noise": np.random.default_rng(0).normal(0, 0.1, len(time)),
        "tone": np.sin(time / 9),
        "click": time == 30_000,
    }[sound]
    timing, remarks = find_timing(samples.astype(np.float32))
    assert len(timing.reds) == 1
    assert "a guess" in remarks[0]
