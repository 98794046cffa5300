import hashlib
import itertools
import shutil
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import constants
from pydantic import ValidationError

from app.core.errors import Problem
from app.core.settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, Settings
from app.encoders.assembly import assemble
from app.encoders.choice import check_allowed, choose
from app.encoders.sources import PINNED, Pinned, open_source, read_languages
from app.encoders.store import list_records, load_encoder
from tests.support.encoders import write_encoder


def chosen(context, asked="auto", language="en", is_mixed=False, words=12, report=lambda _: None):
    id, warnings = choose(context, asked, language, is_mixed, words, report)
    return id and id.name, " ".join(warnings)


def refusal(*arguments, **options):
    with pytest.raises(Problem) as raised:
        chosen(*arguments, **options)
    assert raised.value.field == "embedding"
    return raised.value


@pytest.fixture
def both(allowing, tiny_encoder, tmp_path):
    return allowing(tiny_encoder, write_encoder(tmp_path / "many", languages=["en", "de"], seed=1))


def test_only_allowed_names_pass_and_a_folders_path_is_not_shown():
    settings = Settings(embeddings="owner/name, /srv/private/mine/")
    for asked in (None, "auto", "owner/name", "mine"):
        check_allowed(settings, asked)
    with pytest.raises(Problem) as raised:
        check_allowed(settings, "/etc")
    assert (raised.value.status, raised.value.field) == (422, "embedding")
    assert raised.value.choices == ["auto", "owner/name", "mine"]
    assert "private" not in raised.value.detail


@pytest.mark.parametrize("value", ["mine", "a/b/c", "/", "/x/auto", "/a/mine,/b/mine", "none,a/b"])
def test_a_setting_that_names_no_encoder_clearly_is_refused(value):
    with pytest.raises(ValidationError, match="must"):
        Settings(embeddings=value)


def test_the_defaults_are_english_and_then_multilingual(monkeypatch):
    assert Settings().embeddings == []
    monkeypatch.delenv("SLDA_EMBEDDINGS")
    assert Settings().embeddings == [ENGLISH_ENCODER, MULTILINGUAL_ENCODER] == list(PINNED)


def test_auto_takes_the_first_that_suits(both):
    assert chosen(both, None) == (None, "")
    assert chosen(both, words=400) == ("tiny", "")
    assert chosen(both, language="de") == ("many", "")
    assert chosen(both, is_mixed=True) == ("many", "")


@pytest.mark.parametrize(
    ("corpus", "reason"),
    [({"language": "sw"}, "Swahili"), ({"language": "und"}, "undeter"), ({"words": 3000}, "long")],
)
def test_auto_says_why_it_uses_words_only(both, corpus, reason):
    name, warning = chosen(both, **corpus)
    assert name is None
    assert "words only" in warning
    assert reason in warning
    assert list_records(both.db) == []


def test_auto_with_none_allowed(allowing):
    assert "turned off on this service" in chosen(allowing("none"))[1]


def test_the_english_one_never_reads_another_language(both):
    assert "only English, not German" in refusal(both, "tiny", "de").detail
    assert "mixed" in refusal(both, "tiny", is_mixed=True).detail


def test_a_named_one_is_used_with_a_warning_where_it_may_not_suit(both):
    assert chosen(both, "many", "sw") == ("many", "The encoder many is not known to read Swahili.")
    name, warning = chosen(both, "tiny", words=3000)
    assert (name, "opening" in warning) == ("tiny", True)


def test_one_of_unknown_languages_is_used_only_when_named(allowing, tmp_path):
    context = allowing(write_encoder(tmp_path / "mine", languages=[]))
    name, warning = chosen(context)
    assert (name, "only when named" in warning) == (None, True)
    assert chosen(context, "mine")[0] == "mine"


def test_a_missing_folder_is_passed_over_or_refused(allowing, tiny_encoder, tmp_path):
    context = allowing(tmp_path / "private" / "gone", tiny_encoder)
    name, warning = chosen(context)
    assert (name, "folder is missing" in warning) == ("tiny", True)
    assert "private" not in warning + refusal(context, "gone").detail


