"""A workbook that LibreOffice saved goes in, and LibreOffice opens what comes back."""

import shutil
import subprocess
from datetime import datetime, time, timedelta

import openpyxl
import pytest

from tests.support.api import ok
from tests.support.exploring import download, tagged_rows
from tests.support.tickets import TICKETS

# A column's cells, which take turns, and its number format.
COLUMNS = {
    "amount": ([12, -0.25, 1234.5, 1.5e-07, "n/a"], "General"),
    "price": ([1.5, 20], "0.00"),
    "discount": ([0.07, 0.125], "0.0%"),
    "paid": ([True, False], "General"),
    "date": ([datetime(2024, 3, 31)], "dd/mm/yyyy"),
    "closed": ([datetime(2024, 4, 1, 8, 30, 5)], "yyyy-mm-dd hh:mm:ss"),
    "call": ([time(8, 30)], "hh:mm"),
    "wait": ([timedelta(hours=36)], "[h]:mm:ss"),
    "postcode": (["01234", "12345"], "@"),
    "account": (["12345678901234567890", "42"], "@"),
    "version": (["1.10", "123", "TRUE", "2024-03-31"], "@"),
    "note": (["=1+1", "-2+3", "@me", "é 😀", "two\nlines"], "@"),
}
# Semicolons, double quotes, UTF-8, from line 1, with numbers as German settings read them.
GERMAN_CSV = "--infilter=CSV:59,34,76,1,,1031"


@pytest.fixture(scope="module")
def resave(tmp_path_factory):
    """Has LibreOffice open a file and save it as xlsx. Each call starts it, which takes seconds."""
    if shutil.which("soffice") is None:
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("office")
    office = ["soffice", "--headless", f"-env:UserInstallation={(folder / 'profile').as_uri()}"]

    def run(file, *options):
        command = [*office, *options, "--convert-to", "xlsx", "--outdir", folder, file]
        subprocess.run(command, check=True, capture_output=True, timeout=200)
        return folder / f"{file.stem}.xlsx"

    return run


@pytest.fixture(scope="module")
def saved(resave, tmp_path_factory):
    book = openpyxl.Workbook()
    book.active.append(["id", "text", *COLUMNS])
    for n, ticket in enumerate(TICKETS):
        book.active.append([1000 + n, ticket["text"]])
        for column, (values, pattern) in enumerate(COLUMNS.values(), 3):
            cell = book.active.cell(n + 2, column, values[n % len(values)])
            cell.number_format = pattern
            if pattern == "@":
                cell.data_type = "s"
    book.save(file := tmp_path_factory.mktemp("made") / "tickets.xlsx")
    return resave(file)


@pytest.fixture(scope="module")
def path(sqlite_api, saved):
    corpus = ok(sqlite_api.post("/v1/corpora", files={"file": (saved.name, saved.read_bytes())}))
    return f"/v1/models/{sqlite_api.train(corpus['id'], 3)}"


def columns_of(file):
    """Each cell with its type, since True equals 1. A formula shows as its result."""
    sheet = openpyxl.load_workbook(file, data_only=True).worksheets[0]
    return {name.value: [(c.data_type, c.value) for c in cells] for name, *cells in sheet.columns}


def probabilities(api, path):
    return [("n", row["slda_probability"]) for row in tagged_rows(api, path)]


@pytest.mark.slow
def test_a_workbook_opens_as_it_went_in(sqlite_api, path, saved, resave, tmp_path):
    export = download(sqlite_api, f"{path}/assignments", format="xlsx")
    (tmp_path / "export.xlsx").write_bytes(export.content)
    before, after = columns_of(saved), columns_of(resave(tmp_path / "export.xlsx"))
    assert {kind for cells in before.values() for kind, _ in cells} == {"s", "n", "b", "d"}
    assert {name: after[name] for name in before} == before
    assert after["slda_probability"] == probabilities(sqlite_api, path)


def test_a_semicolon_csv_has_numbers_where_decimals_take_a_comma(
    sqlite_api, path, resave, tmp_path
):
    export = download(sqlite_api, f"{path}/assignments", delimiter="semicolon")
    (tmp_path / "german.csv").write_bytes(export.content)
    opened = columns_of(resave(tmp_path / "german.csv", GERMAN_CSV))
    assert opened["slda_probability"] == probabilities(sqlite_api, path)
    assert opened["amount"][:3] == [("n", 12), ("n", -0.25), ("n", 1234.5)]
    notes = ["'=1+1", "'-2+3", "'@me", "é 😀", "two\nlines"]
    assert opened["note"][:5] == [("s", note) for note in notes]
