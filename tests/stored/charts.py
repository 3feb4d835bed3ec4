"""The files that the stored histories speak of. Their bytes must stay as they are."""

AUDIO = b"the song"


def chart(version, creator="Lanesmith", notes=1):
    tags = "lanesmith-generated" if creator == "Lanesmith" else ""
    lines = [
        "osu file format v14",
        "[General]\nAudioFilename: audio.mp3\nMode: 3",
        f"[Metadata]\nTitle:曲\nArtist:A\nCreator:{creator}\nVersion:{version}\nTags:{tags}",
        "[HitObjects]",
        *(f"64,192,{1000 * at},1,0" for at in range(notes)),
    ]
    return "\n".join(lines).encode()


def name(version, creator="Lanesmith"):
    return f"A - 曲 ({creator}) [{version}].osu"
