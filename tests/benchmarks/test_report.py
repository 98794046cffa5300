import json
import shutil

import pytest

from benchmarks import speed
from benchmarks.__main__ import main
from benchmarks.cache import ROOT
from benchmarks.report import everywhere, write_json, write_section


def test_a_section_is_replaced_and_the_prose_kept(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("Before.\n<!-- speed -->\nold\n<!-- /speed -->\nAfter.\n")
    write_section(page, "speed", "new")
    assert page.read_text() == "Before.\n<!-- speed -->\nnew\n<!-- /speed -->\nAfter.\n"
    write_section(page, "large_k", "more")
    assert page.read_text().endswith("## Large k\n\n<!-- large_k -->\nmore\n<!-- /large_k -->\n")


def test_stored_figures_are_valid_json(tmp_path):
    write_json(tmp_path / "a.json", {"nmi": float("nan"), "third": 1 / 3})
    assert json.loads((tmp_path / "a.json").read_text()) == {"nmi": None, "third": 0.333333}


def test_one_entry_misses_a_target_for_all():
    target = everywhere("speed", "fast", "1 to 3", {"ap": True, "bbc": False})
    assert not target.met
    assert target.measured == "1 to 3; missed on 1 of 2 (bbc)"


@pytest.mark.parametrize(("seconds", "met"), [((1, 2), True), ((0.1, 6), False), ((3, 3), False)])
def test_training_time_needs_both_the_mean_and_the_worst(seconds, met):
    row = {"threads": 2, "tomotopy": 20, "raised": 9, "overtaken": 500}
    row |= {"tuned": {"seconds": 4}, "matched": None}
    figures = {str(entry): row | {"ours": ours} for entry, ours in enumerate(seconds)}
    assert [target.met for target in speed.report(figures).targets] == [met, False, True]


@pytest.mark.slow
def test_a_part_runs_on_any_folder_and_keeps_other_entries_on_request(folder, tmp_path):
    shutil.copy(folder / "tickets.jsonl", folder / "again.jsonl")
    common = ["threads", "--corpora", str(folder), "--output", str(tmp_path), "--entry"]
    page = tmp_path / "benchmarks.md"
    main([*common, "tickets:3"])
    main([*common, "again:4", "--keep"])
    assert "| tickets, K=3 |" in page.read_text()
    assert "| again, K=4 |" in page.read_text()
    assert "2 are at least 1.6 times as fast as 1" in page.read_text()
    main([*common, "again:4"])
    assert "tickets" not in page.read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["sped"], "no part is named sped"), (["--entry", "x:3"], "has no x")]
)
def test_a_mistaken_command_names_the_cause(folder, capsys, arguments, cause):
    with pytest.raises(SystemExit):
        main(["--corpora", str(folder), *arguments])
    assert cause in capsys.readouterr().err


def test_the_docs_show_the_stored_figures(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.curves.draw", lambda figures, folder: None)  # needs matplotlib
    docs = shutil.copytree(ROOT / "docs", tmp_path / "docs")
    readme = tmp_path / "README.md"
    readme.write_text("<!-- tags --><!-- /tags -->")
    main(["--report-only", "--output", str(docs)])
    assert "slda, no labels" in readme.read_text()
    assert readme.read_text() in (ROOT / "README.md").read_text()
    for page in docs.glob("*.md"):
        assert page.read_text() == (ROOT / "docs" / page.name).read_text(), page.name
