"""Writing an export to a file or into a shared folder."""

import os
from pathlib import Path

from sessionlens import places
from sessionlens.analysis.team.export import Export
from sessionlens.api.report import Report
from sessionlens.errors import UnreadableError, UsageError
from sessionlens.ledger import parquet
from sessionlens.ledger.export import encode_export
from sessionlens.reports.export import export_report


class Exported(Report):
    """Says what an export holds. `path` is its file."""

    def __init__(self, export: Export, output: str | os.PathLike[str] | None, dry_run: bool) -> None:
        if not (output or dry_run):
            raise UsageError("Say where the export goes: add --output FILE or FOLDER, or --dry-run to only see it.")
        self.path = _destination(output, export.file_name) if output else None
        content = encode_export(export.frames, export.about)
        if self.path and not dry_run:
            _write(self.path, content)
        super().__init__(export_report(export, self.path, len(content), is_written=not dry_run))


def _destination(output: str | os.PathLike[str], file_name: str) -> Path:
    path = places.expanded(output)
    is_folder = os.path.isdir(path) or os.fspath(output).endswith(("/", os.sep))  # noqa: PTH112 - it never raises
    return path / file_name if is_folder else path


def _write(path: Path, content: bytes) -> None:
    try:
        if path.exists() and not _is_replaceable(path):
            raise UsageError(f"{path} exists and is not an export. Choose another name, or remove it first.")
        # Only the last folder is made: missing ones above it suggest a shared drive that is not mounted.
        path.parent.mkdir(exist_ok=True)
        parquet.write_whole(path, content)
    except OSError as error:
        raise UsageError(f"{path} cannot be written ({error.strerror}). Choose another place.") from error


def _is_replaceable(path: Path) -> bool:
    """Whether a file is empty, or an export, perhaps one that was cut short."""
    if not path.is_file():
        return False
    content = path.read_bytes()
    try:
        return parquet.read_manifest(content).kind == "export"
    except UnreadableError:
        return not content or (content.startswith(b"PAR1") and not content.endswith(b"PAR1"))
