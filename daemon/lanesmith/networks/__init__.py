"""What every network shares: layers, devices and weights files."""