def test_a_changed_folder_is_read_again_and_a_removed_one_is_not_needed(allowing, tmp_path):
    context = allowing(tmp_path / "mine")
    ids = []
    for seed in (0, 1, 0):
        write_encoder(tmp_path / "mine", seed=seed)
        ids.append(choose(context, "mine", "en", False, 9, print)[0])
    shutil.rmtree(tmp_path / "mine")
    assert choose(context, "auto", "en", False, 9, print)[0] == ids[2] == ids[0] != ids[1]
    assert load_encoder(allowing(), ids[1]).dimensions == ids[1].dimensions


def test_a_download_shows_progress_and_happens_once(allowing, hub, tiny_encoder, tmp_path, capfd):
    hub.folders["acme/tiny"], shares = tiny_encoder, []
    assert chosen(allowing("acme/tiny"), report=shares.append) == ("acme/tiny", "")
    assert shares[-1] == 1
    assert "%" not in capfd.readouterr().err
    shutil.rmtree(tmp_path / "hub-cache")
    hub.requests.clear()
    for asked in ("auto", "acme/tiny"):
        assert chosen(allowing("acme/tiny"), asked) == ("acme/tiny", "")
    assert hub.requests == []


def test_weights_are_not_downloaded_for_another_language(allowing, hub, tiny_encoder):
    hub.folders["acme/tiny"] = tiny_encoder
    assert chosen(allowing("acme/tiny"), language="de")[0] is None
    assert [path.rpartition("/")[2] for method, path in hub.requests if method == "GET"] == [
        "README.md"
    ]


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["model.safetensors", "tokenizer.json"])
def test_an_altered_download_is_refused_and_fetched_anew(allowing, hub, tiny_encoder, victim):
    hub.folders["acme/tiny"] = tiny_encoder
    hub.alter = lambda path, data: data[:-1] + b"?" if path == victim else data
    context = allowing("acme/tiny")
    assert f"{victim} does not have the expected hash" in refusal(context, "acme/tiny").detail
    assert list_records(context.db) == []
    hub.alter = lambda path, data: data
    assert chosen(context) == ("acme/tiny", "")


@pytest.fixture
def pinned(tiny_encoder, monkeypatch):
    files = {
        path: hashlib.sha256((tiny_encoder / path).read_bytes()).hexdigest()
        for path in ("config.json", "tokenizer.json", "model.safetensors")
    }
    monkeypatch.setitem(PINNED, "acme/tiny", Pinned("c" * 40, ["en"], files))


@pytest.fixture(params=["a default", "another"])
def on_hub(request, hub, tiny_encoder):
    if request.param == "a default":
        request.getfixturevalue("pinned")
    hub.folders["acme/tiny"] = tiny_encoder
    return "acme/tiny"


def test_a_default_is_held_to_its_pinned_hashes(allowing, hub, tiny_encoder, tmp_path, pinned):
    hub.folders["acme/tiny"] = write_encoder(tmp_path / "replaced", seed=1)
    assert "expected hash" in refusal(allowing("acme/tiny"), "acme/tiny").detail
    hub.folders["acme/tiny"] = tiny_encoder
    assert chosen(allowing("acme/tiny")) == ("acme/tiny", "")


@pytest.mark.slow
@pytest.mark.parametrize("status", [429, 502])
def test_a_hub_that_fails_every_other_request_still_gives_the_encoder(
    allowing, hub, on_hub, pauses, status
):
    statuses = {method: itertools.cycle([status, None]) for method in ("HEAD", "GET")}
    hub.status = lambda method, path: next(statuses[method])
    assert chosen(allowing(on_hub)) == (on_hub, "")
    assert pauses


@pytest.mark.slow
@pytest.mark.parametrize(("status", "is_retried"), [(401, False), (429, True), (503, True)])
def test_a_hub_that_goes_on_refusing_is_named(allowing, hub, pauses, status, is_retried):
    hub.status = lambda *_: status
    name, warning = chosen(allowing(ENGLISH_ENCODER, MULTILINGUAL_ENCODER))
    assert (name, f"status {status}" in warning, bool(pauses)) == (None, True, is_retried)
    assert any(MULTILINGUAL_ENCODER in path for _, path in hub.requests) != is_retried


