"""Finds files, parses them in parallel, and builds the object that `load()` returns."""
