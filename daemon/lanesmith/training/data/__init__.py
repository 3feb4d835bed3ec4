"""From a Songs folder to cached examples."""
