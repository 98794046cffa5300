"""The tone of passages and tags."""

import numpy as np
import pytest
from sqlalchemy import select

from app.core.storage.blobs import BlobChunk
from app.encoders.assembly import try_out
from app.models.store import serve
from app.models.tags import MIXED, NEGATIVE, NEUTRAL, NO_TONE, POSITIVE
from app.models.tone import tag_tones
from app.training.tone.learning import learn, read_phrases
from tests.support.encoders import hub_bundle
from tests.support.tickets import TICKETS


def blank(texts):
    return np.zeros((len(texts), 2), np.float32)


@pytest.fixture(scope="module")
def tone():
    """Its vectors say nothing, so the cues decide."""
    return learn(read_phrases("en", blank), [], blank([]))


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("The bed was comfortable", 1),
        ("It wasn’t very comfortable", -1),
        ("No problems at all", 1),
        ("No, it was DISAPPOINTING", -1),
        ("It could be better", -1),
        ("Best regards", 0),
        ("", 0),
        ("Landed 😡", -1),
    ],
)
def test_cues_heed_negations_pairs_and_beginnings(tone, text, sign):
    assert np.sign(tone.cues.clues([text]).lean) == sign


def test_a_long_texts_tone_is_not_that_of_its_opening(tone):
    opening = "We had heard that it was wonderful, and the lobby is lovely. " + "We went up. " * 40
    texts = [opening, opening + "Dirty room, rude staff, awful food, noisy, overpriced. " * 2]
    assert tone.of_passages(np.arange(2), texts, blank(texts)).tolist() == [POSITIVE, NEGATIVE]


def test_praise_and_blame_in_one_passage_are_mixed(tone):
    texts = ["great food but terrible service"]
    assert tone.of_passages(np.arange(1), texts, blank(texts)) == MIXED


def test_only_the_passages_of_its_own_row_sway_a_passage(tone):
    texts = ["awful, rude and dirty", "there was a hair in it", "awful, rude and dirty"]
    assert tone.of_passages(np.array([0, 0, 0]), texts, blank(texts))[1] == NEGATIVE
    assert tone.of_passages(np.array([0, 1, 2]), texts, blank(texts))[1] == NEUTRAL


def test_a_tag_has_its_spans_tone():
    spans = [[POSITIVE, NEUTRAL], [NEGATIVE, POSITIVE], [NEUTRAL], [MIXED, NEGATIVE], [NO_TONE]]
    tags = np.repeat(np.arange(len(spans)), list(map(len, spans)))
    found = tag_tones(np.concatenate(spans).astype(np.uint8), tags, len(spans))
    assert found.tolist() == [POSITIVE, MIXED, NEUTRAL, MIXED, NO_TONE]


def test_the_corpus_teaches_its_own_wording():
    """No phrase has the second dimension, which goes with complaints here."""
    texts = ["rude and dirty", "clean and friendly"] * 200
    vectors = np.array([[0, 1], [0, -1]] * 200, np.float32)
    phrases = read_phrases("en", blank)
    phrases.vectors[:, 0] = phrases.leans
    taught = learn(phrases, texts, vectors)
    found = taught.of_passages(np.arange(2), ["a hair", "a mint"], vectors[:2])
    assert found.tolist() == [NEGATIVE, POSITIVE]


def test_tone_does_not_cross_a_but(tone):
    texts = ["awful, rude and dirty", "but there was a mint on it"]
    assert tone.of_passages(np.array([0, 0]), texts, blank(texts))[1] == NEUTRAL


def test_the_phrases_are_encoded_once_and_words_alone_have_no_tone(start_api, tiny_encoder):
    api = start_api(embeddings=[str(tiny_encoder)])
    corpus = api.upload(TICKETS)

    def written_at():
        with api.context.db.read() as session:
            query = select(BlobChunk.written_at).where(BlobChunk.name.startswith("phrases"))
            return session.scalars(query).all()

    first = api.train(corpus, 3, embedding="auto", effort=0.1)
    once = written_at()
    second = api.train(corpus, 3, embedding="auto", effort=0.1)
    assert len(once) == 1
    assert written_at() == once
    tones = [serve(api.context, model).trained.facts.tone for model in (first, second)]
    assert tones[0] == tones[1] is not None
    words_only = serve(api.context, api.train(corpus, 3, embedding=None, effort=0.1))
    assert set(words_only.analyzer.analyze(["An awful refund"]).tags.sentiments) == {NO_TONE}


@pytest.mark.slow
def test_the_real_encoder_tells_complaints_from_questions_in_any_batch(english_encoder):
    encode = try_out(hub_bundle(english_encoder)).encode
    expected = {
        "How do I top up?": NEUTRAL,
        "Is there a good way to sort these": NEUTRAL,
        "I ordered it on Friday": NEUTRAL,
        "Nothing.": NEUTRAL,
        "My card still hasn't arrived": NEGATIVE,
        "The screen went black after a week": NEGATIVE,
        "it keeps dropping the Wi-Fi": NEGATIVE,
        "A complete waste of money": NEGATIVE,
        "The parcel was here the very next day, brilliant": POSITIVE,
    }
    texts = list(expected)
    vectors = encode(texts)
    tone = learn(read_phrases("en", encode), texts, vectors)
    together = tone.of_passages(np.arange(len(texts)), texts, vectors).tolist()
    alone = [tone.of_passages(np.arange(1), [text], encode([text])).item() for text in texts]
    assert together == alone == list(expected.values())
