import io

import numpy as np
import pytest
from PIL import Image

from lanesmith.drawing import SNAP_COLOURS, draw_chart
from lanesmith_osu.errors import InputError
from tests.checks.charts import TIMING, chart, run


def note_pixels(png, divisor):
    below_header = np.asarray(Image.open(io.BytesIO(png)))[80:]
    return np.argwhere((below_header == SNAP_COLOURS[divisor]).all(2))


def test_drawing_colours_by_snap_with_time_running_up():
    notes = chart((0, 0), (200, 1), (700, 3, 1200))
    whole = draw_chart(notes, TIMING, title="勇者\n[x]")
    (y1, x1), (y2, x2), (y4, x4) = (note_pixels(whole, d).mean(0) for d in (1, 2, 4))
    assert Image.open(io.BytesIO(whole)).text == {"Software": "Lanesmith"}
    assert y1 > y2 > y4 and x1 < x2 < x4
    part = draw_chart(notes, TIMING, start_ms=100, end_ms=600)
    assert [len(note_pixels(part, divisor)) > 0 for divisor in (1, 2, 4)] == [False, True, False]


def test_drawing_needs_neither_timing_nor_notes_but_a_forward_range():
    notes = run(400, "0123")
    assert len(note_pixels(draw_chart(notes, None), 1))
    assert not len(note_pixels(draw_chart(notes[:0], TIMING), 1))
    with pytest.raises(InputError):
        draw_chart(notes, TIMING, start_ms=5, end_ms=5)
