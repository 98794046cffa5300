"""What the search for alike texts, and a sentence encoder, read of a text."""

import pytest

from app.text.learn.learning import learn_pipeline
from app.text.options import Preprocessing
from app.text.prose import prose
from app.text.wording import count_wording
from tests.support.tickets import TICKETS

FOOTER = "This message is confidential and meant only for the person named above it."


@pytest.fixture(scope="module")
def pipeline():
    texts = [f"{ticket['text']}\n\n{FOOTER}" for ticket in TICKETS]
    return learn_pipeline(lambda: texts, Preprocessing()).pipeline


def test_wording_is_the_shared_words_and_pairs_with_stop_words_and_without_boilerplate(pipeline):
    texts = [f"How long is it? {FOOTER}", f"how LONG, why {FOOTER}", "long how", "zqbax"]
    shared = (count_wording(pipeline, texts) > 0).astype(int)
    assert (shared @ shared.T).toarray()[0].tolist() == [3, 3, 2, 0]


def test_texts_that_share_nothing_have_no_wording(pipeline):
    assert count_wording(pipeline, ["parcel", "", ["ready", "made"]]).shape == (3, 0)


@pytest.mark.parametrize(
    ("content", "read"),
    [
        (f"Why was I charged 12.50?\n\n{FOOTER}", "Why was I charged 12.50?"),
        ("<p>It is <b>not</b> here</p> https://example.org/a", "It is not here"),
        (["credit card", "fee"], "credit card fee"),
    ],
)
def test_an_encoder_reads_the_prose(pipeline, content, read):
    assert prose(pipeline, content) == read
