"""What the complaints of one topic keep saying, such as "stopped working".

A topic's name serves its praise too, so it seldom says what is wrong.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from app.codebook.naming.clauses import Clause, ClauseReader, Part
from app.corpora.search.terms import terms_of
from app.text.contacts import COVERED, masked
from app.text.pipeline import TextPipeline

_MOST_PHRASES, _MOST_WORDS = 3, 4
_LEAST_PASSAGES, _LEAST_SHARE = 3, 0.04  # of the topic's passages that were read
_LEAST_OWN = 0.25  # of a phrase's uses in all topics; "please advise" is nobody's
_NEARLY_ALWAYS = 0.7  # "app keeps" gives way to "app keeps crashing"
# What people put in quotation marks is the name of something, even if its words are small ones.
_QUOTED = re.compile(r"""(?<!\w)["“'‘„«](\w+(?: \w+){1,3})[.,!]?["”'’“»](?!\w)""")
_AMOUNT = re.compile(r"\b\d{1,4}[ -]?\w+([ -]old)?")  # or "90 year old mother" would leave its tail

Key = tuple[Hashable, ...]


class Phrase(NamedTuple):
    text: str
    serials: frozenset[int]  # of the passages that have it
    is_denial: bool


def common_phrases(
    pipeline: TextPipeline, samples: Sequence[Mapping[int, str]], names: Sequence[str]
) -> list[list[Phrase]]:
    """For each topic, from its passages by serial. None merely repeats the topic's name."""
    reader = ClauseReader(pipeline)
    uses = [_uses(reader, sample) for sample in samples]
    everywhere = Counter[Key]()
    for own in uses:
        everywhere.update({key: len(written) for key, written in own.items()})
    found = []
    for sample, own, name in zip(samples, uses, names, strict=True):
        named = {part for clause in reader.read(name) for part in _key(clause)}
        least = max(_LEAST_PASSAGES, _LEAST_SHARE * len(sample))
        telling = {
            key: written
            for key, written in own.items()
            if len(written) >= max(least, _LEAST_OWN * everywhere[key]) and set(key) - named
        }
        found.append(_commonest(telling))
    return found


def _uses(reader: ClauseReader, sample: Mapping[int, str]) -> dict[Key, dict[int, str]]:
    """How each passage writes each phrase."""
    uses = defaultdict[Key, dict[int, str]](dict)
    for serial, text in sample.items():
        text = _AMOUNT.sub(".", COVERED.sub(".", text))
        for clause in reader.read(text):
            for run in _runs(clause):
                written = run[0].written + "".join(word.gap + word.written for word in run[1:])
                uses[_key(run)][serial] = written
        for quoted in _QUOTED.findall(text):
            key = tuple(part for clause in reader.read(quoted) for part in _key(clause))
            uses[key][serial] = quoted
    return uses


def _key(run: Clause) -> Key:
    return tuple(Part.NEGATOR if word.part is Part.NEGATOR else word.key for word in run)


def _runs(clause: Clause) -> Iterator[Clause]:
    for start, first in enumerate(clause):
        if first.part not in (Part.CONTENT, Part.NEGATOR) or first.gap in ("-", "/"):
            continue
        for at in range(start + 1, min(start + _MOST_WORDS, len(clause))):
            part, before = clause[at].part, clause[at - 1].part
            if part in (Part.OTHER, Part.QUESTION):
                break
            # Without the "not" before it, "working properly" would say the opposite.
            is_denied = first.part is Part.CONTENT and first.is_denied
            ends = part is Part.CONTENT or (part is Part.PARTICLE and before is Part.CONTENT)
            if ends and not is_denied:
                yield clause[start : at + 1]


def _commonest(uses: dict[Key, dict[int, str]]) -> list[Phrase]:
    """Each adds passages that those before it lack, or else has words of its own."""
    whole = [
        key
        for key in uses
        if not any(
            set(key) < set(other) and len(uses[other]) >= _NEARLY_ALWAYS * len(uses[key])
            for other in uses
        )
    ]
    chosen: dict[Key, Phrase] = {}
    for key in sorted(whole, key=lambda key: -len(uses[key])):
        alike = (chosen[other].serials for other in chosen if set(key) & set(other))
        n_added = len(set(uses[key]).difference(*alike))
        is_said = any(set(other) <= set(key) or set(key) <= set(other) for other in chosen)
        if not (text := _usual_spelling(uses[key].values())):
            continue
        said = text.partition(" ")[2] if key[0] is Part.NEGATOR else text
        is_said |= any(said in phrase.text for phrase in chosen.values())
        if n_added >= _LEAST_PASSAGES and not is_said and masked(text) == text:
            chosen[key] = Phrase(text, frozenset(uses[key]), Part.NEGATOR in key)
    return list(chosen.values())[:_MOST_PHRASES]


def _usual_spelling(spellings: Iterable[str]) -> str:
    """One that recurs by itself, since a reader will search for it. Otherwise it is empty."""
    alike = defaultdict[str, list[str]](list)
    for spelling in spellings:
        alike[terms_of(spelling)].append(spelling)
    if not (common := [some for some in alike.values() if len(some) >= _LEAST_PASSAGES]):
        return ""
    # A bare "not work" lacks its "does", so "doesn't work" comes before it.
    best = max(common, key=lambda some: (not some[0].lower().startswith("not "), len(some)))
    [(text, _)] = Counter(best).most_common(1)
    return text[0].lower() + text[1:] if text[1:].islower() else text
