"""Sums along the tree in which each request hangs from its predecessor.

The tree is cut into runs: stretches of adjacent rows that neither branch nor lose anything. Within a run a sum is a
prefix sum. Only the runs, which are few, are visited one by one, so time is linear in the number of requests.
"""

from collections import defaultdict

import polars as pl


class Lineage:
    """The runs of a table of requests.

    `parents` holds the row of each row's predecessor, and `breaks` marks the rows that do not keep all of it. In the
    sums, `kept` gives for each run the share of its predecessor's tokens that it starts with.
    """

    def __init__(self, parents: pl.Series, breaks: pl.Series) -> None:
        follows_on = parents == pl.int_range(len(parents), eager=True) - 1
        is_head = (~follows_on | parents.is_duplicated() | breaks).fill_null(True)
        self.run = (is_head.cum_sum() - 1).alias("run")
        """Each row's run."""
        self.heads = is_head.arg_true()
        """Each run's first row."""
        self.parents: list[int | None] = self.run.gather(parents.gather(self.heads)).to_list()
        """The run at whose last row each run begins."""
        self.order = _parents_first(self.parents)
        self._tails = is_head.shift(-1, fill_value=True).arg_true()

    def ahead(self, values: pl.Series, kept: list[float]) -> pl.Series:
        """For each row, the sum of the values of the requests that descend from it, as far as they keep its tokens."""
        so_far = values.cum_sum()
        within = so_far.gather(self._tails).gather(self.run) - so_far
        totals = (within + values).gather(self.heads).to_list()
        beyond = [0.0] * len(totals)
        for run in reversed(self.order):
            if (parent := self.parents[run]) is not None:
                beyond[parent] += kept[run] * (totals[run] + beyond[run])
        return within + self.by_row(beyond)

    def held(self, added: pl.Series, kept: list[float]) -> pl.Series:
        """For each row, what is left of all that it and its ancestors added."""
        so_far = added.cum_sum()
        within = so_far - so_far.shift(fill_value=0).gather(self.heads).gather(self.run)
        totals = within.gather(self._tails).to_list()
        inherited = [0.0] * len(totals)
        for run in self.order:
            if (parent := self.parents[run]) is not None:
                inherited[run] = kept[run] * (inherited[parent] + totals[parent])
        return within + self.by_row(inherited)

    def by_row(self, by_run: list[float]) -> pl.Series:
        """Each run's value, on each of its rows."""
        return pl.Series(by_run, dtype=pl.Float64).gather(self.run)


def _parents_first(parents: list[int | None]) -> list[int]:
    """Every run, after its parent. Damaged links that form a loop are cut, in `parents` too."""
    children = defaultdict(list)
    for run, parent in enumerate(parents):
        children[parent].append(run)
    order = children[None]
    for run in order:
        order.extend(children.get(run, ()))
    for run in sorted(set(range(len(parents))).difference(order)):
        if (parents[run] or 0) >= run:
            parents[run] = None
        order.append(run)
    return order
