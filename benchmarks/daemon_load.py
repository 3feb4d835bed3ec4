"""Many clients at once: every request is answered, and the daemon's memory stays flat.

python -m benchmarks.daemon_load [--clients 20] [--requests 1000] [--rounds 3]
"""

import argparse
import asyncio
import json
import random
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import psutil
from websockets.asyncio.client import connect

from benchmarks.harness import megabytes
from tests.helpers import HUMAN_CHART, make_mapset, running_daemon

PATIENCE_S = 300
MIX = {
    "status": 25,
    "library": 18,
    "read_chart": 15,
    "malformed": 20,
    "regenerate": 4,
    "generate": 1,
    "failing job": 5,
    "cancelled job": 7,
    "dropped connection": 5,
}
MALFORMED = {
    "{": "ParseError",
    "[" * 50_000: "ParseError",
    '{"id": null}': "InvalidRequest",
    '{"jsonrpc": "2.0", "id": null, "method": "dance"}': "MethodNotFound",
    '{"jsonrpc": "2.0", "id": null, "method": "generate", "params": {"x": 1}}': "InvalidParams",
}


class Caller:
    def __init__(self, daemon, folder, seed):
        self.daemon, self.folder, self.chance = daemon, folder, random.Random(seed)

    async def open(self):
        self.socket = await connect(f"ws://127.0.0.1:{self.daemon.port}/ws", proxy=None)
        assert await self.call("hello", token=self.daemon.token) == "result"

    async def send(self, id, method, /, **params):
        message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
        await self.socket.send(json.dumps(message))

    async def answers(self, *ids):
        """The kind of answer that each got. An answer to anything else is a failure."""
        got = {}
        while len(got) < len(ids):
            reply = json.loads(await asyncio.wait_for(self.socket.recv(), PATIENCE_S))
            if "id" in reply:
                assert reply["id"] in ids and reply["id"] not in got, reply
                self.result = reply.get("result")
                got[reply["id"]] = reply["error"]["data"]["type"] if "error" in reply else "result"
        return [got[id] for id in ids]

    async def call(self, method, **params):
        id = self.chance.getrandbits(32)
        await self.send(id, method, **params)
        return (await self.answers(id))[0]

    async def act(self, kind):
        """Gives the answer, and those that would be right."""
        chart = str(self.folder / HUMAN_CHART)
        section = {"beatmap": chart, "start_ms": 4000, "end_ms": 9000, "candidates": 1}
        match kind:
            case "status" | "library":
                return await self.call(kind), ["result"]
            case "read_chart":
                return await self.call(kind, beatmap=chart), ["result"]
            case "malformed":
                text, error = self.chance.choice(list(MALFORMED.items()))
                await self.socket.send(text)
                return (await self.answers(None))[0], [error]
            case "regenerate":
                return await self.call("regenerate_section", **section), ["result"]
            case "generate":
                asked = [{"keys": 4, "stars": 3}]
                return await self.call(kind, source=chart, difficulties=asked), ["result"]
            case "failing job":
                return await self.call("generate", source=f"{chart}.missing"), ["BadInput"]
            case "cancelled job":
                await self.send("job", "regenerate_section", **section)
                await self.send("cancel", "cancel", id="job")
                return (await self.answers("job", "cancel"))[0], ["Cancelled", "result"]
        await self.send("job", "regenerate_section", **section)
        self.socket.transport.abort()
        await self.open()
        return "reconnected", ["reconnected"]


async def run_round(daemon, folder, options, number, outcomes, waits):
    async def run_client(seed):
        caller = Caller(daemon, folder, seed)
        await caller.open()
        count = options.requests // options.clients
        for kind in caller.chance.choices(list(MIX), list(MIX.values()), k=count):
            asked = time.monotonic()
            answer, right = await caller.act(kind)
            assert answer in right, (kind, answer)
            waits[kind].append(1000 * (time.monotonic() - asked))
            outcomes[answer] += 1
        await caller.socket.close()

    await asyncio.gather(*(run_client(f"{number}/{each}") for each in range(options.clients)))
    last = Caller(daemon, folder, number)
    await last.open()
    async with asyncio.timeout(PATIENCE_S):
        while await last.call("status") and last.result["jobs"]:
            await asyncio.sleep(0.2)
    await last.socket.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--requests", type=int, default=1000, help="in each round")
    parser.add_argument("--rounds", type=int, default=3, help="the first also loads the models")
    options = parser.parse_args()
    outcomes, waits = Counter(), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = make_mapset(Path(scratch, "Songs/set"))
        with running_daemon(Path(scratch, "home"), folder.parent) as daemon:
            process = psutil.Process(daemon.process.pid)
            for number in range(1, options.rounds + 1):
                started = time.monotonic()
                asyncio.run(run_round(daemon, folder, options, number, outcomes, waits))
                print(
                    f"round {number}: {time.monotonic() - started:.1f} s, "
                    f"{megabytes(process.pid):.0f} MB in all, {process.num_threads()} threads"
                )
        assert "Traceback" not in Path(scratch, "home/logs/daemon.log").read_text("utf-8")
    print(f"{outcomes.total()} requests, each with its right answer: {dict(outcomes)}")
    for kind, times in waits.items():
        print(f"  {kind:20} median {statistics.median(times):6.0f} ms, most {max(times):6.0f}")


if __name__ == "__main__":
    main()
