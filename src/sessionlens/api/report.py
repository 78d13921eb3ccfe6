"""A finished report, to show or to save."""

import os
from pathlib import Path

from sessionlens import places
from sessionlens.api.finding import EXPORT, Finder, Found
from sessionlens.errors import UsageError
from sessionlens.ledger.parquet import has_manifest
from sessionlens.render import FORMAT_BY_SUFFIX, Format, render
from sessionlens.reports.document import Document


class Report:
    """It prints as text, and shows as a page in a notebook."""

    def __init__(self, document: Document) -> None:
        self.document = document

    def save(self, path: str | os.PathLike[str], format: Format | None = None) -> Path:
        """Write the report to a file, in the format of its suffix unless one is given."""
        file = places.expanded(path)
        format = format or FORMAT_BY_SUFFIX.get(file.suffix.lower())
        if format is None:
            raise UsageError(f"The format of {file} is unclear. Give one, or end it in {', '.join(FORMAT_BY_SUFFIX)}.")
        if _is_input(file):
            raise UsageError(f"{file} is a log or an export, which a report must not overwrite. Choose another name.")
        content = render(self.document, format)
        try:
            file.write_bytes(content)
        except OSError as error:
            raise UsageError(f"{file} cannot be written ({error.strerror}). Choose another place.") from error
        return file

    def __repr__(self) -> str:
        return render(self.document, "text").decode()

    def _repr_html_(self) -> str:
        from sessionlens.render.notebook import notebook_html

        return notebook_html(self.document)


def _is_input(file: Path) -> bool:
    """Whether a file holds what sessionlens reads. A usage table and an export have the suffixes of reports."""
    if not os.path.isfile(file):  # noqa: PTH113 - Path's own raises for a name that is too long
        return False
    kind = Finder().kind(Found(str(file), 0, 0, is_expected=False))
    return has_manifest(file) if kind == EXPORT else kind is not None
