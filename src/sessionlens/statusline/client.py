"""What the status line knows of its client. The source declares it in a file, which is quicker to read than code."""

import json
from pathlib import Path
from typing import Any

_DECLARED = json.loads((Path(__file__).parent.parent / "sources/claude_code/statusline.json").read_bytes())

TITLE: str = _DECLARED["title"]
SETTINGS: dict[str, Any] = _DECLARED["settings"]
"""Where the client keeps its settings, and the entry in them that runs a status line."""
FIELDS: dict[str, str] = _DECLARED["fields"]
"""For each fact, its dotted path in the JSON that the client hands over."""
LIMIT_LABELS: dict[str, str] = _DECLARED["limits"]
CAUSE_LABELS: dict[str, str] = _DECLARED["causes"]
"""The client may give several causes for one miss, and the first of these wins. As in the reports, an expiry outranks
any change, and what the user did comes before the layer that it changed."""
