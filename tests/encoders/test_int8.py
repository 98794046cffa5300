"""The 8-bit copy of an encoder: its arithmetic, and which models get it."""

import json

import numba
import numpy as np
import pytest

from app.core.errors import Problem
from app.encoders.assembly import assemble
from app.encoders.choice import choose
from app.encoders.conversion import fastest_encoder, int8_copies
from app.encoders.encoder import Encoder
from app.encoders.identity import EncoderId
from app.encoders.int8 import product
from app.encoders.int8.kernels import round_block
from app.encoders.int8.product import BLOCK, COLUMNS, ROWS, multiply_tile
from app.encoders.int8.weights import round_matrix
from app.encoders.offline import fetch_encoder
from app.encoders.sources import open_source
from app.encoders.store import ensure_stored, keep, list_records, load_encoder
from tests.support.encoders import write_encoder

TEXTS = ["my card was charged twice", "", "late parcel " * 80]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("int8") / "wide", width=128)


@pytest.fixture(scope="module")
def published(folder):
    return assemble(open_source(str(folder)), None)


def id_of(bundle, name="wide"):
    return EncoderId(name=name, sha256=bundle.sha256(), dimensions=128)


def chosen(context):
    return choose(context, "auto", "en", False, 9, lambda _: None)[0]


def extremes(n_rows):
    """Rows that reach each limit, with both signs. The same serve as inputs and as weights."""
    rows = np.random.default_rng(0).normal(size=(n_rows, 2 * BLOCK)).astype(np.float32)
    rows[0], rows[1], rows[2, 2:] = 1, -1, 0
    rows[2, :2] = 1
    return rows


@pytest.mark.parametrize("n_skipped", [0, len(product._BEST_FIRST)], ids=["best", "portable"])
def test_products_are_exact_at_the_limits(monkeypatch, n_skipped):
    monkeypatch.setattr(product, "_BEST_FIRST", product._BEST_FIRST[n_skipped:])
    rounding = numba.njit(round_block)
    tile = numba.njit(lambda arrays: multiply_tile(arrays, (0,) * 7, 2 * BLOCK, COLUMNS))
    source, inputs = extremes(ROWS), np.empty((ROWS, 2 * BLOCK), np.int8)
    steps = np.array([rounding(source, at, inputs) for at in range(0, source.size, BLOCK)])
    whole = np.rint(source.reshape(-1, BLOCK) / steps[:, None]).reshape(ROWS, -1)
    weights, totals, _ = round_matrix(extremes(COLUMNS))
    ones, results = np.ones(COLUMNS, np.float32), np.empty((ROWS, COLUMNS), np.float32)
    tile((inputs, ones, weights, totals, ones, ones * 0, results))
    expected = whole @ weights.swapaxes(1, 2).reshape(COLUMNS, -1).T
    assert np.array_equal(results, expected)
    assert expected.max() > 0.9 * 4 * 2**15 and expected.min() < -0.9 * 4 * 2**15


def test_a_new_model_gets_the_copy_and_an_old_one_keeps_the_original(allowing, published):
    context = allowing("acme/wide")  # There is no such repository, so the copy needs no hub.
    old = keep(context.db, id_of(published, "acme/wide"), ["en"], published).id
    new = chosen(context)
    assert (new.name, chosen(allowing("acme/wide"))) == (old.name, new)
    before, after = (load_encoder(allowing(), id).encode(TEXTS) for id in (old, new))
    assert np.array_equal(before, Encoder(published).encode(TEXTS))
    assert not np.array_equal(before, after)
    assert np.vecdot(before, after).min() > 0.999


def test_a_model_file_finds_whichever_it_names(allowing, folder, published):
    context = allowing(folder)
    new = chosen(context)
    assert (chosen(context), len(list_records(context.db))) == (new, 2)
    for id in (new, id_of(published)):
        offline = fetch_encoder(id, folder, []).encode(TEXTS)
        assert np.array_equal(offline, load_encoder(allowing(), id).encode(TEXTS))


@pytest.mark.parametrize("is_stored", [True, False])
def test_an_import_makes_the_copy(allowing, folder, published, is_stored):
    id = id_of(int8_copies(published, published.sha256())[0])
    with pytest.raises(Problem, match="not on this service"):
        ensure_stored(allowing(), id)
    if is_stored:
        keep(allowing().db, id_of(published), ["en"], published)
    ensure_stored(allowing() if is_stored else allowing(folder), id)
    vectors = load_encoder(allowing(), id).encode(TEXTS)
    assert np.array_equal(vectors, fastest_encoder(published).encode(TEXTS))


def test_a_network_that_the_copy_does_not_match_stays_as_published(allowing, tmp_path, monkeypatch):
    folder = write_encoder(tmp_path / "wide", width=128)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 1}))
    original = id_of(assemble(open_source(str(folder)), None))
    assert chosen(allowing(folder)) == original
    monkeypatch.delattr("app.encoders.conversion.convert")  # It is not tried again.
    assert chosen(allowing(folder)) == original
