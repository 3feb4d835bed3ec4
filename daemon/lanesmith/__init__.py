"""Lanesmith makes osu!mania difficulties for any song."""

import os

# NumPy's idle threads spin on the cores that torch's need, which nearly doubles short jobs' time.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
