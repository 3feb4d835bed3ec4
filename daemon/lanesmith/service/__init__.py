"""The request handlers and the daemon around them."""
