from functools import partial

from benchmarks.clients import RATE, SECTION_MS, VARIANTS, Case, Steps
from benchmarks.harness import command


def steps(case: Case) -> Steps:
    run, chart = partial(partial, command), case.chart
    generate = partial(run, "generate", "--keys", case.keys, "--stars", case.stars, "--seed")
    yield "--help", run("--help")
    yield "generate: bare song", generate(1, case.song, "--out", case.new_set)
    yield "generate: mapset", generate(1, case.folder)
    for name, fields in VARIANTS.items():
        options = [
            f"--{key}" if value is True else f"--{key}={value}" for key, value in fields.items()
        ]
        yield f"generate: {name}", generate(2, case.folder, *options)
    yield "inspect", run("inspect", chart)
    yield "inspect: picture", run("inspect", chart, "--png", case.song.with_suffix(".png"))
    start, end = (ms / 1000 for ms in SECTION_MS)
    yield "regenerate", run("regenerate", chart, "--from", start, "--to", end, "--seed", 1)
    translate = partial(run, "translate", chart, "--seed", 1)
    yield "translate: keys", translate("--keys", case.other_keys)
    yield "translate: stars", translate("--stars", case.other_stars)
    yield "translate: rate", translate("--rate", RATE)
    yield "complete", run("complete", chart, "--from", case.half_ms / 1000, "--seed", 1)
    yield "remove", run("remove", chart)
    yield "undo", run("undo")
    yield "redo", run("redo")
