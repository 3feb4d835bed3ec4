from functools import partial

import lanesmith
from benchmarks.clients import RATE, SECTION_MS, VARIANTS, Case, Steps
from lanesmith.demo_song import DemoSong


def steps(case: Case) -> Steps:
    lanesmith.generate(DemoSong(10).write(case.song.with_name("warm-up.mp3")), 4, 2)
    chart = case.chart
    generate = partial(partial, lanesmith.generate, keys=case.keys, stars=case.stars, seed=1)
    yield "generate: bare song", generate(case.song, out=case.new_set)
    yield "generate: mapset", generate(case.folder)
    for name, fields in VARIANTS.items():
        yield f"generate: {name}", generate(case.folder, seed=2, **fields)
    yield "inspect", partial(lanesmith.inspect, chart)
    yield "regenerate", partial(lanesmith.regenerate, chart, *SECTION_MS, seed=1)
    translate = partial(partial, lanesmith.translate, chart, seed=1)
    yield "translate: keys", translate(keys=case.other_keys)
    yield "translate: stars", translate(stars=case.other_stars)
    yield "translate: rate", translate(rate=RATE)
    yield "complete", partial(lanesmith.complete, chart, from_ms=case.half_ms, seed=1)
    yield "remove", partial(lanesmith.remove, chart)
    yield "undo", lanesmith.undo
    yield "redo", lanesmith.redo
