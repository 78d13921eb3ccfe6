"""What the bill would have been under other settings, and what to change."""

from sessionlens.api.selection import Selection


class ReplayQuestions(Selection):
    """What the bill would have been under other settings, and what to change."""
