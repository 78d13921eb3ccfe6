"""A document as a notebook's rich display.

It holds no script, so it is a few kilobytes, needs no network and shows in an untrusted notebook too. Charts are left
to `.plot`, whose figures the notebook draws with its own copy of plotly.
"""

from typing import Final

from sessionlens.render.bars import MARK, spark
from sessionlens.render.markup import templates
from sessionlens.reports.document import Document

_MOST_ROWS: Final = 25


def notebook_html(document: Document) -> str:
    """A fragment of HTML whose styles reach nothing outside it."""
    fragment = templates().get_template("notebook.html")
    return fragment.render(document=document, most_rows=_MOST_ROWS, spark=spark, mark=MARK)
