"""How numbers are written for people, the same in every report, chart and status line."""

UNKNOWN = "–"
HALF_A_CENT = 0.005
"""A smaller amount rounds to nothing."""


def dollars(usd: float | None) -> str:
    """$1,234.56. An amount that would round to nothing says so, because unknown and tiny are not zero."""
    if usd is None:
        return UNKNOWN
    if 1e-9 < abs(usd) < HALF_A_CENT:
        return "<$0.01" if usd > 0 else "−<$0.01"
    return f"{'−' if usd <= -HALF_A_CENT else ''}${abs(usd):,.2f}"


def signed_dollars(usd: float | None) -> str:
    """+$4.20 or −$4.20: a change."""
    return ("+" if usd and usd >= HALF_A_CENT else "") + dollars(usd)


def tokens(count: float | None) -> str:
    """950, 9.5k, 412k, 1.2M or 2.3B."""
    if count is None:
        return UNKNOWN
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        scaled = count / unit
        if abs(scaled) >= 0.9995:
            return f"{scaled:.1f}".removesuffix(".0") + suffix if abs(scaled) < 10 else f"{scaled:,.0f}{suffix}"
    return f"{count:.0f}"


def percent(share: float | None) -> str:
    """A share of one as a whole percentage that never rounds to none or all."""
    if share is None:
        return UNKNOWN
    if 0 < share < 0.005:
        return "<1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{share:.0%}".replace("-", "−")


def ratio(value: float | None) -> str:
    """27:1 or 0.4:1."""
    if value is None:
        return UNKNOWN
    return f"{value:,.0f}:1" if value >= 9.95 else f"{value:.1f}:1"


def duration(seconds: float | None) -> str:
    """40 s, 5.2 min, 74 min, 3.5 h or 2 days."""
    if seconds is None:
        return UNKNOWN
    if seconds < 90:
        return f"{seconds:.0f} s"
    for limit, unit, suffix in ((7200, 60, "min"), (172_800, 3600, "h"), (float("inf"), 86_400, "days")):
        if seconds < limit:
            scaled = seconds / unit
            return f"{f'{scaled:.1f}'.removesuffix('.0') if scaled < 10 else f'{scaled:.0f}'} {suffix}"
    return UNKNOWN


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """1 request, 1,200 requests."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
