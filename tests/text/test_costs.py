"""A request costs in proportion to its size, or is refused at once."""

import pytest

from app.core.caller import Abandoned, Caller, current_caller
from tests.support.api import ok, problem
from tests.support.memory import traced
from tests.text.support import learn

SENTENCE = "我的包裹还没有送到，请尽快退款。"


@pytest.fixture(scope="module")
def pipeline():
    pipeline = learn([SENTENCE], language="zh").pipeline
    pipeline.count([SENTENCE])
    return pipeline


def test_a_text_without_spaces_keeps_no_object_for_each_word(pipeline):
    text = SENTENCE * 6_000
    counted, peak = traced(lambda: pipeline.count([text]))
    assert counted.n_known == 6_000 * pipeline.count([SENTENCE]).n_known
    assert peak < 80 * len(text)


def test_splitting_stops_when_the_caller_hangs_up(pipeline):
    token = current_caller.set(Caller(None, has_hung_up=True))
    try:
        with pytest.raises(Abandoned):
            pipeline.count([SENTENCE * 1_000])
    finally:
        current_caller.reset(token)


def test_a_preview_refuses_huge_lists(sqlite_api):
    def preview(n_phrases):
        lists = {"extra_stop_words": [f"late parcel{n}" for n in range(n_phrases)]}
        body = {"documents": ["Refund the late parcel7"], "preprocessing": lists}
        return sqlite_api.post("/v1/preview", json=body)

    assert ok(preview(100))["results"][0]["tokens"] == ["Refund"]
    assert "a preview takes up to" in problem(preview(100_000), 422)["detail"]
