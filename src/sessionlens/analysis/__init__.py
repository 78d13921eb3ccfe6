"""Pure functions from a bill to frames."""
