"""Training from Songs folders."""
