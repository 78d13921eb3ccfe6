"""A document as one self-contained page: headline, charts, sortable tables, and its details behind links."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Final

import orjson
from markupsafe import Markup

from sessionlens.render.figures import style
from sessionlens.render.figures.style import Figure
from sessionlens.render.markup import templates
from sessionlens.reports.document import Chart, Detail, Document

_MOST_ROWS: Final = 2000


@dataclass(frozen=True)
class View:
    """One way to draw a chart, with the label of the button that picks it."""

    label: str
    figure: Figure
    is_chosen: bool = True

    @property
    def json(self) -> Markup:
        return _script_json({"data": self.figure.traces, "layout": self.figure.layout, "height": self.figure.height})


def write(document: Document) -> bytes:
    documents = dict(_with_details(document, ""))
    has_charts = any(isinstance(block, Chart) for part in documents.values() for block in part.blocks)
    themes = {"light": style.LIGHT, "dark": style.DARK}
    page = templates().get_template("page.html")
    return page.render(
        documents=documents,
        views=_views,
        most_rows=_MOST_ROWS,
        themes=themes,
        font=Markup(style.FONT),
        figure_templates=_script_json({name: style.template(theme) for name, theme in themes.items()}),
        plotly=_plotly_script() if has_charts else None,
    ).encode()


def _with_details(document: Document, anchor: str) -> Iterator[tuple[str, Document]]:
    yield anchor, document
    for block in document.blocks:
        if isinstance(block, Detail):
            yield from _with_details(block.build(), block.anchor)


def _views(chart: Chart) -> list[View]:
    module, _, name = chart.figure.rpartition(".")
    draw: Callable[..., Figure] = getattr(import_module(f"sessionlens.render.figures.{module}"), name)
    figure = draw(**chart.arguments)
    if (switch := figure.switch) is None:
        return [View("", figure)]
    return [
        View(label, figure)
        if value == switch.chosen
        else View(label, draw(**{**chart.arguments, switch.argument: value}), is_chosen=False)
        for value, label in switch.labels.items()
    ]


def _script_json(value: object) -> Markup:
    """JSON that cannot end the script element that holds it."""
    return Markup(orjson.dumps(value).replace(b"<", b"\\u003c").decode())


def _plotly_script() -> Markup:
    from plotly.offline import get_plotlyjs

    return Markup(get_plotlyjs())
