"""The daemon's messages and a client for them."""
