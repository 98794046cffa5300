import numpy as np
import pytest

from benchmarks import accuracy, whole_job
from benchmarks.context import Context
from benchmarks.filler import stop_share
from benchmarks.growth import make_tickets
from benchmarks.labelled import labelled_corpora, score
from benchmarks.server import write_rows
from benchmarks.service import WORDS_ONLY, Service

LABELS = np.array([0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize(
    ("topics", "n_right"),
    [
        ([1, 1, 1, 0, 0, 0], 6),
        ([0, 0, 1, 2, 2, 2], 5),  # a label gets one topic
        ([0, 0, 0, 0, 0, 0], 3),  # and a topic one label
        ([0, 0, 0, -1, -1, -1], 3),
        ([-1, -1, -1, -1, -1, -1], 0),
    ],
)
def test_topics_are_matched_one_to_one_and_no_topic_is_wrong(topics, n_right):
    assert score(LABELS, {"topics": np.array(topics)})["accuracy"] == n_right / 6


def test_the_surer_half_is_chosen_by_probability():
    tags = {"topics": np.array([0, 0, 1, 1, 1, 0]), "probabilities": np.array([9, 2, 8, 7, 3, 1])}
    assert score(LABELS, tags)["surer_half"] == 2 / 3


@pytest.mark.slow
def test_the_service_tags_each_row_in_its_place(folder, rows):
    write_rows(folder / "tickets.jsonl", [*rows, {"text": "?", "label": rows[0]["label"]}])
    [corpus] = labelled_corpora(Context(folder, ()))
    with Service() as service:
        tags = service.tags(corpus, WORDS_ONLY, 0)
    assert np.flatnonzero(tags["topics"] == -1).tolist() == [corpus.texts.index("?")]
    assert score(corpus.labels, tags)["accuracy"] > 0.9


def test_a_named_corpus_without_labels_is_refused(folder):
    write_rows(folder / "plain.jsonl", [{"text": "No label"}])
    with pytest.raises(ValueError, match='plain needs a "label"'):
        labelled_corpora(Context(folder, (), named=("plain",)))


def test_targets_take_the_mean_of_the_seeds():
    def runs(*values):
        return [{"accuracy": v, "nmi": 0, "surer_half": 1, "probability": 1} for v in values]

    systems = dict.fromkeys(accuracy.PEERS, runs(0.97))
    systems |= dict(zip(accuracy.OURS, [runs(0.96, 0.92), runs(0.94, 0.98)], strict=True))
    targets = accuracy.report({"bbc": {"labels": 5, "runs": systems}}).targets
    assert [(target.measured, target.met) for target in targets] == [
        ("94.0%", False),
        ("96.0%", True),
        ("-1.0 points", False),
    ]


def test_one_slow_corpus_misses_the_target_for_the_whole_job():
    entry = {"documents": 1, "theirs": 10, "their_encoding": 5}
    [target] = whole_job.report({"a": entry | {"ours": 2}, "b": entry | {"ours": 3}}).targets
    assert (target.measured, target.met) == ("0.20 to 0.30; missed on 1 of 2 (b)", False)


def test_tickets_are_distinct_even_if_the_texts_are_too_few(rows):
    texts = [row["text"] for row in rows]
    assert len(set(make_tickets(texts, 500))) == 500
    with pytest.raises(ValueError, match="too few"):
        make_tickets(texts[:3], 500)


def test_a_phrase_is_filler_only_if_all_its_words_are():
    assert stop_share(["The", "of the", "the parcel", "refund"]) == 0.5
