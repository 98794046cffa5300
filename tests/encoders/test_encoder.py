import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.encoders import encoder as module
from app.encoders.assembly import assemble
from app.encoders.conversion import fastest_encoder
from app.encoders.encoder import Encoder
from app.encoders.sources import open_source
from tests.support.encoders import WORDS, hub_bundle

ODD = ["", " ", "\0", "a\0b", "\ud800", "lost \udfff card", "😀", "卡丢了", "x" * 9000, "[SEP]"]


@pytest.fixture(scope="module")
def tiny(tiny_encoder):
    return Encoder(assemble(open_source(str(tiny_encoder)), None))


@pytest.fixture(scope="module")
def english(english_encoder):
    return Encoder(hub_bundle(english_encoder))


@pytest.fixture(scope="module")
def int8(english_encoder):
    return fastest_encoder(hub_bundle(english_encoder))


def texts_of(lengths):
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(WORDS, length)) for length in lengths]


@pytest.mark.parametrize(
    ("which", "lengths"),
    [
        ("tiny", [*range(140)] * 3 + [5] * 300),
        ("english", [*range(18)] * 2 + [3] * 110 + [31, 31, 64, 64, 125, 126, 127, 300]),
        ("int8", [*range(18)] * 2 + [3] * 30 + [31, 31, 62, 62, 127]),
    ],
    ids=["tiny", "english", "int8"],
)
def test_a_vector_has_the_same_bits_in_any_batch_and_on_any_threads(request, which, lengths):
    encoder = request.getfixturevalue(which)
    texts = texts_of(lengths) + ODD
    alone = np.concatenate([encoder.encode([text]) for text in texts])
    assert alone.dtype == np.float32
    assert alone.shape == (len(texts), encoder.dimensions)
    np.testing.assert_allclose(np.linalg.norm(alone, axis=1), 1, atol=1e-6)
    rng = np.random.default_rng(1)
    for n_threads, share in [(1, 1), (2, 3), (5, 2)]:
        rows = rng.permutation(len(texts))[::share]
        batch = encoder.encode([texts[row] for row in rows], n_threads)
        assert batch.tobytes() == alone[rows].tobytes()


@given(st.lists(st.text(st.characters(exclude_categories=[])), min_size=1, max_size=6))
def test_any_strings_get_their_own_vectors(tiny, texts):
    together = tiny.encode(texts)
    assert np.isfinite(together).all()
    assert together[-1].tobytes() == tiny.encode(texts[-1:]).tobytes()


def test_callers_share_an_encoder(tiny):
    texts = texts_of(range(60))
    with ThreadPoolExecutor(6) as callers:
        results = callers.map(lambda n: tiny.encode(texts, n % 3 + 1).tobytes(), range(18))
    assert set(results) == {tiny.encode(texts).tobytes()}


def test_repeats_and_windows_keep_their_rows_and_progress_reaches_one(tiny, monkeypatch):
    texts = texts_of([1, 2, 7] * 9) * 2
    expected, shares = tiny.encode(texts), []
    monkeypatch.setattr(module, "_WINDOW_TEXTS", 10)
    assert np.array_equal(tiny.encode(texts, 2, shares.append), expected)
    assert len(shares) > 6
    assert shares == sorted(set(shares))
    assert shares[-1] == 1
    assert tiny.encode([], 2, shares.append).shape == (0, tiny.dimensions)


def test_only_128_tokens_are_read(tiny):
    full, past, short = tiny.encode(["my " * 126, "my " * 126 + "card", "my " * 125 + "card"])
    assert np.array_equal(full, past)
    assert not np.array_equal(full, short)


def test_a_huge_text_costs_what_its_opening_does(tiny):
    huge = "my card was lost " * 300_000
    tracemalloc.start()
    vector = tiny.encode([huge])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(huge) / 20
    assert np.array_equal(vector, tiny.encode([huge[:1000]]))


def test_a_written_marker_is_text(tiny):
    assert np.array_equal(*tiny.encode(["my [SEP] card", "my [ sep ] card"]))


def test_an_encoder_keeps_no_threads_and_sends_no_telemetry(tiny_encoder, tiny):
    bundle = assemble(open_source(str(tiny_encoder)), None)
    before = {thread.id for thread in psutil.Process().threads()}
    encoder = Encoder(bundle)
    encoder.encode(texts_of(range(50)))
    assert {thread.id for thread in psutil.Process().threads()} <= before
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_the_int8_copy_agrees_with_the_published_encoder(english, int8):
    texts = texts_of([1, 14, 15, 40, 126]) + ODD
    cosines = np.vecdot(english.encode(texts), int8.encode(texts))
    assert 0.99 < cosines.mean() < 0.9999
    assert cosines.min() > 0.98


def test_the_english_encoder_finds_meaning_without_shared_words(english):
    asked, same, other = english.encode(
        ["I was charged twice", "A duplicate payment", "The app keeps crashing"]
    )
    assert asked @ same > asked @ other + 0.1
