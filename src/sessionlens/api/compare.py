"""Before against after."""

from sessionlens.api.selection import Selection


class CompareQuestions(Selection):
    """Before against after."""
