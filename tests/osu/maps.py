"""Made-up .osu files."""

from hypothesis import settings
from hypothesis import strategies as st

from lanesmith_osu.beatmap import Beatmap
from lanesmith_osu.notes import Notes

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def stream(start=1000, step=250, count=64, sample=lambda index: ""):
    return [
        f"{64 + 128 * (i % 4)},192,{int(start + i * step)},1,0,0:0:0:0:{sample(i)}"
        for i in range(count)
    ]


def osu_text(
    points=("1000,500,4,1,0,100,1,0",),
    objects=None,
    events=('0,0,"bg.jpg",0,0',),
    format_version=14,
    audio="audio.mp3",
    mode=3,
    keys=4,
    version="Hard",
    title="Title",
    tags="pop",
):
    return "\n".join(
        [
            f"osu file format v{format_version}",
            f"\n[General]\nAudioFilename: {audio}\nPreviewTime: 5000\nMode: {mode}",
            f"\n[Metadata]\nTitle:{title}\nArtist:Artist\nCreator:Mapper\nVersion:{version}",
            f"Tags:{tags}\nBeatmapID:77\nBeatmapSetID:42",
            f"\n[Difficulty]\nCircleSize:{keys}\nOverallDifficulty:8",
            "\n[Events]",
            *events,
            "\n[TimingPoints]",
            *points,
            "\n[HitObjects]",
            *(stream() if objects is None else objects),
            "",
        ]
    )


def beatmap(**parts):
    return Beatmap.parse(osu_text(**parts).encode())


def write_set(folder, charts, files=("audio.mp3", "bg.jpg")):
    """`charts` maps each difficulty's name to what `osu_text` takes."""
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(bytes(40_000))
    for version, parts in charts.items():
        (folder / f"{version}.osu").write_bytes(osu_text(version=version, **parts).encode())
    return folder


@st.composite
def any_notes(draw, last_ms=20_000):
    keys = draw(st.integers(4, 9))
    note = st.tuples(
        st.integers(0, last_ms), st.just(0) | st.integers(0, 900), st.integers(0, keys - 1)
    )
    start, length, lane = zip(*draw(st.lists(note, min_size=1, max_size=40)), strict=True)
    return Notes.of(keys, start, [a + b for a, b in zip(start, length, strict=True)], lane)
