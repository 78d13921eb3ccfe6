"""What the ledger remembers about each file, to tell whether it must be read again."""

import os
from hashlib import blake2b

from msgspec import Struct

from sessionlens.sources import SOURCES


class Entry(Struct, array_like=True, gc=False):
    file_id: int
    path: str
    source: str
    parser_version: int
    signature: str
    """Sizes and times of the file and its sidecars when it was read. Empty if it must be read again."""
    has_items: bool

    @property
    def is_outdated(self) -> bool:
        """Whether today's parser would read the file otherwise, or not at all."""
        return self.source not in SOURCES or self.parser_version != SOURCES[self.source].parser_version

    @property
    def is_gone(self) -> bool:
        return not os.path.exists(self.path)  # noqa: PTH110 - unlike Path.exists, it never raises


def file_id(path: str) -> int:
    """The number by which rows refer to their file."""
    return int.from_bytes(blake2b(os.fsencode(path), digest_size=7).digest())
