"""The memory of the daemon and its children, over many songs and then at rest.

    python benchmarks/memory.py [--songs 200] [--seconds 15]

Each song is another cut of the demo song at another tempo, so that nothing is found in a cache
and every network meets new shapes. Every tenth is timed from its audio and given to the editor.
"""

import argparse
import random
import shutil
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import soundfile
from harness import REST_S, megabytes, megabytes_at_rest, scratch_home, warm_daemon

from lanesmith.demo_song import DemoSong
from lanesmith_protocol.client import Client

DOZEN = 12


def edit(client: Client, beatmap: str) -> None:
    """The editor's requests, most of which the daemon answers without a worker."""
    chart, address = {"beatmap": beatmap}, client.address
    notes = client.call("read_chart", chart | {"editing": True})["notes"]
    web = HTTPConnection("127.0.0.1", address.port)
    token = {"Authorization": f"Bearer {address.token}"}
    web.request("GET", f"/media/audio?{urlencode(chart)}", headers=token)
    assert web.getresponse().read().startswith(b"RIFF")
    client.call("measure", chart | {"notes": notes})
    client.call("regenerate_section", chart | {"start_ms": 2000, "end_ms": 7000, "candidates": 3})
    client.call("export_osz", chart | {"out": str(Path(beatmap).parent)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--songs", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=15, help="the songs' mean length")
    options, chance = parser.parse_args(), random.Random(1)
    with scratch_home() as scratch, warm_daemon() as client:
        pid = client.call("status")["pid"]
        samples, rate = soundfile.read(DemoSong(2 * options.seconds).write(scratch / "whole.wav"))
        print("| After songs | MB |\n|---|---|")
        for number in range(1, options.songs + 1):
            song, folder = scratch / f"{number}.wav", scratch / str(number)
            speed, share = chance.uniform(0.8, 1.25), chance.uniform(0.35, 0.65)
            soundfile.write(song, samples[: int(len(samples) * share)], int(rate * speed))
            (red,) = DemoSong(options.seconds).timing.reds
            timing = {"bpm": 60_000 / red.beat_length * speed, "offset_ms": red.time / speed}
            asked = [{"keys": chance.choice([4, 7]), "stars": chance.uniform(1.5, 4)}]
            params = {"source": str(song), "out": str(folder), "difficulties": asked}
            made = client.call("generate", params | (timing if number % 10 else {}))
            if number % 10 == 0:
                edit(client, made["difficulties"][0]["path"])
            song.unlink()
            shutil.rmtree(folder)
            if number in (1, DOZEN, options.songs) or number % 25 == 0:
                time.sleep(REST_S / 4)
                print(f"| {number} | {megabytes(pid):.0f} |", flush=True)
        print(f"| At rest | {megabytes_at_rest(client):.0f} |")


if __name__ == "__main__":
    main()
