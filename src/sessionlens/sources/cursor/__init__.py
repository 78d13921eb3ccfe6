"""The usage CSV from Cursor's dashboard, as Cursor writes it or as a spreadsheet saves it again.

A row is a whole turn, the sum of many calls, and names no conversation or project. Its four token counts are disjoint:
`Input (w/ Cache Write)` holds only the writes. `Requests` counts request units, not dollars, and is not read.
"""

from importlib import import_module

from sessionlens.sources.cursor.header import is_export
from sessionlens.sources.source import Source, reader

SOURCE = Source(
    name="cursor",
    title="Cursor",
    parser_version=3,
    suffixes=(".csv", ".tsv"),
    usual_folders=lambda: (),
    recognises=is_export,
    read=reader(f"{__name__}.turns"),
    is_tabular=True,
    fingerprints=lambda turns: import_module(f"{__name__}.identity").fingerprints(turns),
    caveat="A Cursor row is a whole turn of many calls, so it shows no session, project, context size or single miss.",
)
