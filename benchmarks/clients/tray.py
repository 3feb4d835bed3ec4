"""The tray off screen, from a menu item to its notification. It has no remove or redo."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from unittest import mock

from PySide6.QtWidgets import QApplication

from benchmarks.clients import RATE, SECTION_MS, VARIANTS, Case, Steps
from lanesmith.tray import theme
from lanesmith.tray.controller import Controller
from lanesmith.tray.instance import Order
from lanesmith.tray.preferences import Preferences
from lanesmith_osu.beatmap import Beatmap
from lanesmith_protocol.values import Difficulty
from tests.helpers import copied_notes
from tests.tray.tosu_stand_in import TosuStandIn


@cache
def _application() -> QApplication:
    os.environ["QT_LOGGING_RULES"] = "default.warning=false"  # what the off-screen platform lacks
    application = QApplication(["lanesmith", "-platform", "offscreen"])
    theme.dress(application)
    return application


def until(condition: Callable[[], object]) -> None:
    while not condition():
        QApplication.processEvents()
        time.sleep(0.01)


@contextmanager
def running_tray() -> Iterator[Controller]:
    _application()
    Preferences(welcomed=True).save()
    tray = Controller()
    tray.start(Order(kind="window"))
    try:
        until(lambda: tray.link.snapshot.state)
        yield tray
    finally:
        tray.close()
        tray.window.hide()


def finish(tray: Controller, action: Callable[..., object], *arguments: object) -> None:
    outcomes = []
    tray.jobs.finished.connect(outcomes.append)
    action(*arguments)
    until(lambda: outcomes)
    assert not outcomes[0].failed, outcomes[0]


def steps(case: Case) -> Steps:
    with (
        TosuStandIn() as game,
        mock.patch.dict(os.environ, LANESMITH_TOSU=game.address),
        running_tray() as tray,
    ):
        game.select(case.folder.parent, case.folder.name, case.chart.name)
        do, asked = partial(partial, finish, tray), [Difficulty(keys=case.keys, stars=case.stars)]
        yield "generate: bare song", do(tray.generate, [case.song], asked, {"seed": 1})
        yield "generate: mapset", do(tray.generate, [case.folder], asked, {"seed": 1})
        for name, fields in VARIANTS.items():
            yield f"generate: {name}", do(tray.generate, [case.folder], asked, fields | {"seed": 2})
        notes = Beatmap.read(case.chart).notes.triples
        section = [(at, lane) for at, _, lane in notes if SECTION_MS[0] <= at < SECTION_MS[1]]
        QApplication.clipboard().setText(copied_notes(section))
        until(lambda: tray.link.snapshot.game)
        yield "regenerate", do(tray.menu.regenerate.trigger)
        yield "translate: keys", do(tray.translate, {"keys": case.other_keys})
        yield "translate: stars", do(tray.translate, {"keys": None, "stars": [case.other_stars]})
        yield "translate: rate", do(tray.translate, {"keys": None, "rate": RATE})
        (last,) = case.client.call("history", {"limit": 1})["changes"]
        until(lambda: tray.link.snapshot.last_change.id == last["id"])
        yield "undo", do(tray.menu.undo.trigger)
