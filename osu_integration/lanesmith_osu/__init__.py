"""osu!'s files, timing and installs."""
