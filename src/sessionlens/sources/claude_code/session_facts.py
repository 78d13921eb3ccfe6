"""What a transcript says about its session as a whole: title, billing, the client's total and limit readings."""

import math

from sessionlens.model import Billing, Reading, Session
from sessionlens.sources.claude_code import limits
from sessionlens.sources.claude_code.records import Line


class SessionFacts:
    def __init__(self) -> None:
        self.billing: Billing = "unknown"
        self.pr: str | None = None
        self.readings: list[Reading] = []
        self._custom_title: str | None = None
        self._title: str | None = None
        self._cost_state: Line | None = None

    def add(self, line: Line) -> None:
        """Take in a state line. Such lines repeat, and the last of a kind holds."""
        match line.type:
            case "ai-title":
                self._title = line.ai_title
            case "custom-title":
                self._custom_title = line.custom_title
            case "pr-link" if line.pr_number is not None:
                self.pr = f"#{line.pr_number}"
            case "api-request-route" if line.credential == "key":
                self.billing = "metered"
            case "cost-state" if line.total_cost_usd is not None and math.isfinite(line.total_cost_usd):
                self._cost_state = line
            case "limit-reading" if reading := limits.status_reading(line):
                self.readings.append(reading)

    def add_rejection(self, line: Line) -> None:
        """Take in an API error, which may be a request refused for a subscription's limit."""
        if reading := limits.rejection(line):
            self.readings.append(reading)
            if reading.used_percent:
                self.billing = "subscription"

    def session(self, session_id: str) -> Session:
        session = Session(session_id, title=self._custom_title or self._title)
        if state := self._cost_state:
            session.client_total_usd = state.total_cost_usd
            session.client_models = " ".join(state.model_usage or ())
        return session
