"""Edits through the client and the commands."""

import json

import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.models.edits import ROW_OPS
from slda_client import Client, SldaError
from tests.support.tickets import TICKETS

OPS = ["merge", "split", "add_word", "remove_word", *ROW_OPS, "add_topic", "dissolve"]


@pytest.fixture
def first(sqlite_api):
    return sqlite_api.train(sqlite_api.upload(TICKETS), 3)


@pytest.fixture
def slda(sqlite_api):
    def run(*arguments, exit_code=0):
        done = CliRunner().invoke(cli, [*map(str, arguments), "--url", sqlite_api.url])
        assert done.exit_code == exit_code, done.output
        return done.stderr if exit_code else done.stdout.strip()

    return run


def test_the_client_makes_every_edit_and_goes_back(sqlite_api, first):
    with Client(sqlite_api.url) as client:
        models = client.models
        model = models.split(models.merge(first, range(2)).id, 0)
        model = models.remove_word(models.add_word(model.id, "tax", 2).id, "week")
        model = models.assign(model.id, 2, iter(["login-0"]))
        model = models.untag(models.tag(model.id, 0, ["login-0"]).id, 2, ["login-0"])
        model = models.set_sentiment(model.id, 0, ["login-0"], "negative")
        added = models.add_topic(model.id, "Couriers", words=["courier", "driver"])
        model = client.wait(models.dissolve(added.id, 4))
        assert [step.op for step in models.history(model.id).items] == OPS
        assert models.undo(model.id).id == added.id
        assert [found.id for found in models.list(model.corpus_id, superseded=False)] == [added.id]
        assert len(list(models.versions(first))) == 1 + len(OPS)
        with pytest.raises(SldaError, match="nothing to undo"):
            models.undo(first)
        with pytest.raises(TypeError, match="not one string"):
            models.assign(first, 0, "login-0")
        models.delete_lineage(model.id)
        assert not list(models.list(model.corpus_id))


def test_the_commands_make_every_edit_and_go_back(slda, first):
    slda("alias", "draft", first)
    made = [
        slda("edit", op, "draft", *arguments, "--alias", "draft")
        for op, *arguments in [
            ("merge", 0, 1),
            ("split", 0),
            ("add-word", "tax", 2),
            ("remove-word", "week"),
            ("assign", 2, "login-0", "login-1"),
            ("tag", 0, "login-0"),
            ("untag", 2, "login-0"),
            ("set-sentiment", 0, "negative", "login-0"),
            ("add-topic", "Couriers", "--word", "courier", "--id", "delivery-1"),
            ("dissolve", 4),
        ]
    ]
    assert [step["op"] for step in json.loads(slda("history", "draft", "--json"))["items"]] == OPS
    assert slda("history", "draft").endswith(f"{made[-1]}\tDissolved “Couriers”.")
    assert "Couriers" not in slda("topics", "draft")
    assert slda("undo", "draft") == slda("alias", "draft") == made[-2]
    assert made[-2] in slda("models")
    assert made[-3] not in slda("models")
    assert slda("alias", "draft", "--roll-back") == slda("restore", made[-1]) == made[-1]
    assert "topic 1 was merged into topic 0" in slda("edit", "split", "draft", 1, exit_code=1)


@pytest.mark.slow
def test_the_commands_say_what_to_do_about_a_colleagues_edit_and_keep_it(slda, first):
    mine = slda("edit", "assign", first, 0, "login-0", "--alias", "live")
    theirs = slda("edit", "merge", mine, 1, 2, "--name", "Theirs")
    refusal = " ".join(slda("edit", "dissolve", "live", 0, exit_code=1).split())
    assert f"current version is {theirs}" in refusal and "restore it first" in refusal
    undone = slda("undo", "live")
    assert [step["op"] for step in json.loads(slda("history", undone, "--json"))["items"]] == [
        "merge",
        "undo",
    ]
    assert "Theirs" in slda("topics", undone)
    assert slda("alias", "live") == mine
