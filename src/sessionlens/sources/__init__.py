"""Readers of each agent's files: one file in, facts out. A new agent is one module and one entry here."""

from sessionlens.sources import claude_code, codex, copilot, cursor

SOURCES = {source.name: source for source in (cursor.SOURCE, codex.SOURCE, copilot.SOURCE, claude_code.SOURCE)}
"""By name, in the order in which they are asked to recognise a file: the most particular first."""
