"""`slda report`, `compare` and `impact`, as real processes."""

import json

import openpyxl
import pytest

from tests.analysis.support import survey
from tests.support.processes import Process, environment, run, server, wait_until
from tests.support.tickets import THEMES


@pytest.fixture
def folder(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Date", "Comment", "Region", "Rating"])
    for row in survey(300):
        rating = f"{row['metadata']['rating']} - so so"
        book.active.append([row["date"], row["text"], row["metadata"]["region"], rating])
    (tmp_path / "work").mkdir()
    (tmp_path / "scratch").mkdir()
    book.save(tmp_path / "work" / "survey.xlsx")
    return tmp_path / "work"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def slda(folder, *arguments, exit_code=0, **settings):
    scratch = folder.parent / "scratch"
    done = run(arguments, environment(**settings) | {"TMPDIR": str(scratch)}, folder)
    assert done.returncode == exit_code and "Traceback" not in done.stderr, done.stderr
    assert not list(scratch.iterdir())
    return done


@pytest.mark.quick
def test_a_file_becomes_a_report_and_nothing_else_is_left_or_replaced(folder):
    (folder / "survey-report.html").write_text("Monday's")
    done = slda(folder, "report", "survey.xlsx", database_url=f"sqlite:///{folder}/service.db")
    assert "Read 300 documents" in done.stderr and "Saved survey-report-2.html" in done.stderr
    assert "goes with a lower Rating" in done.stdout
    assert names(folder) == [
        "survey-report-2.html",
        "survey-report.html",
        "survey.xlsx",
    ]
    assert (folder / "survey-report.html").read_text() == "Monday's"
    assert "<h2>Where it differs</h2>" in (folder / "survey-report-2.html").read_text()


def test_a_workbook_with_reading_options(folder):
    slda(folder, "report", "survey.xlsx", "--xlsx", "-k", 3, "--date-column", "none")
    book = openpyxl.load_workbook(folder / "survey-report.xlsx")
    assert book.sheetnames == [
        *("Summary", "Topics", "Mentions by Region", "Average Rating", "Method", "Rows")
    ]
    assert book["Rows"].max_row == 301


def test_a_report_takes_a_codebook_coded_rows_and_filters(folder):
    rows = [(THEMES[name][n], name.title() * (n < 5)) for name in THEMES for n in range(20)]
    lines = [f'"{text}",{code},{"ab"[n % 2]}' for n, (text, code) in enumerate(rows)]
    (folder / "coded.csv").write_text("\n".join(["text,code,side", *lines]))
    (folder / "codes.csv").write_text("name,theme\nBilling,Money\nLogin,Use\nDelivery,Use")
    arguments = "--codebook", "codes.csv", "--label-column", "code", "--where", "side:a"
    done = slda(folder, "report", "coded.csv", *arguments)
    assert "The largest themes are “Use” (67%) and “Money” (33%)." in done.stdout
    html = (folder / "coded-report.html").read_text()
    assert "30 texts · 3 topics · only where side is" in html and "<bdi>Billing</bdi>" in html


@pytest.mark.parametrize(
    ("arguments", "exit_code", "cause"),
    [
        (["survey.xlsx", "-o", "./survey.xlsx", "--force"], 2, "the file to be read"),
        (["survey.xlsx", "-o", "report.pdf"], 2, ".html or .xlsx"),
        (["missing.csv"], 2, "there is no missing.csv"),
        (["survey.xlsx", "--score", "Ratnig"], 1, "'Region', 'Rating'. (See --score.)"),
        (["survey.xlsx", "--where", "Regoin:North"], 1, "there is no column 'Regoin'"),
        (["survey.xlsx", "--text-column", "Nope"], 1, "--text-column"),
    ],
)
def test_a_mistake_is_named_before_any_training(folder, arguments, exit_code, cause):
    done = slda(folder, "report", *arguments, exit_code=exit_code)
    assert cause in " ".join(done.stderr.replace("│", "").split()) and "Finding" not in done.stderr
    assert names(folder) == ["survey.xlsx"]


def test_a_kill_leaves_no_text_behind(folder, monkeypatch):
    scratch = folder.parent / "scratch"
    monkeypatch.setenv("TMPDIR", str(scratch))
    with Process(folder, "report", "survey.xlsx") as process:
        wait_until(lambda: "Read 300" in process.log.read_text())
        assert list(scratch.glob("*/slda.db"))
        process.kill()
        wait_until(lambda: not list(scratch.iterdir()))


def test_a_services_model_and_batch(folder, tmp_path):
    with server(tmp_path) as service:

        def command(*arguments):
            return slda(folder, *arguments, url=service.url).stdout

        model = json.loads(command("train", "survey.xlsx", "-k", 3, "--json"))
        path, body = f"/v1/models/{model['id']}/batches", {"corpus_id": model["corpus_id"]}
        batch = service.client.post(path, json=body).json()["id"]
        command("report", "--model", model["id"], "-o", "model.html")
        assert "goes with a lower" in (folder / "model.html").read_text()
        command("report", "--batch", batch, "--xlsx")
        assert "Topics" in openpyxl.load_workbook(folder / f"{batch}-report.xlsx").sheetnames
        ranked = command("priorities", batch, "--better", "higher").splitlines()
        assert ranked[0] == "Worse score, in 300 rows: 1" and "Mean Rating: " in ranked[2]
        heading, _, _, first, *_ = command("compare", batch, "region").splitlines()
        assert "against South" in heading and " North " in first
        items = json.loads(command("impact", model["id"], "rating", "--json"))["items"]
        lowest = min(items, key=lambda item: item["effect"])
        assert f"{lowest['effect']:+.2f} (" in command("impact", batch, "rating").splitlines()[3]
