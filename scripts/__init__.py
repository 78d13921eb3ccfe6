"""Tools for developing sessionlens. None of them is part of the installed package."""
