"""An export that has been through a spreadsheet gives the same rows, or a message that names the cell."""

from datetime import UTC, datetime

import pytest

from tests.rows import column, tokens

HEADER = "Date,Kind,Model,Input (w/ Cache Write),Input (w/o Cache Write),Cache Read,Output Tokens,Total Tokens,Cost"
LATER = "2026-08-14T15:50:05.668Z,On-Demand,auto,24236,7,12000000,3549,12027792,1234.5"
EARLIER = "2026-08-03T00:30:36.148Z,Included,auto,0,2500,1000,120,3620,0.125"
CLEAN = f"{HEADER}\n{LATER}\n{EARLIER}\n"
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def read(cli, tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "usage [1].csv").write_bytes(text.encode(encoding))
        return cli("requests", tmp_path, "--json")

    return run


def with_dates(later, earlier):
    return SEMICOLONS.replace(LATER[:24], later).replace(EARLIER[:24], earlier).replace("0.125", "0.12")


SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS.replace("1234.5", "1.234,50 $").replace("0.125", "0,125"),
    "thousands commas": CLEAN.replace("12000000", '"12,000,000"').replace("2500", '"2,500"'),
    "thousands points": SEMICOLONS.replace("12000000", "12.000.000").replace("2500", "2.500"),
    "thousands spaces": CLEAN.replace("12000000", "12\u202f000\u00a0000").replace("2500", "2’500"),
    "counts with decimals": CLEAN.replace("2500", "2500.00").replace("12000000", "1.2000000E+07"),
    "a rounded total": CLEAN.replace("12027792", "1.2E+07"),
    "capitals": CLEAN.replace(HEADER, HEADER.upper()).replace("On-Demand", "ON DEMAND"),
    "spaces": CLEAN.replace(",", " , "),
    "reordered": "".join(",".join(["", *reversed(line.split(",")), "x"]) + "\n" for line in CLEAN.splitlines()),
    "empty rows": f"\n{HEADER}\n\n{LATER}\n,,,,,,,,\n{EARLIER}\n\n\n",
    "quoted empty rows": CLEAN + ",".join(['""'] * 9) + "\n",
    "a title": f'"Cursor tokens, August"\n\n{CLEAN}',
    "a row of totals": CLEAN + "Total,,,24236,2507,12001000,3669,12031412,1234.625\n",
    "pasted twice": CLEAN + CLEAN,
    "other punctuation": CLEAN.replace("Cache Read", "cache_read").replace("Cost", "Cost:"),
    **{
        f"an added {title}": f"{title},{HEADER.replace('Cost', 'COST ( $ )')}\n9,{LATER}\n9,{EARLIER}\n"
        for title in ("Cost %", "Cost (€)", "Cost 2", "Cache Read %", "Date?", "Model #")
    },
    "a note of several lines at the end": f'{HEADER},Note\n{LATER},"a\n\nb, c"\n{EARLIER},"d\n""e"""',
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_saved_another_way_gives_the_same_rows(read, how):
    clean, run = read(CLEAN).json, read(SAVED[how])
    assert tokens(clean) == [(2500, 1000, 0, 120), (7, 12_000_000, 24_236, 3549)]
    assert column(clean, "cost_usd") == [0.125, 1234.5]
    assert (run.json, run.err) == (clean, "")


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("2026-08-14 15:50:05", "2026-08-03 00:30:36"),
        ("2026/8/14 15:50:05", "2026/8/3 0:30:36"),
        ("2026-08-14T17:50:05+02:00", "2026-08-02T19:00:36-0530"),
        ("8/14/2026 3:50:05 PM", "8/3/2026 12:30:36 AM"),
        ("14/08/26 15:50:05", "03/08/26 00:30:36"),
        ("26-08-14 15:50:05", "26-08-03 00:30:36"),
        ("26.08.14 15:50:05", "26.08.03 00:30:36"),
        ("26-Aug-14 15:50:05", "26-Aug-03 00:30:36"),
        ("14-Aug-26 15:50:05", "03-Aug-26 00:30:36"),
        ("8/14/26 15:50:05", "8/3/26 00:30:36"),
        ("14.08.2026 15:50:05", "03.08.2026 00:30:36"),
        ("Aug 14, 2026, 3:50:05 pm", "Monday, August 3rd, 2026 at 12:30:36 a.m."),
        ("14-Aug-2026 15:50:05 UTC", "Mon, 03 Aug 2026 00:30:36 GMT"),
        ("46248,65978009", "46237.02125"),
        ("1786722605000", "1785717036"),
    ],
)
def test_dates_in_another_spelling_are_the_same_times(read, later, earlier):
    times = [datetime.fromisoformat(time) for time in column(read(with_dates(later, earlier)).json, "time")]
    assert times == [datetime(2026, 8, 3, 0, 30, 36, tzinfo=UTC), datetime(2026, 8, 14, 15, 50, 5, tzinfo=UTC)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_dates("08/04/2026 15:50", "08/03/2026 00:30"), "'08/04/2026 15:50' under Date on line 2, and no date"),
        (with_dates("14/08/2026 15:50", "08/13/2026 00:30"), "day and month in both orders"),
        (with_dates("25-12-30 15:50", "25-12-29 00:30"), "'25-12-30 15:50' under Date on line 2, and no date shows"),
        (with_dates("25-Dec-30 15:50", "25-Dec-29 00:30"), "if day or year comes first"),
        (with_dates("14/08/26 15:50", "26/08/03 00:30"), "on line 3, and its dates have day and year in both orders"),
        (CLEAN.replace("Model", "Engine"), "without its Model column"),
        (CLEAN.replace("Kind", "Cost"), "two columns like Cost"),
        ("Date,Model,Price\n2026-08-03,Fiesta,9000\n", "is not a log of a known agent"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(read, text, message):
    run = read(text)
    assert run.code == 1
    assert message in run.err


def test_one_date_settles_that_the_year_comes_first_in_all(read):
    rows = read(with_dates("26-01-08 15:50:05", "25-12-30 15:04:09")).json
    assert [time[:10] for time in column(rows, "time")] == ["2025-12-30", "2026-01-08"]


@pytest.mark.parametrize(
    ("dates", "loss"),
    [
        (["46030.65979", "46030.64807"], "times without their milliseconds"),
        (["46030.6598", "46030.6481"], "times without their seconds"),
        (["46030.66", "46030.65"], "times without their minutes"),
        (["46030", "46029"], "dates without their time of day"),
        (["1786722605", "1785717036"], "times without their milliseconds"),
        (["2026-08-14 15:50:05.7", "2026-08-14 15:40:06.1"], "times without their milliseconds"),
        (["2026-08-14 15:50:05.000", "2026-08-14 15:40:06.000"], "times without their milliseconds"),
        (["8/14/26 15:50", "8/3/26 0:30"], "times without their seconds"),
        (["8/14/26 15:50:00", "8/3/26 0:30:00", "8/3/26 0:21:00"], "times without their seconds"),
        (["2026-08-14", "2026-08-03"], "dates without their time of day"),
        ([LATER[:24], "2026-08-03 00:30"], "some times without their seconds"),
        (["46030.6597878241", "46030.64807"], None),
        (["2026-08-14 15:50:05.668", "2026-08-14 15:40:06.1"], None),
    ],
)
def test_rounded_times_get_a_notice_of_what_was_lost(read, dates, loss):
    run = read("\n".join([HEADER, *(date + LATER[24:] for date in dates)]))
    assert len(run.json) == len(dates)
    if loss:
        assert f"has {loss}, so rows that another export also holds are matched by their token counts" in run.err
    else:
        assert "another export" not in run.err


@pytest.mark.parametrize("date", ["46248.6598", "8/14/26 15:50", "8/14/26 15:51", "2026-08-14"])
def test_a_row_whose_time_was_rounded_counts_once_beside_the_exact_one(cli, tmp_path, date):
    another_turn = LATER[24:].replace("3549,12027792", "3550,12027793")
    (tmp_path / "exact.csv").write_text(CLEAN, encoding="utf-8")
    (tmp_path / "saved.csv").write_text(f"{HEADER}\n{date}{LATER[24:]}\n{date}{another_turn}\n", encoding="utf-8")
    rows = cli("requests", tmp_path, "--json").json
    assert sorted(column(rows, "output_tokens")) == [120, 3549, 3550]
    assert next(row["time"] for row in rows if row["output_tokens"] == 3549).startswith("2026-08-14T15:50:05.668")


def test_the_same_counts_at_another_time_are_another_turn(cli, tmp_path):
    (tmp_path / "exact.csv").write_text(CLEAN, encoding="utf-8")
    (tmp_path / "saved.csv").write_text(f"{HEADER}\n8/14/26 15:52{LATER[24:]}\n", encoding="utf-8")
    assert len(cli("requests", tmp_path, "--json").json) == 3


def test_a_year_before_our_era_costs_only_its_row(read):
    run = read(CLEAN.replace(LATER[:4], "-2026", 1))
    assert column(run.json, "output_tokens") == [120]
    assert "is not a date and time that can be read" in run.err


@pytest.mark.parametrize("title", ["Cost %", "Cost (€)"])
def test_a_cost_in_another_unit_is_not_dollars_even_when_it_is_the_only_one(read, title):
    assert column(read(CLEAN.replace("Cost", title)).json, "reported_usd") == [None, None]


@pytest.mark.parametrize(("cell", "saved"), [("2500", "2\u00a0500"), ("2500", "2’500"), ("Included", "Inclus é")])
def test_another_encoding_is_refused_where_it_touches_a_cell_that_is_read(read, cell, saved):
    run = read(SEMICOLONS.replace(cell, saved), "cp1252")
    assert run.code == 1
    assert "not in UTF-8; save it as CSV UTF-8" in run.err


def test_another_encoding_in_an_added_column_does_no_harm(read):
    run = read(f'Cost (€),{HEADER}\n"two\nlines",{LATER}\né,{EARLIER}\n', "cp1252")
    assert (run.json, run.err) == (read(CLEAN).json, "")


def test_two_stray_quotation_marks_do_not_swallow_the_rows_between_them(read):
    opened, closed = LATER.replace("On-Demand", '"On-Demand'), LATER.replace("On-Demand", 'On-Demand"')
    run = read(f"{HEADER}\n{opened}\n{EARLIER}\n{closed}\n{LATER[:30]}")
    assert column(run.json, "cost_usd") == [0.125, 1234.5]
    assert "line 2, has a quotation mark" in run.err


def test_a_wide_encoding_is_told_how_to_be_saved(read):
    assert "save it as CSV UTF-8" in read(CLEAN, "utf-16").err


@pytest.mark.parametrize(
    ("cell", "saved", "message"),
    [
        ("12000000", "1.2E+07", "'1.2E+07' under Cache Read, which has lost digits"),
        ("12000000", "12.5", "'12.5' under Cache Read, which is not a number of tokens"),
        ("12000000", "-5", "'-5' under Cache Read, which is not a number of tokens"),
        ("12000000", "9" * 30, "under Cache Read, which is not a number of tokens"),
        ("12000000", "12,000,000", "has 11 cells where the header has 9"),
        ("1234.5", "#REF!", "'#REF!' under Cost, which is not an amount in dollars"),
        ("1234.5", "€12.50", "under Cost, which is not an amount in dollars"),
        ("2026-08-14T", "2026-02-30T", "under Date, which is not a date"),
        ("2026-08-14T15:50:05.668Z", "50:05.7", "'50:05.7' under Date, which is not a date"),
        ("2026-08-14T15:50:05.668Z", "", "nothing under Date"),
        ("On-Demand", '"On-Demand', "a quotation mark"),
    ],
)
def test_a_bad_cell_is_named_and_costs_only_its_row(read, cell, saved, message):
    run = read(f"Title\n{HEADER}\n\n{LATER.replace(cell, saved)}\n{EARLIER}\n")
    assert column(run.json, "cost_usd") == [0.125]
    assert run.err.count("\n") == 1
    assert "line 4," in run.err
    assert message in run.err


def test_dollars_that_could_be_thousands_are_not_guessed(read):
    run = read(SEMICOLONS.replace("1234.5", "1.234").replace("0.125", "2"))
    assert column(run.json, "cost_usd") == [2]
    assert "'1.234' under Cost, which may have a decimal mark or a thousands separator" in run.err


def test_a_download_that_was_cut_short_loses_only_its_last_row(read):
    run = read(CLEAN[:-15])
    assert column(run.json, "cost_usd") == [1234.5]
    assert "line 3, has 7 cells where the header has 9" in run.err


def test_counts_that_do_not_add_up_are_pointed_out(read):
    assert "line 3, has counts that do not add up to its total" in read(CLEAN.replace("3620", "3621")).err


def test_an_export_with_no_rows_holds_no_requests(read):
    run = read(HEADER + "\n")
    assert (run.code, "fault" in run.err) == (1, False)
    assert "No requests were found" in run.err
