from hypothesis import given
from hypothesis import strategies as st

from app.core.documents import Document
from app.readers.documents.passages import split


def passages(text, n_words, **fields):
    document = Document("a", text, cells={"id": "a", "body": text}, **fields)
    return list(split(document, n_words, ["body"]))


@given(st.text("ab .\n包😀", max_size=200), st.integers(1, 12))
def test_passages_slice_their_source_and_lose_no_word(text, n_words):
    found = passages(text, n_words)
    for passage in found:
        origin = passage.metadata
        assert text[origin["source_start"] : origin["source_end"]] == passage.text
        assert passage.cells["body"] == passage.text
    assert "".join("".join(each.text.split()) for each in found) == "".join(text.split())


def test_cuts_fall_between_sentences_near_the_size():
    sentence = "The parcel came late and the box was torn."
    found = passages(" ".join([sentence] * 30), 50, date="2024-03-31")
    assert [passage.id for passage in found] == [f"a#{n}" for n in range(1, 6)]
    assert {passage.text for passage in found} == {" ".join([sentence] * 6)}
    assert {passage.date for passage in found} == {"2024-03-31"}


def test_a_short_document_keeps_its_id():
    assert [passage.id for passage in passages("one two three", 50)] == ["a"]


def test_text_without_spaces_is_cut_too():
    assert len(passages("我的包裹还没有到。" * 100, 40)) == 10


def test_tokens_are_cut_by_count():
    document = Document("a", tokens=list("abcdef"), cells={"tokens": list("abcdef")})
    assert [each.tokens for each in split(document, 3, ["text"])] == [list("abc"), list("def")]
