"""Lanesmith makes osu!mania difficulties for any song."""
