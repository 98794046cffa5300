import pytest

from app.analysis.quotes import passages, quote

SENTENCE = "Dr. Who says that the parcel never came to the door."
CHINESE = "我的包裹一直没有送到家里而且客服电话也一直打不通请尽快帮我处理这个问题。"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" Two\nlines.  Short ", ["Two lines. Short"]),
        (f"{SENTENCE} " * 5, [SENTENCE] * 5),
        ("Dear team,\n" + f"{SENTENCE} " * 5, [SENTENCE] * 5),
        (CHINESE * 7, [CHINESE] * 7),
        ("parcel " * 60, [" ".join(["parcel"] * 28) + "…"]),
        ("包" * 300, ["包" * 200 + "…"]),
    ],
)
def test_what_can_be_quoted(text, expected):
    assert [quote(text, span) for span in passages(text)] == expected
