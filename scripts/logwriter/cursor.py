"""A made-up export from Cursor's dashboard, in any of its layouts."""

import csv
from datetime import datetime
from pathlib import Path

_INPUT = "Input (w/ Cache Write),Input (w/o Cache Write),Cache Read"
_COUNTS = f"{_INPUT},Output Tokens,Total Tokens"
LAYOUTS = {
    "details": "Date,User,Kind,Max Mode,Model,Tokens,Cost ($)",
    "tokens": f"Date,User,Kind,Model,{_INPUT},Output,Total Tokens,Cost ($)",
    "personal": f"Date,Kind,Model,Max Mode,{_COUNTS},Cost",
    "team": f"Date,User,Kind,Model,Max Mode,{_COUNTS},Cost",
    "agents": f"Date,Cloud Agent ID,Automation ID,Kind,Model,Max Mode,{_COUNTS},Cost",
    "team agents": f"Date,User,Cloud Agent ID,Automation ID,Kind,Model,Max Mode,{_COUNTS},Cost",
    "request units": f"Date,User,Kind,Model,Max Mode,{_COUNTS},Requests",
    "oldest": f"Date,Model,{_COUNTS},Cost,Cost to you",
}


class CursorExport:
    def __init__(self) -> None:
        self.rows: list[dict[str, object]] = []

    def turn(
        self,
        time: datetime | str,
        model: str = "auto",
        written: int | None = 1000,
        uncached: int | None = 10,
        read: int | None = 20_000,
        output: int | None = 300,
        kind: str = "Included",
        cost: str = "0.10",
        user: str = "You",
        cost_to_you: str = "",
    ) -> "CursorExport":
        """Add a row. Turns come oldest first, and are written newest first."""
        counts = (written, uncached, read, output)
        total = None if None in counts else sum(count or 0 for count in counts)
        date = time if isinstance(time, str) else time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        cells = dict(zip(_COUNTS.split(","), (*counts, total), strict=True))
        cells |= {"Date": date, "User": user, "Kind": kind, "Model": model, "Max Mode": "No", "Cost": cost}
        cells |= {"Output": output, "Tokens": total, "Cost ($)": cost, "Cost to you": cost_to_you, "Requests": "17.3"}
        self.rows.insert(0, cells)
        return self

    def write(self, path: Path, layout: str = "agents") -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="") as file:
            file.write(LAYOUTS[layout] + "\n")
            titles = LAYOUTS[layout].split(",")
            writer = csv.DictWriter(file, titles, extrasaction="ignore", quoting=csv.QUOTE_ALL, lineterminator="\n")
            writer.writerows(self.rows)
        return path
