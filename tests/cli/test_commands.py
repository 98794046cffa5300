"""The client commands, as real processes against a real server."""

import csv
import json
import re
import shutil
import signal
import subprocess
from functools import partial
from pathlib import Path

import openpyxl
import pytest

from tests.support.api import ok
from tests.support.processes import SLDA, environment, free_port, run, server, wait_until
from tests.support.tickets import TICKETS

DOCS = Path(__file__).parents[2] / "docs"
COLOURS = {"FORCE_COLOR": "1", "TERM": "xterm-256color"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with server(tmp_path_factory.mktemp("service")) as process:
        yield process


@pytest.fixture(scope="module")
def slda(service, tmp_path_factory):
    def checked(*arguments, stdin="", exit_code=0, **variables):
        done = run(arguments, environment(url=service.url) | variables, stdin=stdin)
        assert done.returncode == exit_code, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return checked


@pytest.fixture(scope="module")
def trained(slda, tmp_path_factory):
    book = openpyxl.Workbook()
    for row in [("Ticket", "Message"), *((ticket["id"], ticket["text"]) for ticket in TICKETS)]:
        book.active.append(row)
    book.save(path := tmp_path_factory.mktemp("book") / "tickets.xlsx")
    return slda("train", path, "--topics", 3, "--alias", "live", TTY_COMPATIBLE="1", TERM="xterm")


@pytest.mark.quick
def test_train_shows_a_bar_and_prints_the_topic_table(trained):
    assert "uploading" in trained.stderr
    assert "100%" in trained.stderr
    assert "Read 60 documents as xlsx" in trained.stderr
    assert all(word in trained.stdout for word in ("password", "invoice", "parcel", "Model: mod_"))


@pytest.mark.quick
def test_topics_shows_counts_and_quotes(slda, trained):
    header, _, *rows = slda("topics", "live", "--quotes").stdout.splitlines()
    assert header.split() == ["Topic", "Documents", "Share", "Name", "Quotes"]
    assert sum(int(row.split()[1]) for row in rows[::3]) == 60
    assert sum(any(row.endswith(ticket["text"]) for ticket in TICKETS) for row in rows) == 9


@pytest.mark.quick
def test_infer_gives_every_row_a_line_or_one_json_reply(slda, trained, tmp_path):
    (tmp_path / "new.csv").write_text("id,text\na,Reset my password\nb,\n" + "c,refund\n" * 250)
    lines = slda("infer", "live", tmp_path / "new.csv", "--id-column", "id").stdout.splitlines()
    assert (len(lines), lines[1]) == (252, "b\t(empty)")
    reply = json.loads(slda("infer", "live", tmp_path / "new.csv", "--json").stdout)
    assert reply["model_id"] in trained.stdout
    top = reply["results"][0]["topics"][0]
    assert len(reply["results"]) == 252
    assert lines[0].startswith(f"a\t{top['probability']:.0%} {top['name']} [{top['topic']}]")


def test_a_folders_files_are_accounted_for(slda, trained, tmp_path):
    (tmp_path / "survey.csv").write_text("id,Pros,Cons\n7,The refund came,The parcel is late\n")
    (tmp_path / "logo.svg").write_text("<svg/>")
    (tmp_path / "blank.txt").touch()
    done = slda("infer", "live", tmp_path, "--split-answers")
    assert [line.split("\t")[0] for line in done.stdout.splitlines()] == ["7:1", "7:2"]
    assert "Files: 1 read, 1 empty, 1 skipped." in done.stderr
    assert "skipped: 'logo.svg' is a picture" in done.stderr


@pytest.mark.quick
def test_labels_are_coloured_or_bracketed_and_text_stays_text(slda, trained):
    text = "My password [bold] :smile: \x1b]0;title\x07 is rejected"
    piped = slda("labels", "live", "-", stdin=text).stdout
    assert "My [password] [bold] :smile: \ufffd]0;title\ufffd is [rejected]" in piped
    coloured = slda("labels", "live", "-", stdin=text, **COLOURS).stdout
    assert re.search(r"\x1b\[4;\d+mpassword\x1b\[0m", coloured)
    assert "\x1b]" not in coloured


def test_train_takes_a_folder(slda, tmp_path):
    for ticket in TICKETS:
        (tmp_path / ticket["metadata"]["theme"]).mkdir(exist_ok=True)
        (tmp_path / ticket["metadata"]["theme"] / f"{ticket['id']}.txt").write_text(ticket["text"])
    words = ["--keep-phrase", "log in", "--no-stem", "billing"]
    words += ["--synonyms", "parcel=box, big box", "--synonyms", "parcel=package"]
    model = json.loads(slda("train", tmp_path, "--topics", 3, "--json", *words).stdout)
    lists = [model["preprocessing"][name] for name in ("keep_phrases", "no_stem", "synonyms")]
    assert lists == [["log in"], ["billing"], {"parcel": ["box", "big box", "package"]}]
    assert (model["status"], model["n_documents"], len(model["topics"])) == ("succeeded", 60, 3)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["topics", "nothing"], "no model or alias 'nothing'"),
        (["train", "missing.csv", "--topics", 3], "missing.csv: No such file"),
        (["train", DOCS / "examples/tickets.csv", "-k", 3, "--text-column", "x"], "--text-column"),
        (["train", DOCS / "examples/tickets.csv", "-k", 3, "--language", "xx"], "--language"),
        (["train", DOCS / "examples/tickets.csv", "-k", 3, "--alias", "a b"], "cannot be an alias"),
        (["infer", "live", "-", "--encoding", "xx"], "no known encoding"),
    ],
)
def test_an_error_is_one_line_and_leaves_nothing(slda, service, trained, arguments, said):
    before = ok(service.client.get("/v1/corpora"))
    last_line = slda(*arguments, exit_code=1).stderr.splitlines()[-1]
    assert last_line.startswith("slda: ")
    assert said in last_line
    assert ok(service.client.get("/v1/corpora")) == before


