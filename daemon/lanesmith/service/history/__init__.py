"""Whose file is whose, and how each change is taken back."""
