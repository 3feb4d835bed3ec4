"""Styles that players know by name. Importing this loads no torch."""

PRESETS: dict[str, dict[str, float]] = {
    "stream": {"chords": 0.12, "jack": 0.02, "delay": 0.02, "ln": 0.02},
    "jumpstream": {"chords": 0.48, "jack": 0.03, "delay": 0.01, "ln": 0.02},
    "chordjack": {"chords": 0.85, "jack": 0.42, "delay": 0.0, "ln": 0.0},
    "ln": {"ln": 0.55},
    "inverse": {"ln": 0.8, "inverse": 0.8},
}
