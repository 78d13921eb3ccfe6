"""What the terminal's blocks and tables share: a width, wrapping and optional colour."""

from dataclasses import dataclass
from functools import cached_property

from rich.cells import cell_len
from rich.color import ColorSystem
from rich.console import Console
from rich.style import Style
from rich.text import Text


@dataclass(frozen=True)
class Terminal:
    width: int
    colour: bool

    def paint(self, text: str, style: str) -> str:
        return Style.parse(style).render(text, color_system=ColorSystem.STANDARD) if self.colour else text

    def wrap(self, text: str, width: int) -> list[str]:
        """Lines of at most `width` cells, where a wide character takes two."""
        if cell_len(text) <= width:
            return [text.rstrip()]
        return [line.plain.rstrip() for line in Text(text).wrap(self._console, max(width, 2))]

    @cached_property
    def _console(self) -> Console:
        return Console()
