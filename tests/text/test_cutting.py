"""Texts to the passages that can each earn a tag."""

from functools import cache

import pytest

from app.text.learn.learning import learn_pipeline
from app.text.options import Preprocessing
from app.text.passages import cut

NOTICE = "This message is confidential, and is meant only for the person that it names."


@cache
def pipeline(language="en"):
    options = Preprocessing(language=language, min_df=1, extra_stop_words=[NOTICE])
    return learn_pipeline(lambda: ["room bed", "staff pool"], options).pipeline


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "The room was small,| the bed hard.| Staff were kind |but slow |and the pool shut."),
        ("en", "great location.| could be cleaner...|staff ok|"),
        ("en", "Dr. Lee charged 3.50 or 1,200 at 10:30 for e.g. a U.S. visa.| Never again!"),
        ("en", "Well, we had nothing but trouble, really."),
        ("en", "taxes,| war,|abortion"),
        ("en", "Bad wifi.|No towels;| noisy"),
        ("en", "Fish &amp; chips from www.fish.com/a,b?c were good"),
        ("de", "Das Essen war z.B. kalt |aber der Wein war gut |und die Bedienung nett."),
        ("zh", "房间很干净，|早餐不好吃|但是位置方便。|服务很好！"),
        ("hi", "कमरा साफ था।| खाना ठंडा था"),
    ],
)
def test_it_cuts_at_the_bars(language, marked):
    text = marked.replace("|", "")
    found = cut(pipeline(language), [text])
    assert found.contents == [piece.strip() for piece in marked.split("|") if piece]
    assert [text[a:b] for a, b in zip(found.starts, found.ends, strict=True)] == found.contents


def test_a_line_ends_a_passage_unless_it_was_wrapped():
    wrapped = "We asked three times at the front desk for somebody to come\nand mend the shower"
    found = cut(pipeline(), [f"- cheap\n- near the beach\n{wrapped}"])
    assert found.contents == ["cheap", "near the beach", wrapped.replace("\n", " ")]


def test_what_is_ignored_in_the_whole_text_is_in_no_passage():
    text = (
        f"The <b>bed</b> was hard<br>The pool was shut. {NOTICE}\n\n"
        "Best regards,\nAnn Lee\n\nSent from my iPhone"
    )
    found = cut(pipeline(), [text])
    assert found.contents == ["The bed was hard", "The pool was shut."]
    assert text[found.starts[1] : found.ends[1]] == "The pool was shut."


def test_every_row_has_a_passage_and_tokens_stay_whole():
    found = cut(pipeline(), ["", "?!", [], ["hard", "bed,big", "room", ".", "cold", "pool"]])
    assert found.rows.tolist() == [0, 1, 2, 3, 3, 3]
    assert found.contents[3:] == [["hard", "bed,big"], ["room", "."], ["cold", "pool"]]
    assert (found.starts[-1], found.ends[-1]) == (20, 29)


@pytest.mark.parametrize("unit", ["word ", "One more line. ", "字", "a,", ". a"])
@pytest.mark.parametrize("n_units", [150, 1500, 100_000])
def test_any_text_is_read_whole_in_a_bounded_number_of_passages(unit, n_units):
    text = unit * n_units
    pieces = cut(pipeline(), [text]).contents
    assert 1 < len(pieces) <= 1500
    assert sum(map(str.isalpha, "".join(pieces))) == sum(map(str.isalpha, text))


def test_a_long_text_is_cut_alike_every_time():
    plain = "The room was small, and the staff kind. " * 250
    texts = [plain, "A pool.", f"<style>{'Hidden words stand here. ' * 60}</style>{plain}"]
    first, again = cut(pipeline(), texts), cut(pipeline(), texts)
    assert [list(column) for column in first] == [list(column) for column in again]
    assert not any("Hidden" in piece for piece in again.contents)
