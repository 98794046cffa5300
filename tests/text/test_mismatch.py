import pytest

from app.text.mismatch import language_warnings
from tests.text.support import GERMAN, TEXTS, invented, learn


@pytest.mark.parametrize(
    ("trained", "asked", "warning"),
    [
        (TEXTS, GERMAN, "100% of the texts are in German, but the model's language is English"),
        (TEXTS, GERMAN + TEXTS[:5], "50% of the texts are in German"),
        (GERMAN, TEXTS, "in English, but the model's language is German"),
        (TEXTS, ["我的包裹还没有到", "包裹送错地址了"], "in Chinese"),
    ],
)
def test_another_language_is_named(trained, asked, warning):
    (found,) = language_warnings(learn(trained).pipeline, asked)
    assert warning in found


@pytest.mark.parametrize(
    ("trained", "asked"),
    [
        (TEXTS, ["Whisk the eggs with sugar and bake the sponge for an hour."]),
        (TEXTS, TEXTS + GERMAN),
        (TEXTS + GERMAN, GERMAN),
        (GERMAN, invented(5)),
        (TEXTS, ["", "404", ["refund"]]),
    ],
)
def test_no_warning_without_cause(trained, asked):
    assert language_warnings(learn(trained).pipeline, asked) == []
