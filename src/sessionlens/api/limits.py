"""What used up a subscription's limit."""

from sessionlens.api.selection import Selection, View


class LimitQuestions(Selection):
    """What used up a subscription's limit."""


class LimitPlots(View):
    """The figures on that."""
