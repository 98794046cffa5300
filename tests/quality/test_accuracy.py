"""Floors under the tags of short texts, through the service. Never lower one.

Each sits at least three standard deviations of a seed below the mean of several seeds.
"""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from app.text.language.stop_words import ENGLISH
from tests.support.api import ok, serve
from tests.support.exploring import tagged_rows


@pytest.fixture(scope="module")
def bank_tags(corpus_rows, english_encoder, tmp_path_factory):
    """Trains on the bank's questions, which are encoded once, and gives the tagged rows."""
    documents = [  # They have forty of each label in turn, of which three are shown.
        {"text": row["text"], "metadata": {"label": row["label"] if n % 40 % 13 == 6 else None}}
        for n, row in enumerate(corpus_rows("banking77-test"))
    ]
    url = f"sqlite:///{tmp_path_factory.mktemp('bank')}/slda.db"
    with serve(url, embeddings=[english_encoder]) as api:
        corpus = api.upload(documents)
        yield lambda n_topics, **fields: tagged_rows(
            api, f"/v1/models/{api.train(corpus, n_topics, **fields)}"
        )


@pytest.mark.parametrize(
    ("n_topics", "embedding", "floor", "surer_floor"),
    [(77, None, 0.53, 0.64), (77, "auto", 0.695, 0.83), (None, "auto", 0.685, 0.82)],
)
def test_bank_questions_land_with_their_labels(
    n_topics, embedding, floor, surer_floor, corpus_rows, bank_tags
):
    rows = corpus_rows("banking77-test")
    labels = np.unique([row["label"] for row in rows], return_inverse=True)[1]
    tagged = bank_tags(n_topics, embedding=embedding)
    topics = np.array([-1 if row["slda_topic"] is None else row["slda_topic"] for row in tagged])
    table, label_of = np.zeros((topics.max() + 2, 77)), np.full(topics.max() + 2, -1)
    np.add.at(table, (topics, labels), 1)
    matched, their_labels = linear_sum_assignment(table[:-1], maximize=True)
    label_of[matched] = their_labels
    is_right = label_of[topics] == labels
    surer = np.argsort([-(row["slda_probability"] or 0) for row in tagged])[: len(rows) // 2]
    assert is_right.mean() >= floor
    assert is_right[surer].mean() >= surer_floor
    assert is_right[[bool(row["slda_unsure"]) for row in tagged]].mean() < 0.5


@pytest.mark.parametrize("name", ["bbc", "banking77-test"])
def test_without_a_list_the_spike_takes_the_stop_words(name, sqlite_api, corpus_rows):
    corpus = sqlite_api.upload([row["text"] for row in corpus_rows(name)])
    model = sqlite_api.train(corpus, 20, preprocessing={"stop_words": False})
    topics = ok(sqlite_api.get(f"/v1/models/{model}/topics?top_n=10"))["items"]
    words = [entry["word"].lower() for topic in topics for entry in topic["words"]]
    assert np.mean([word in ENGLISH for word in words]) < 0.12
    assert not {"the", "of", "and", "said", "was", "it"} & set(words)


def test_three_examples_a_label_teach_the_bank_questions(corpus_rows, bank_tags):
    tagged = bank_tags(None, embedding="auto", label_column="label")
    pairs = zip(tagged, corpus_rows("banking77-test"), strict=True)
    is_right = [tag["slda_name"] == row["label"] for tag, row in pairs if not tag["label"]]
    assert len(is_right) == 37 * 77 and np.mean(is_right) >= 0.77
