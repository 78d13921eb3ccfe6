from sessionlens.cli.options import Input, Output


def requests(logs: Input, out: Output) -> None:
    """One row for each billed request.

    \b
    Examples:
      sessionlens requests SESSION.jsonl
      sessionlens requests --output requests.parquet
    """
    bill = logs.load(content=False).bill
    from sessionlens.reports.requests import requests_report

    out.show(requests_report(bill))
