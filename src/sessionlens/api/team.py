"""Exports and the weekly review."""

from sessionlens.api.selection import Selection


class TeamQuestions(Selection):
    """Exports and the weekly review."""
