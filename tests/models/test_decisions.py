"""Decisions about one text combine in the order in which they were made."""

import numpy as np

from app.models.edits import Edits
from app.models.tags import MIXED, NEGATIVE, POSITIVE

TEXTS = np.array([2**63 + 1, 7, 5], np.uint64)
FIRST, SECOND = TEXTS[:1], TEXTS[1:2]


def table(edits, emptied=()):
    edits.validate(np.isin(range(4), emptied))
    return ["".join("?+-"[each] for each in row) for row in edits.verdicts(TEXTS, 4)]


def test_a_tag_leaves_the_others_and_an_assignment_does_not():
    edits = Edits().assigning(FIRST, 0).deciding(TEXTS[:2], 2, tone=NEGATIVE)
    assert table(edits) == ["+-+-", "??+?", "????"]
    assert table(edits.deciding(FIRST, 0, is_present=False)) == ["--+-", "??+?", "????"]
    edits = edits.assigning(FIRST, 2)
    assert table(edits)[0] == "--+-"
    assert edits.tones.tolist() == [NEGATIVE] * 2
    assert table(edits.assigning(TEXTS, -1)) == ["????"] * 3


def test_a_coded_row_lacks_the_other_codes_even_if_it_has_none():
    edits = Edits().coding(TEXTS[:2], np.array([[1, 0, 0], [0, 0, 0]], np.bool_), [0, 1, 2])
    assert table(edits) == ["+--?", "---?", "????"]
    assert len(edits.digests) == 2
    assert table(edits.deciding(SECOND, 0))[1] == "+--?"
    dissolved = edits.following(np.arange(4, dtype=np.int32), np.arange(4) == 0)
    assert table(dissolved, [0]) == ["?--?", "?--?", "????"]


def test_a_text_has_a_merged_topic_if_it_had_either():
    edits = Edits().deciding(FIRST, 0, tone=POSITIVE).deciding(TEXTS[:2], 1, tone=NEGATIVE)
    edits = edits.deciding(TEXTS[1:], 0, is_present=False)
    merged = edits.following(np.array([0, 0, 2, 3], np.int32), np.arange(4) == 1)
    assert table(merged, [1]) == ["+???", "+???", "-???"]
    assert merged.about(TEXTS[:2])[1].tones.tolist() == [MIXED, NEGATIVE]