def test_a_proxys_refusal_is_tried_again(allowing, hub, pauses, monkeypatch):
    address = f"127.0.0.1:{hub.server_port}"
    template = f"https://{address}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setenv("https_proxy", f"http://{address}")
    monkeypatch.setenv("no_proxy", "")
    assert "cannot be reached" in chosen(allowing(ENGLISH_ENCODER))[1]
    assert hub.requests == [("CONNECT", address)] * 3


@pytest.mark.slow
@pytest.mark.parametrize("is_told", [True, False])
def test_the_hubs_cache_serves_with_no_network(allowing, on_hub, cut_network, monkeypatch, is_told):
    read_languages(source := open_source(on_hub))
    online = assemble(source, None)
    cut_network()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", is_told)
    context = allowing("acme/never-fetched", on_hub)
    id, [warning] = choose(context, "auto", "en", False, 9, lambda _: None)
    assert id.sha256 == online.sha256()
    assert ("HF_HUB_OFFLINE is set" if is_told else "cannot be reached") in warning


def test_a_damaged_file_in_the_cache_is_fetched_anew(allowing, on_hub, tmp_path):
    assemble(open_source(on_hub), None)
    next((tmp_path / "hub-cache").rglob("snapshots/*/model.safetensors")).write_bytes(b"damaged")
    assert chosen(allowing(on_hub)) == (on_hub, "")


def test_the_hub_is_told_nothing_of_this_machine(allowing, hub, on_hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._headers.detect_agent", lambda: "some-tool")
    chosen(allowing(on_hub))
    assert hub.agents and not any("some-tool" in agent for agent in hub.agents)


def test_with_no_network_nothing_is_retried(allowing, cut_network, pauses):
    cut_network()
    context = allowing(ENGLISH_ENCODER, MULTILINGUAL_ENCODER)
    name, warning = chosen(context)
    assert (name, warning.count("site cannot be reached")) == (None, 1)
    problem = refusal(context, MULTILINGUAL_ENCODER, "zh")
    assert (problem.code, "slda encoders add" in problem.detail) == ("encoder_unavailable", True)
    assert pauses == []


def test_an_unwritable_cache_is_named(allowing, hub, tiny_encoder, tmp_path):
    hub.folders["acme/tiny"] = tiny_encoder
    (tmp_path / "hub-cache").write_text("a file")
    warning = chosen(allowing("acme/tiny"))[1]
    assert "HF_HOME" in warning
    assert str(tmp_path) not in warning


@pytest.mark.slow
def test_without_the_extra_auto_uses_words(allowing, tiny_encoder):
    settings = allowing(tiny_encoder).settings
    program = f"""
import sys
sys.modules.update(dict.fromkeys(["onnx", "onnxruntime", "tokenizers", "huggingface_hub", "yaml"]))
from app.core.context import Context, Settings
from app.encoders.choice import choose
settings = Settings(data_dir={str(settings.data_dir)!r}, embeddings={settings.embeddings!r})
print(choose(Context(settings), "auto", "en", False, 9, print))
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.startswith("(None, ")
    assert ".[embeddings]" in output


def test_the_real_default_is_stored_and_loaded(allowing, english_encoder):
    id, warnings = choose(allowing(english_encoder), "auto", "en", False, 9, lambda _: None)
    assert (id.name, id.dimensions, warnings) == (english_encoder, 384, [])
    # Stored models name this hash, and need these bits on every processor.
    assert id.sha256 == "79796dd2cda092df5f936d7a6708257305462b54f25528ff9938b2e28db7120a"
    [vector] = load_encoder(allowing(), id).encode(["lost my card " * 7])
    np.testing.assert_allclose(vector[:3], [-0.00696083, 0.02940481, 0.01290958], atol=1e-7)
