"""What the ledger keeps."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from sessionlens import units
from sessionlens.analysis.bill import Bill
from sessionlens.reports.common import REQUESTS
from sessionlens.reports.document import Block, Column, Document, Notes, Paragraph, Table


def history_report(bill: Bill, folder: Path, size: int, damaged: Sequence[Path]) -> Document:
    day = pl.col("time").dt.date()
    rows = (
        bill.local.group_by("source", "project")
        .agg(
            first_day=day.min(),
            last_day=day.max(),
            sessions=pl.col("session_id").n_unique(),
            requests=pl.len(),
            only_in_ledger=pl.col("is_history").sum(),
        )
        .sort("requests", "source", "project", descending=[True, False, False])
    )
    columns = [
        Column("project", "Project"),
        Column("source", "Source"),
        Column("first_day", "From", "time"),
        Column("last_day", "To", "time"),
        REQUESTS,
        Column("only_in_ledger", "Log gone", "count", optional=True),
    ]
    blocks: list[Block] = [Paragraph("The ledger is empty. It fills whenever a command runs with no PATH.")]
    if rows.height:
        kept = f"{units.counted(bill.requests.height, 'request')} in {size / 1e6:,.1f} MB"
        gone = rows["only_in_ledger"].sum()
        logs = f"For {gone:,} of them the log is gone." if gone else "All their logs still exist."
        blocks = [
            Paragraph(f"The ledger keeps {kept}. {logs}"),
            Table(None, rows.with_columns(pl.col("first_day", "last_day").cast(pl.String)), columns),
        ]
    blocks += [Paragraph(f"A damaged part was set aside: {path}", is_warning=True) for path in damaged]
    notes = [
        "It holds counts, times, ids, session titles, branches, file paths and the names of tools and programs. "
        "It holds no prompts, replies or tool output.",
        "`sessionlens history forget` removes some or all of it. `ledger = false` in the settings turns it off.",
    ]
    summary = {"folder": str(folder), "bytes": size, "requests": bill.requests.height, "projects": rows}
    return Document("History", [*blocks, Notes(notes)], rows, str(folder), summary)
