"""What sat in the context, what carrying it cost, and which of it bought nothing.

`steps` says how each request's context follows from its predecessor's, `sizing` shares the new tokens among the items,
`rates` splits each request's cost, and `profile` adds the shares up along the `lineage`.
"""

from sessionlens.analysis.context.tables import context_rows, costliest_items, item_costs, makeup, tool_calls
from sessionlens.analysis.context.waste import polling_requests, wasted_work

__all__ = ["context_rows", "costliest_items", "item_costs", "makeup", "polling_requests", "tool_calls", "wasted_work"]
