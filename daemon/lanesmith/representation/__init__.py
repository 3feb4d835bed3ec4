"""A chart as the networks see it: rows, a plan and style axes. It loads no torch."""
