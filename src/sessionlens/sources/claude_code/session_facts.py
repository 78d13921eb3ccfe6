"""What a transcript says about its session as a whole: title, billing, the client's total and rejections."""

import math

from sessionlens.model import Billing, Instant, Reading, Session
from sessionlens.sources.claude_code.records import Line
from sessionlens.sources.lines import LATEST_INSTANT

LIMIT_ID = "claude"
_WINDOW_MINUTES = {"five_hour": 300, "seven_day": 10_080}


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
            case "ai-title" | "summary":
                self._title = line.ai_title or line.summary
            case "custom-title":
                self._custom_title = line.custom_title
            case "pr-link" if line.pr_number is not None:
                self.pr = f"#{line.pr_number}"
            case "api-request-route" if line.credential == "key":
                self.billing = "metered"
            case "cost-state" if line.total_cost_usd is not None and math.isfinite(line.total_cost_usd):
                self._cost_state = line

    def add_rejection(self, line: Line) -> None:
        """Take in a request that was refused for a subscription's limit."""
        quota = line.quota_limits
        if not (quota and line.timestamp):
            return
        self.billing = "subscription"
        kind = quota.rate_limit_type or ""
        window = next((window for window in _WINDOW_MINUTES if kind.startswith(window)), "")
        self.readings.append(
            Reading(
                time=Instant(line.timestamp.timestamp()),
                # `seven_day_opus` and the like are limits of their own.
                limit_id=LIMIT_ID + kind.removeprefix(window) if window else LIMIT_ID,
                window_minutes=_WINDOW_MINUTES.get(window),
                used_percent=100.0,
                resets_at=Instant(quota.resets_at)
                if quota.resets_at and 0 < quota.resets_at < LATEST_INSTANT
                else None,
                session_id=line.session_id,
                rejected=True,
            )
        )

    def session(self, session_id: str) -> Session:
        session = Session(session_id, title=self._custom_title or self._title)
        if state := self._cost_state:
            session.client_total_usd = state.total_cost_usd
            session.client_models = " ".join(state.model_usage or ())
        return session
