"""Setting Lanesmith up: its environment, its desktop entries, and the doctor.

`bootstrap` runs before anything is installed, so it and the modules that it imports use only
the standard library.
"""
