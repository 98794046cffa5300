"""The graph's kernels, each against the plain arithmetic that it stands for."""

import numpy as np
import pytest
from scipy import sparse

from slda_engine.discover.graph import Evidence
from slda_engine.discover.layout import layout
from slda_engine.discover.neighbours import nearest
from slda_engine.discover.scorer import Scorer
from slda_engine.geometry import orthonormal
from slda_engine.lda.inference.prior import SLAB_ODDS
from slda_engine.products import Rows
from slda_engine.progress import no_tick
from slda_engine.threads import Pool


def random_rows(n_rows, n_columns, seed=0):
    """The first columns are common, the last are rare, and the first row is empty."""
    random = np.random.default_rng(seed)
    cells = random.random((n_rows, n_columns), "f")
    cells *= random.random(cells.shape) < 1 / np.arange(1, n_columns + 1)
    cells[0] = 0
    return sparse.csr_array(cells)


@pytest.mark.parametrize("width", [0, 1, 8, 9, 32, 43])
def test_a_product_is_scipys_at_any_width(width):
    rows, dense = random_rows(50, 30), np.random.default_rng(0).normal(size=(30, width))
    np.testing.assert_allclose(Rows.of(rows) @ dense, rows @ dense, atol=1e-5)
    with pytest.raises(ValueError, match="30 columns cannot multiply 29 rows"):
        Rows.of(rows) @ dense[1:]


@pytest.mark.parametrize("n_dimensions", [0, 5])
def test_neighbours_are_exact(n_dimensions):
    words = random_rows(301, 60)
    vectors = np.random.default_rng(1).standard_normal((301, n_dimensions), "f")
    products = (words @ words.T).toarray() + vectors @ vectors.T
    np.fill_diagonal(products, 0)
    with Pool(2) as pool:
        found, likeness = nearest(words, vectors, 7, pool, no_tick)
    np.testing.assert_allclose(likeness, -np.sort(-products)[:, :7], atol=1e-5)
    is_alike = likeness > 0
    theirs = np.take_along_axis(products, found, axis=1)
    np.testing.assert_allclose(theirs[is_alike], likeness[is_alike], atol=1e-5)


def test_among_equal_texts_no_few_are_everyones_neighbours():
    words = sparse.csr_array(np.ones((400, 1), "f"))
    found, _ = nearest(words, np.zeros((400, 0), "f"), 5, Pool(1), no_tick)
    assert np.bincount(found.ravel()).max() < 20


@pytest.mark.parametrize("n_topics", [3, 11])
def test_a_documents_words_are_scored_by_the_other_documents(n_topics):
    counts = 3 * random_rows(40, 25)
    beliefs = np.random.default_rng(2).dirichlet([0.2] * n_topics, 40).astype("f")
    evidence, cells = Evidence.of(counts, None), counts.toarray().astype(float)
    in_topics, frequencies = cells.T @ beliefs, cells.sum(axis=0) + 1e-3
    others = (in_topics - cells[:, :, None] * beliefs[:, None]).clip(0)
    lifts = others / (in_topics.sum(axis=0) + 1) * (frequencies.sum() / frequencies)[:, None]
    gains = np.einsum("dw,dwk->dk", cells, np.log1p(SLAB_ODDS * lifts))
    expected = 1.5 * gains / np.sqrt(cells.sum(axis=1, keepdims=True).clip(1))
    scores = Scorer(evidence, beliefs).scores(evidence, beliefs)
    np.testing.assert_allclose(scores, expected, atol=1e-3)


def test_a_layout_parts_groups_that_touch():
    groups, random = np.arange(150) % 3, np.random.default_rng(0)
    links = Rows.of(sparse.csr_array((groups[:, None] == groups) / 50))
    start = (np.eye(3)[groups] + 0.6 * random.normal(size=(150, 3))).astype("f")

    def agreement(points):
        distances = np.linalg.norm(points[:, None] - points, axis=2)
        return (groups[distances.argsort()[:, 1]] == groups).mean()

    assert agreement(start) < 0.8 and agreement(layout(links, start, random)) > 0.95


def test_a_basis_has_zeros_for_columns_that_add_nothing():
    columns = np.random.default_rng(0).integers(9, size=(30, 3)).astype("f")[:, [0, 1, 2, 0]]
    basis = orthonormal(columns)
    np.testing.assert_allclose(basis.T @ basis, np.diag([0, 1, 1, 1]), atol=1e-5)
    np.testing.assert_allclose(basis @ (basis.T @ columns), columns, atol=1e-4)
