"""From an audio file to features, tempo and offset."""
