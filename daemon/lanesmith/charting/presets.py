"""Styles that players know by name. Importing this loads no torch."""

FEWEST_KEYS_FOR_BRACKETS = 6
PRESETS: dict[str, dict[str, float]] = {
    "stream": {"chords": 0.12, "jack": 0.02, "delay": 0.02, "ln": 0.02, "triples": 0.01},
    "jumpstream": {"chords": 0.45, "jack": 0.03, "delay": 0.01, "ln": 0.02, "triples": 0.04},
    "handstream": {"chords": 0.42, "jack": 0.04, "delay": 0.01, "ln": 0.02, "triples": 0.14},
    "chordjack": {"chords": 0.85, "jack": 0.42, "delay": 0.0, "ln": 0.0, "triples": 0.36},
    "bracket": {"chords": 0.72, "jack": 0.03, "delay": 0.01, "ln": 0.02, "brackets": 0.33},
    "ln": {"ln": 0.55},
    "inverse": {"ln": 0.8, "inverse": 0.8},
}
