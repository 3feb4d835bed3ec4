from functools import partial

from benchmarks.clients import RATE, SECTION_MS, VARIANTS, Case, Steps


def steps(case: Case) -> Steps:
    def call(method: str, **params: object) -> partial:
        return partial(case.client.call, method, params)

    asked, beatmap = [{"keys": case.keys, "stars": case.stars}], case.chart
    generate = partial(call, "generate", difficulties=asked, seed=1)
    yield "generate: bare song", generate(source=case.song, out=case.new_set)
    yield "generate: mapset", generate(source=case.folder)
    for name, fields in VARIANTS.items():
        yield f"generate: {name}", generate(source=case.folder, seed=2, **fields)
    yield "find_timing", call("find_timing", source=case.folder / "audio.mp3")
    yield "read_set", call("read_set", folder=case.folder)
    yield "inspect", (read := call("read_chart", beatmap=beatmap, editing=True))
    chart = read()
    yield "measure", call("measure", beatmap=beatmap, notes=chart["notes"])
    yield "save", call("save_chart", beatmap=beatmap, hash=chart["hash"], notes=chart["notes"][1:])
    edit = partial(call, beatmap=beatmap, seed=1)
    yield "regenerate", edit("regenerate_section", start_ms=SECTION_MS[0], end_ms=SECTION_MS[1])
    yield "translate: keys", edit("translate", keys=case.other_keys)
    yield "translate: stars", edit("translate", stars=[case.other_stars])
    yield "translate: rate", edit("translate", rate=RATE)
    yield "complete", edit("complete", from_ms=case.half_ms)
    yield "export", call("export_osz", beatmap=beatmap, out=case.new_set)
    yield "remove", call("remove", beatmap=beatmap)
    yield "undo", call("undo")
    yield "redo", call("redo")
