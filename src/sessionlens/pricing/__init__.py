"""Prices and cache rules by model. Only `columns` imports polars, so the status line can share the rest."""
