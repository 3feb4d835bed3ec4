"""The recipe for Lanesmith-Setup.exe. It runs on Linux and Windows, and isn't part of the wheel."""
