"""What the Planner and the Noter share: layers, tokens and weight files."""
