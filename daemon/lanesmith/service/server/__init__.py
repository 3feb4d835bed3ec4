"""The daemon: its port, its clients and its job queue."""
