"""`keep_phrases`, `synonyms` and `no_stem`."""

import pytest
from pydantic import ValidationError

from app.core.errors import Problem
from app.text.options import MAX_ENTRIES, Preprocessing
from app.text.pipeline import TextPipeline
from tests.text.support import counted, invented, kinds, known, learn
from tests.text.test_stored import load

SAYINGS = [
    "the cost of living rose",
    "my credit card payment failed",
    "my credit card expired",
    "a refund request is open",
    "the reimbursement request was lost",
    "I want my money back",
    "housing benefit, housing, credit",
    "the House, it sat",
    "an officer, at the office",
    "IT support is slow",
]
SHORT = [f"{SAYINGS[n % 10]}. {text}" for n, text in enumerate(invented(200, 5))]
LONG = [f"{short} {text}" for short, text in zip(SHORT, invented(200, 70, seed=1), strict=True)]
LISTS = {
    "keep_phrases": ["Cost Of LIVING", "card payment", "it support"],
    "synonyms": {"Refund": ["reimbursement", "money back", "repayment"]},
    "no_stem": ["HOUSING", "officer"],
}


def learned(texts=SHORT, **options):
    return learn(texts, language="en", strip_boilerplate=False, **options)


@pytest.mark.parametrize("texts", [SHORT, LONG], ids=["short", "long"])
@pytest.mark.parametrize("history", ["afresh", "added", "inherited"])
def test_the_lists_are_obeyed(texts, history):
    base = {"added": {}, "inherited": LISTS}.get(history)
    base = None if base is None else learned(texts, **base).pipeline
    result = learned(texts, base=base, **({} if history == "inherited" else LISTS))
    pipeline = TextPipeline.from_json(result.pipeline.to_json())
    for text, words in {
        "Costs of\nLiving": ["cost of living"],
        "credit card payments": ["credit", "card payment"],  # though "credit card" is learned
        "IT SUPPORT, IT support, it support": ["IT support"] * 3,
        "refunds, Reimbursed, MONEY BACK, repayments": ["refund"] * 4,
        "housing, housings, houses": ["housing", "housing", "House"],
        "officer, officers, offices": ["officer", "officer", "office"],
    }.items():
        found = counted(pipeline, text)
        assert found[-len(words) :] == words and "credit card" not in found, text
    assert pipeline.word_ids("Money back") == [pipeline.words.index("refund")]
    assert pipeline.word_ids("reimbursement") == pipeline.word_ids("refund")
    assert [(t.text, t.start, t.end) for t in pipeline.tokens("é money  back")][1:] == [
        ("money  back", 2, 13)
    ]
    used = {pipeline.words[word] for word in result.counts.indices}
    assert not any("reimburse" in word or "money" in word for word in used)
    assert not used & {pipeline.words[word] for word in pipeline.stored.retired_words()}
    assert pipeline.settings.model_dump(include=set(LISTS)) == LISTS
    absent = "These entries of `synonyms` do not occur in the training documents: 'repayment'."
    assert result.warnings == ([] if history == "inherited" else [absent])


def test_a_synonym_is_its_word_in_phrases_and_negations():
    texts = [*SHORT, *["no refund yet", "not refunded"] * 2]
    pipeline = learned(texts, synonyms={"refund": ["reimbursement"]}).pipeline
    assert counted(pipeline, "reimbursing request") == ["refund request", "refund", "request"]
    assert counted(pipeline, "not reimbursed") == counted(pipeline, "no refund") != ["refund"]


def test_a_word_that_never_occurs_names_its_spellings_and_takes_their_place():
    base = learned().pipeline
    pipeline = learned(base=base, synonyms={"civil servant": ["office"]}).pipeline
    assert pipeline.word_ids("civil servants") == base.word_ids("office")
    assert counted(pipeline, "offices") == ["civil servant"]


def test_entries_survive_limits_and_stop_lists():
    texts = [*SHORT, "to be or not, a used car, zloty"]
    lists = {"keep_phrases": ["to be or not"], "no_stem": ["used"], "synonyms": {"PLN": ["zloty"]}}
    pipeline = learned(texts, max_vocabulary=3, **lists).pipeline
    assert counted(pipeline, texts[-1]) == ["to be or not", "used", "PLN"]


def test_a_word_that_is_not_stemmed_can_be_left_out_alone_or_be_unknown():
    pipeline = learned(no_stem=["housing", "housed"], extra_stop_words=["housing"]).pipeline
    assert [kind for _, kind in kinds(pipeline, "housing, housed, house")] == [
        "stop",
        "unknown",
        "known",
    ]


