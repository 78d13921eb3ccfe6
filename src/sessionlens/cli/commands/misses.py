from sessionlens.cli.options import Input, Output


def misses(logs: Input, out: Output) -> None:
    """Every cache miss, with its cause and cost.

    \b
    Examples:
      sessionlens misses --last
      sessionlens misses --since 7d --output misses.csv
    """
    bill = logs.load(content=False).bill
    from sessionlens.reports.misses import misses_report

    out.show(misses_report(bill))
