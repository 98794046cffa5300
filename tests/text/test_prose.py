from app.text.prose import prose, prose_of_all
from tests.text.support import TEXTS, learn, signed

ODD = ["", "...", "n/a", "see  www.example.org now", "<b>late</b> box", "Order 66\n> quoted", ["a"]]
ODD += ["12 345", "@ada, (it's 3rd)\u2003at a@b.org,x.com/y!", "*" * 60, "a" * 90 + " b", "_1 ½ ok"]


def test_many_texts_read_as_each_does_alone():
    texts = signed(TEXTS * 3)
    pipeline = learn([f"{text} {number}" for number, text in enumerate(texts)] + texts)[0]
    alone = [prose(pipeline, content) for content in [*texts, *ODD]]
    assert prose_of_all(pipeline, [*texts, *ODD]) == alone
    assert alone[0] == texts[0]
    assert alone[1] == TEXTS[1] != texts[1]