@pytest.mark.parametrize("texts", [SHORT, LONG], ids=["short", "long"])
def test_a_phrase_may_hold_a_number(texts):
    said = "Windows 10, 2-factor login, iOS 17.2, 3D Secure, win 10, windows, 10 officers"
    texts = [*texts, *[said] * 3]
    lists = {"keep_phrases": ["2 factor", "ios 17.2", "3d secure"]}
    lists["synonyms"] = {"Windows 10": ["win 10"]}
    base = learned(texts, **lists).pipeline
    for result in learned(texts, **lists), learned(texts, base=base):
        pipeline = TextPipeline.from_json(result.pipeline.to_json())
        assert not result.warnings
        assert known(pipeline, "WINDOWS 10 or win 10: 2 factors, 3d secure, iOS 17.2.") == [
            *("Windows 10", "Windows 10", "2 factor", "3D Secure", "iOS 17.2")
        ]
        outside = "windows 11, windows, 10 officers"
        assert [kind for _, kind in kinds(pipeline, outside)][1::2] == ["ignored"] * 2
        assert (pipeline.count(texts).bags.to_matrix(len(pipeline.words)) != result.counts).nnz == 0
    # A model from before numbers could be kept lists the phrase, and reads as it did.
    settings = (plain := learned(texts).pipeline.stored).settings.model_copy(update=lists)
    old = TextPipeline(plain.model_copy(update={"settings": settings}))
    assert kinds(old, "windows 10") == [("windows", "known"), ("10", "ignored")]


@pytest.mark.parametrize("texts", [SHORT, LONG], ids=["short", "long"])
def test_a_retraining_drops_inherited_entries(texts):
    base = learned(texts, **LISTS).pipeline
    dropped = ["cost of living", "Money back", "housing"]
    result = learned(texts, base=base, drop_inherited=dropped)
    pipeline = TextPipeline.from_json(result.pipeline.to_json())
    assert pipeline.settings.model_dump(include=set(LISTS)) == {
        "keep_phrases": ["card payment", "it support"],
        "synonyms": {"Refund": ["reimbursement", "repayment"]},
        "no_stem": ["officer"],
    }
    assert "living" in counted(pipeline, "living") and "refund" not in counted(
        pipeline, "money back"
    )
    assert pipeline.word_ids("housing") == base.word_ids("house")
    assert pipeline.word_ids("reimbursement") == base.word_ids("refund")
    unused = set(range(len(pipeline.words))) - set(result.counts.indices)
    assert {*base.word_ids("housing")} <= unused
    assert unused & {*base.word_ids("housing, housing benefit, cost of living")} <= set(
        pipeline.stored.retired_words()
    )
    assert not learned(texts, base=pipeline, drop_inherited=["refund"]).pipeline.stored.synonyms
    with pytest.raises(Problem, match="'housing' is not inherited"):
        learned(texts, base=pipeline, drop_inherited=["housing"])


def test_ready_made_tokens_and_version_1():
    tokens = learn([["colour", "color", "red"]], synonyms={"color": ["colour"]})
    assert (tokens.pipeline.words, tokens.counts.toarray().tolist()) == (["color", "red"], [[2, 1]])
    old = learn(["my credit card, plastic"], base=load(), synonyms={"credit card": ["plastic"]})
    assert [token.words for token in old.pipeline.tokens("Plastics, credit card")] == [(1,), (1,)]


def test_a_retraining_adds_to_the_lists_and_overrules_them():
    base = learned(**LISTS, extra_stop_words=["slow"]).pipeline
    synonyms = {"payout": ["refund"], "cash": ["money back"], "sluggish": ["slow"]}
    result = learned(base=base, synonyms=synonyms, no_stem=["living"])
    assert result.pipeline.settings.no_stem == ["HOUSING", "officer", "living"]
    text = "reimbursement, money back, slow"
    assert counted(result.pipeline, text) == ["payout", "cash", "sluggish"]
    assert "overrule the base model's for 'slow', 'money back'" in result.warnings[0]
    stopped = learned(base=base, extra_stop_words=["refund", "card payment"]).pipeline
    assert counted(stopped, "refund, reimbursement") == ["reimbursement"]


@pytest.mark.parametrize(
    ("lists", "said"),
    [
        ({"keep_phrases": ["10", "cost, living"]}, "only numbers: '10', 'cost, l"),
        ({"keep_phrases": ["living cost"]}, "`keep_phrases` do not occur"),
        ({"no_stem": ["housed"]}, "`no_stem` do not occur"),
        ({"synonyms": {"rose": ["officer"], "sat": ["office"]}}, "another form: 'office'"),
        ({"synonyms": {"rose": ["office"]}, "extra_stop_words": ["offices"]}, "left out"),
    ],
)
def test_an_entry_without_effect_is_reported(lists, said):
    (warning,) = learned(**lists).warnings
    assert said in warning


@pytest.mark.parametrize(
    ("lists", "said"),
    [
        ({"synonyms": {"a": ["Bill"], "b": ["bill "]}}, "spelling of both 'a' and 'b'"),
        ({"synonyms": {"fee": ["charge"], "Charge": ["fee"]}}, "spellings of its own"),
        ({"synonyms": {" ": ["fee"]}}, "a blank"),
        ({"keep_phrases": ["top up"], "extra_stop_words": ["Top  up"]}, "in both"),
        ({"synonyms": {"fee": ["charge"]}, "extra_stop_words": ["charge"]}, "in both"),
        ({"no_stem": ["a"] * (MAX_ENTRIES + 1)}, "at most 5000"),
        ({"synonyms": {"a": ["b"] * MAX_ENTRIES, "c": ["d"]}}, "at most 5,000"),
    ],
)
def test_contradictions_and_excess_are_refused(lists, said):
    with pytest.raises(ValidationError, match=said):
        Preprocessing(**lists)
