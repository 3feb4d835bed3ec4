"""What answers each request, whichever client sent it."""