def test_a_service_that_is_down_has_its_own_exit_code(slda):
    done = slda("models", "--url", f"http://127.0.0.1:{free_port()}", exit_code=3)
    assert "slda serve" in done.stderr


def test_ctrl_c_cancels_the_training(tmp_path):
    with server(tmp_path, "--no-worker") as idle:
        command = [SLDA, "train", DOCS / "examples/tickets.csv", "-k", "3", "--url", idle.url]
        # A shell starts background jobs with SIGINT ignored, and children inherit that.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        with subprocess.Popen(command, preexec_fn=heed) as training:
            wait_until(lambda: "/v1/jobs/" in idle.log.read_text())
            training.send_signal(signal.SIGINT)
        assert training.returncode == 130
        assert ok(idle.client.get("/v1/jobs"))["items"][0]["status"] == "canceled"


def test_the_first_guides_commands_run(service, tmp_path):
    shutil.copytree(DOCS / "examples", tmp_path / "docs/examples")
    guide = (DOCS / "guides/spreadsheet.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL))
    variables = environment(url=service.url)
    variables["PATH"] = f"{Path(SLDA).parent}:{variables['PATH']}"
    subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], env=variables, cwd=tmp_path, check=True
    )
    with (tmp_path / "tagged.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 60
    assert list(rows[0])[:5] == ["Ticket ID", "Date", "Channel", "Message", "slda_topic"]
    assert {row["slda_name"] for row in rows if "password" in row["Message"]} == {"Signing in"}


def test_append_skips_repeats_and_the_download_has_the_new_rows(slda, tmp_path):
    lines = "".join(f"{ticket['text']}\n" for ticket in TICKETS)
    slda("train", "-", "--topics", 3, "--alias", "growing", stdin=lines)
    append = partial(slda, "append", "growing", "-", stdin=lines + "Refund my invoice\n")
    refusal = append("--on-repeated-row", "error", exit_code=1).stderr
    assert "60 rows are already here" in refusal
    assert "--on-repeated-row" in refusal
    assert "add 1, skip 60" in append("--dry-run").stdout
    added = append()
    assert "before: 60. Now, all tagged: 61" in added.stdout
    assert "60 old and 1 new" in slda(*added.stderr.split()[-2:]).stderr  # the command it suggests

    slda("download", "growing", tmp_path / "rows.csv", "--delimiter", "semicolon")
    saved = (tmp_path / "rows.csv").read_text("utf-8-sig").splitlines()
    *_, last = csv.DictReader(saved, delimiter=";")
    assert (last["slda_status"], last["slda_probability"][:2]) == ("ok", "0,")


def test_train_reads_a_codebook_and_several_columns_of_labels(slda, tmp_path):
    (codes := tmp_path / "codes.csv").write_text("Code;Label\n7;Sign-in\n9;Money\n8;Parcels\n")
    numbers = {"login": 7, "delivery": 8, "billing": 9}
    with (path := tmp_path / "coded.csv").open("w", newline="") as file:
        rows = ([t["text"], numbers[t["metadata"]["theme"]], ""] for t in TICKETS[::3])
        csv.writer(file).writerows([["Message", "A", "B"], *rows, ["Refund the parcel", 9, 8]])
    columns = "--label-column", "A", "--label-column", "B"
    model = json.loads(slda("train", path, "--codebook", codes, *columns, "--json").stdout)
    assert [topic["name"] for topic in model["topics"]] == ["Sign-in", "Money", "Parcels"]
    assert (model["label_column"], model["tags_per_row"]) == (["A", "B"], "several")


def test_train_learns_a_column_of_labels_and_says_how_well(slda, tmp_path):
    with (path := tmp_path / "coded.csv").open("w", newline="") as file:
        rows = ([t["text"], "" if n % 4 else t["metadata"]["theme"]] for n, t in enumerate(TICKETS))
        csv.writer(file).writerows([["Message", "Code"], *rows, ["My card was charged", "login"]])
    printed = slda("train", path, "--label-column", "code").stdout
    assert re.search(r"gets that label \d\d% of the time \(16 checked\)", printed)
    assert re.search(r"login +0\.\d\d +\d\d% of 6 +\d+% +billing", printed)
