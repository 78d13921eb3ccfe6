"""What an export holds, said as it is written."""

from pathlib import Path

import polars as pl

from sessionlens import units
from sessionlens.analysis.team.export import Export
from sessionlens.analysis.team.weeks import local_day
from sessionlens.ledger.export import ALLOWED_COLUMNS
from sessionlens.model import MAIN_AGENT
from sessionlens.reports import common
from sessionlens.reports.document import Block, Column, Document, Headline, Paragraph, Table


def export_report(export: Export, path: Path | None, size: int, is_written: bool) -> Document:
    requests, items, about = export.frames["requests"], export.frames["items"], export.about
    # A server that only came or went is named by its event alone.
    idle_servers = export.frames["events"].filter(kind="mcp_deferred")["detail"]
    names = {
        "Projects": _distinct(requests["project"]),
        "Models": _distinct(requests["model"]),
        "Subagent types": [name for name in _distinct(requests["agent"]) if name != MAIN_AGENT],
        "MCP servers": _distinct(pl.concat([requests["mcp"], items["server"], idle_servers])),
        "Other tools": _distinct(items.filter(pl.col("server").is_null(), kind="tool_result")["name"]),
    }
    rows = pl.DataFrame(
        [(kind, ", ".join(values) or "none") for kind, values in names.items()], ["kind", "names"], orient="row"
    )
    sessions = requests["session_id"].n_unique()
    amount = f"{units.counted(requests.height, 'request')} in {units.counted(sessions, 'session')}"
    if not requests.height:
        amount = "No requests, which tells the review that this was a quiet time"
    outcome = (
        f"Wrote {path}" if is_written else f"Nothing was written{f' to {path}' if path else ''}: this is a dry run"
    )
    blocks: list[Block] = [
        Headline([f"{amount}; {size / 1000:,.0f} kB.", f"{outcome}."]),
        Paragraph(
            "Each request's time, token counts, model, client version and ids; events such as a compaction; the kind "
            "and size of what entered the context; and the names below, with those of the MCP tools.",
            "It holds",
        ),
        Paragraph("Request times show your working hours to anyone who has the file.", is_warning=True),
        Table(None, rows, [Column("kind", "Names of"), Column("names", "In the file", "text")]),
        Paragraph(
            "Prompts, replies, tool output, titles, paths, branches, commands, pull requests, names of skills and "
            "hooks, account ids and e-mail addresses, or hashes of any of them.",
            "It never holds",
        ),
        Paragraph(_withheld(export)),
    ]
    summary = {
        "path": path and str(path),
        "is_written": is_written,
        "bytes": size,
        "person": about.person,
        "machine": about.machine,
        "start": about.start,
        "end": about.end,
        "requests": requests.height,
        "sessions": sessions,
        "is_filtered": about.is_filtered,
        "names": {kind.lower().replace(" ", "_"): values for kind, values in names.items()},
        "columns": ALLOWED_COLUMNS,
    }
    first, last = (common.day(local_day(moment, export.timezone)) for moment in export.days)
    owner = about.person + (f" on {about.machine}" if about.machine else "")
    return Document(f"Export of {owner} · {first} to {last}, {export.timezone}", blocks, rows, summary=summary)


def _distinct(values: pl.Series) -> list[str]:
    return values.drop_nulls().unique().sort().to_list()


def _withheld(export: Export) -> str:
    if not export.withheld_projects:
        return "To keep a project out, list it under [export] exclude_projects in the settings."
    listed = (
        f"{project or 'no project'} ({units.counted(count, 'request')})"
        for project, count in export.withheld_projects.items()
    )
    return f"Your settings keep out: {', '.join(listed)}."
