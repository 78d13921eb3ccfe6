"""What filled the context."""

from sessionlens.api.selection import Selection, View


class ContextQuestions(Selection):
    """What filled the context."""


class ContextPlots(View):
    """The figures on that."""
