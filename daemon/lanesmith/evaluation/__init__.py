"""Compares the charts that a model makes with those that mappers made of the same songs."""
