"""The index of a Songs folder, and the watcher that keeps it in step."""
