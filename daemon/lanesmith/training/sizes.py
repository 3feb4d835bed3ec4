"""Model sizes to start anew with: each part's build arguments."""

from __future__ import annotations

SIZES: dict[str, dict[str, dict[str, int]]] = {
    "small": {},  # the shipped model's
    "medium": {
        "rhythm": {"width": 320, "step_width": 128, "encoder_depth": 3, "depth": 5},
        "rows": {"width": 320, "depth": 3},
        "accents": {"width": 384, "depth": 3},
        "lanes": {"width": 224, "depth": 4},
        "holds": {"width": 256, "depth": 3},
        "planner": {"width": 192, "depth": 6},
    },
    "large": {
        "rhythm": {"width": 512, "step_width": 192, "encoder_depth": 5, "depth": 8},
        "rows": {"width": 512, "depth": 4},
        "accents": {"width": 512, "depth": 5},
        "lanes": {"width": 384, "depth": 6},
        "holds": {"width": 384, "depth": 6},
        "planner": {"width": 256, "depth": 9},
    },
}
