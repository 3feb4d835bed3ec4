import numpy as np
import pytest

from lanesmith_osu.notes import Notes
from lanesmith_osu.rates import audio_name_at_rate, chart_at_rate, is_rate_audio_name, times_at_rate
from lanesmith_osu.timing import RedLine, Timing
from tests.osu.maps import beatmap


def test_every_time_of_a_chart_is_scaled_and_its_sounds_and_speeds_stay():
    source = beatmap(
        points=["1000,500,4,1,0,60,1,0", "3000,-25,4,3,2,90,0,1"],
        events=['0,0,"bg.jpg"', 'Video,0,"v.mp4"', "2,6000,9000", 'Sample,4000,0,"a.wav",70'],
        objects=["64,192,1000,1,8,0:0:0:0:", "192,192,2000,128,4,3000:1:2:3:40:b.wav"],
    )
    fast = chart_at_rate(source, 2)
    assert fast.lines("TimingPoints") == ["500,250,4,1,0,60,1,0", "1500,-25,4,3,2,90,0,1"]
    assert fast.lines("Events") == ['0,0,"bg.jpg",0,0', "2,3000,4500", 'Sample,2000,0,"a.wav",70']
    assert fast.lines("HitObjects") == [
        "64,192,500,1,8,0:0:0:0:",
        "192,192,1000,128,4,1500:1:2:3:40:b.wav",
    ]
    assert fast.preview_ms == source.preview_ms // 2


def test_the_offset_of_old_formats_is_scaled_too():
    old = beatmap(format_version=4, points=["1000,500"], objects=["64,192,1500,1,0"])
    slow = chart_at_rate(old, 0.5)
    assert (slow.timing.reds[0].time, slow.notes) == (2048, Notes.of(4, [3048], [3048], [0]))


@pytest.mark.parametrize("rate", [0.5, 0.85, 1.15, 2])
def test_snapped_times_stay_snapped(rate):
    timing = Timing((RedLine(12.7, 60000 / 173.3),))
    times = np.floor(12.7 + np.arange(3000) * 60000 / 173.3 / 12).astype(int)
    scaled = Timing((RedLine(12.7 / rate, 60000 / 173.3 / rate),))
    assert scaled.unsnap(times_at_rate(times, timing, rate), (12,)).max() < 1


def test_audio_names_state_one_rate():
    name = audio_name_at_rate("music/a, b.mp3", 1.2)
    assert name == "a b 1.2x (Lanesmith).ogg" and is_rate_audio_name(name)
    assert audio_name_at_rate(name, 1.32) == "a b 1.32x (Lanesmith).ogg"
    assert not is_rate_audio_name("audio 1.2x.ogg")
