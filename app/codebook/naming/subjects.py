"""Ranks what a topic could be called: its phrases, its nouns, stock headings, and pairs of them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from babel import Locale, UnknownLocaleError
from babel.lists import format_list
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.codebook.naming.clauses import Clause, ClauseReader
from app.codebook.naming.headings import Heading, headings, shares_saying
from app.codebook.naming.nouns import SAY_NOTHING, Nouns
from app.codebook.naming.ranking import MIN_DOCUMENTS, Ranked
from app.core.documents import Content
from app.text.language.cues import cues_of
from app.text.language.stop_words import ENGLISH
from app.text.pipeline import TextPipeline
from slda_engine.service import unit

Floats = NDArray[np.float64]
Encode = Callable[[Sequence[str]], NDArray[np.float32]]

# The numbers below were set by reading the names of reviews, survey answers, tickets and news.
_NOUNS, _HEADINGS, _PAIRED = 10, 12, 12  # that are weighed for each topic
_WORDS_COMPARED = 10
_SUMS_UP = 0.25  # A phrase whose words are in this share of the texts needs no rival.
_OUTRIGHT = 10  # more than any score
_COMMON = 0.5  # how much of what all topics share is taken from each one's centre
_WORDS_WEIGHT = 0.35  # of the cosine of words, beside that of vectors
# Each of these is added to the cosines.
_FOR_A_PHRASE, _FOR_A_SAID_HEADING, _FOR_A_FRAGMENT = 0.12, 0.1, -0.25
_FOR_A_PAIR, _FOR_PRAISE, _PER_UNKNOWN_WORD = -0.1, -0.1, -0.08
_FOR_A_COMPLAINT, _FOR_A_GUESS = 0.06, -0.35
_FOR_NARROWING, _MIN_REACH = -0.02, 0.45  # "pool area", where most write only "pool"
_FOR_A_STORY, _STORY_SHARE = -0.2, 0.4  # a proper name that fewer texts have, such as "Chelsea"
_FOR_BREADTH, _NARROW, _WIDE = 0.25, 0.55, 0.4  # The last two are lengths of a centre.
_MIN_WORDS_COSINE = 0.2
_MIN_LEAD = 0.45  # the weight of a name's best word, over that of the topic's best
_MIN_SAID_WEIGHT, _MIN_SAID_WEIGHT_WORDS_ONLY = 0.03, 0.12
_MIN_COSINE, _MIN_SAID_COSINE = 0.33, 0.22
_FOR_A_SHARED_WORD, _OWN_SHARE = -0.15, 0.4  # "Card" names no topic of a bank's.
_MIN_MODIFIER = 0.3  # the weight of a heading's weaker word, over that of the other
_MIN_UNSAID_COSINE = 0.5  # of a heading whose words the topic lacks: "fraud" is near "fault"
_MIN_SAYING, _MUCH, _MOST = 0.15, 0.4, 0.5  # shares of the texts. What most say is their tone.
_MAX_PAIR_COSINE = 0.6
_PLURAL = 0.3  # A noun is plural if that has this many uses for each of the singular's.
_MIN_OWN_TONE, _MAX_BLAME_IN_PRAISE = 0.3, 0.12  # shares of the texts


class Meanings(NamedTuple):
    """What an encoder adds."""

    centres: NDArray[np.floating]  # topics x dimensions: the mean of each one's texts
    encode: Encode
    encoded: dict[str, NDArray[np.float32]]  # It grows, and may serve the next naming too.

    @classmethod
    def of(cls, vectors: Sequence[NDArray[np.float32]], encode: Encode) -> "Meanings":
        """From the vectors of some texts of each topic."""
        return cls(np.array([own.sum(axis=0) / max(len(own), 1) for own in vectors]), encode, {})


class Name(NamedTuple):
    score: float
    text: str
    subjects: tuple[frozenset[int], ...]  # the senses of its one or two parts


class _Option(NamedTuple):
    text: str
    kind: Literal["phrase", "noun", "heading"]
    senses: frozenset[int]
    credit: float = 0
    n_unknown: int = 0  # of its words, those outside the vocabulary
    may_pair: bool = False
    may_lead: bool = True  # A heading for one of the topic's lesser words only comes second.
    gloss: str = ""  # is encoded in place of its text
    saying: float = 0  # the share of the texts that have one of its sayings, less that elsewhere


class _Topic(NamedTuple):
    weights: Floats  # of words: the heaviest have a length of 1 between them
    shares: Floats  # of each word's probability in all topics
    centre: Floats  # of length 1, and of no dimensions with words only
    breadth: float  # from 0 to 1
    leans: set[int]  # that a heading for it may have
    is_praised: bool  # more than it is blamed
    forms: Counter[str]  # the words that its texts write
    sayings: Floats  # for each heading, as `_Option.saying`

    def by_words(self, *parts: _Option) -> float:
        words = list({sense for part in parts for sense in part.senses if sense >= 0})
        n_words = len(words) + sum(part.n_unknown for part in parts)
        written = float(self.weights[words].sum() / max(n_words, 1) ** 0.5)
        return max(written, parts[0].saying) if len(parts) == 1 else written

    def shares_with_others(self, option: _Option) -> bool:
        return len(option.senses) == 1 and bool(self.shares[max(option.senses)] < _OWN_SHARE)

    def is_led_by(self, option: _Option) -> bool:
        own = self.weights[[sense for sense in option.senses if sense >= 0]]
        return bool(own.max(initial=0) >= _MIN_LEAD * self.weights.max())


class Subjects:
    def __init__(
        self,
        pipeline: TextPipeline,
        beta: csr_array,
        clauses: list[list[list[Clause]]],
        meanings: Meanings | None,
    ) -> None:
        self._pipeline, self._beta, self._clauses = pipeline, beta, clauses
        self._meanings = meanings
        self._language = language = pipeline.settings.language or ""
        self._cues = cues_of(language)
        self._nouns = Nouns(language, (c for own in clauses for text in own for c in text))
        self._all_topics = np.asarray(beta.sum(axis=0), np.float64)
        self._reader = reader = ClauseReader(pipeline)
        self._headings = [(h, _read(reader, h)) for h in headings()] if language == "en" else []
        self._worded = {option.senses: h.text for h, option in self._headings if _is_whole(option)}
        said = shares_saying(reader, clauses) if self._headings else np.zeros((len(clauses), 0))
        self._sayings = said - (said.sum(axis=0) - said) / max(len(said) - 1, 1)
        self._stock = {saying for h, _ in self._headings if meanings for saying in h.sayings}

    def names(self, number: int, texts: list[Content], phrases: list[Ranked]) -> Iterator[Name]:
        """Their scores compare across topics."""
        topic = self._topic(number, texts)
        phrases = [self._reworded(phrase) for phrase in phrases if self._says_enough(phrase)]
        if topic.is_praised:
            phrases = [
                p for p in phrases if p.coverage > 0.5 or self._cues.clues([p.text]).lean[0] >= 0
            ]
        praises = (self._cues.clues([phrase.text for phrase in phrases]).praise > 0).tolist()
        plain = [
            phrase for phrase, is_praise in zip(phrases, praises, strict=True) if not is_praise
        ]
        options = [_Option(p.text, "phrase", p.senses, self._credit(p)) for p in plain[:1]]
        whole = [phrase for phrase in plain if self._credit(phrase) >= 0]
        if not any(praises[:1]) and any(map(_sums_up, whole)):
            yield from (Name(_OUTRIGHT + p.score, p.text, (p.senses,)) for p in whole)
        elif 1 in topic.leans and self._meanings is None:
            options += [_Option(p.text, "phrase", p.senses, _FOR_PRAISE) for p in phrases]
        nouns = self._nouns_of(topic, self._clauses[number])
        yield from self._weighed(topic, [*options, *nouns, *self._headings_of(topic, nouns)])

    def _credit(self, phrase: Ranked) -> float:
        """A fragment is a saying, or has no noun and only one word or a saying: "no better"."""
        is_lone = sum(sense >= 0 for sense in phrase.senses) < 2 and phrase.text.islower()
        text = phrase.text.casefold()
        held = [saying for saying in self._stock if f" {saying} " in f" {text} "]
        if text in held or ((is_lone or held) and not self._nouns.has_one(text)):
            return _FOR_A_FRAGMENT
        if phrase.reach < _MIN_REACH and self._cues.clues([text]).blame[0] < 1:  # not "app crashes"
            return _FOR_NARROWING
        return _FOR_A_PHRASE * (len(phrase.senses) > 1)

    def _says_enough(self, phrase: Ranked) -> bool:
        """A lone word competes with the nouns, unless it is a proper name."""
        is_proper = self._language != "de" and phrase.text != phrase.text.lower()
        return is_proper or len(phrase.senses) > 1 or " " in phrase.text

    def _reworded(self, phrase: Ranked) -> Ranked:
        """As the heading of the same words, so that "wait time" is "waiting times"."""
        heading = self._worded.get(phrase.senses) if len(phrase.senses) > 1 else None
        return phrase._replace(text=heading or phrase.text)

    def _topic(self, number: int, texts: list[Content]) -> _Topic:
        own = self._beta[[number]].toarray()[0].astype(np.float64)
        elsewhere = np.maximum(self._all_topics - own, 0) / max(self._beta.shape[0] - 1, 1)
        weights = np.maximum(own - elsewhere, 0) * np.sqrt(own / (own + 3 * elsewhere + 1e-12))
        weights **= 0.7
        weights /= np.linalg.norm(np.sort(weights)[-_WORDS_COMPARED:]) or 1
        lean = self._cues.clues([t if isinstance(t, str) else " ".join(t) for t in texts]).lean
        praise, blame = (np.count_nonzero(sign * lean > 0) / max(len(lean), 1) for sign in (1, -1))
        leans = {
            0,
            int(praise >= _MIN_OWN_TONE and blame <= _MAX_BLAME_IN_PRAISE),
            -int(blame >= max(_MIN_OWN_TONE, 2 * praise)),
        }
        shares = own / np.maximum(self._all_topics, 1e-12)
        words = (word for text in self._clauses[number] for clause in text for word in clause)
        forms = Counter(word.written.casefold() for word in words)
        is_praised, sayings = bool(praise > blame), self._sayings[number]
        topic = _Topic(weights, shares, np.zeros(0), 0, leans, is_praised, forms, sayings)
        if self._meanings is None:
            return topic
        centres = self._meanings.centres.astype(np.float64)
        centre = unit(centres[[number]] - _COMMON * centres.mean(axis=0))[0]
        breadth = np.interp(np.linalg.norm(centres[number]), [_WIDE, _NARROW], [1, 0])
        breadth = breadth if self._pipeline.stored.short_texts else 1
        return topic._replace(centre=centre * centres[number].any(), breadth=float(breadth))

    def _nouns_of(self, topic: _Topic, documents: list[list[Clause]]) -> list[_Option]:
        """Those with no word of praise or blame."""
        found, options = self._nouns.phrases(documents), []
        for noun, has_cue in zip(
            found, self._cues.clues([noun.text for noun in found]).has_cue, strict=True
        ):
            is_proper = self._language != "de" and noun.text != noun.text.lower()
            rarity = max(1 - noun.n_documents / len(documents) / _STORY_SHARE, 0)
            credit = _FOR_A_STORY * is_proper * rarity
            option = _Option(noun.text, "noun", noun.senses, credit, 0, noun.text.count(" ") < 2)
            if not has_cue and topic.by_words(option) >= _MIN_WORDS_COSINE:
                options.append(option._replace(text=noun.text + "s" * self._counts(option, topic)))
        return sorted(options, key=topic.by_words, reverse=True)[:_NOUNS]

    def _counts(self, noun: _Option, topic: _Topic) -> bool:
        """Whether a heading would have this singular in the plural."""
        last = noun.text.rpartition(" ")[2]
        is_often = topic.forms[f"{last}s"] >= max(_PLURAL * topic.forms[last], MIN_DOCUMENTS)
        is_stock = self._worded.get(noun.senses) == f"{noun.text}s"
        return is_stock or (is_often and self._language == "en" and noun.text.islower())

    def _headings_of(self, topic: _Topic, nouns: list[_Option]) -> list[_Option]:
        cosines = self._vectors([option for _, option in self._headings]) @ topic.centre
        plurals = {noun.text.removesuffix("s") for noun in nouns if noun.text.endswith("s")}
        found = []
        for (heading, read), cosine, saying in zip(
            self._headings, cosines.tolist(), topic.sayings.tolist(), strict=True
        ):
            if (heading.lean in topic.leans or saying >= _MOST) and heading.text not in plurals:
                option = self._fitted(heading, read._replace(saying=saying), topic, cosine)
                if option and not self._narrows(heading, topic):
                    found.append((cosine + _WORDS_WEIGHT * topic.by_words(option), option))
        found.sort(key=lambda pair: -pair[0] - pair[1].credit)
        return [option for _, option in found[:_HEADINGS]]

    def _fitted(
        self, heading: Heading, option: _Option, topic: _Topic, cosine: float
    ) -> _Option | None:
        """With its credit, unless it does not fit."""
        is_said, has_encoder = self._is_said(option, topic), len(topic.centre) > 0
        is_long = not self._pipeline.stored.short_texts
        if not has_encoder:
            if heading.lean and heading.sayings and option.saying < _SUMS_UP:
                return None  # A few missing items do not name all deliveries.
            worded = option._replace(saying=0)
            if not is_said or topic.by_words(worded) < _MIN_WORDS_COSINE:
                # With no encoder to confirm its sense, a saying is a last resort.
                is_usual = option.saying >= _MUCH and not is_long
                return option._replace(credit=_FOR_A_GUESS) if is_usual else None
            option = worded
        else:
            is_borne_out = option.saying >= _MIN_SAYING if heading.sayings else is_said
            is_aside = not (heading.sayings or heading.is_broad or topic.is_led_by(option))
            option = option._replace(may_lead=not is_aside or cosine >= _MIN_UNSAID_COSINE)
            unsaid = _MIN_COSINE if heading.is_broad else _MIN_UNSAID_COSINE - option.saying
            if cosine < (_MIN_SAID_COSINE if is_borne_out else unsaid):
                return None
        is_narrow = len(option.senses) > 1  # Few articles on football are on transfers.
        is_idiom = " " in heading.text and not is_narrow  # "being listened to"
        said = float(is_said and not is_idiom and not (is_narrow and is_long))
        if heading.sayings and has_encoder:
            said = min(max(option.saying, 0) / _MUCH, 1)
        credit = (
            _FOR_A_SAID_HEADING * said
            + _FOR_A_COMPLAINT * (heading.lean < 0 and has_encoder)
            + _FOR_PRAISE * (heading.lean > 0)
            + _PER_UNKNOWN_WORD * option.n_unknown * (option.saying < _MIN_SAYING)
            + _FOR_BREADTH * heading.is_broad * topic.breadth
        )
        may_pair = is_said and not heading.lean and heading.text.count(" ") < 2
        return option._replace(credit=credit, may_pair=may_pair)

    def _narrows(self, heading: Heading, topic: _Topic) -> bool:
        """Whether it adds what the topic never says, as "hospital stay" would for a hotel."""
        words = [word for clause in self._reader.read(heading.text) for word in clause]
        if len(words) != 2 or heading.lean or heading.sayings or heading.text.startswith("overall"):
            return False
        first, last = (
            max((topic.weights[s] for s in w.senses if s >= 0), default=0) for w in words
        )
        weaker, stronger = sorted((first, last))
        if last == weaker and words[1].written in SAY_NOTHING:  # "refurbished items"
            return False
        return bool(weaker < _MIN_MODIFIER * stronger and stronger >= _MIN_SAID_WEIGHT)

    def _is_said(self, heading: _Option, topic: _Topic) -> bool:
        """Whether the topic has all its words. A stem is not enough: "busy" is no "business"."""
        least = _MIN_SAID_WEIGHT if len(topic.centre) else _MIN_SAID_WEIGHT_WORDS_ONLY
        if not _is_whole(heading) or min(topic.weights[w] for w in heading.senses) < least:
            return False
        usual = self._pipeline.words[min(heading.senses)].removesuffix("s")
        is_alike = usual.casefold() == heading.text.removesuffix("s").casefold()
        one = heading.text.removesuffix("s")
        is_written = " " in one or one in topic.forms or f"{one}s" in topic.forms
        return is_alike or len(heading.senses) > 1 or (is_written and len(topic.centre) > 0)

    def _weighed(self, topic: _Topic, options: list[_Option]) -> Iterator[Name]:
        vectors = self._vectors(options)
        words_weight = _WORDS_WEIGHT if len(topic.centre) else 1

        def name(*places: int) -> Name:
            parts = [options[at] for at in places]
            credits = [part.credit for part in parts]
            are_stories = len(parts) > 1 and all(p.kind == "noun" and p.credit for p in parts)
            together = vectors[list(places)].sum(axis=0)
            score = (
                float(together @ topic.centre / (np.linalg.norm(together) or 1))
                + words_weight * topic.by_words(*parts)
                + (min(sum(credits) - _FOR_A_STORY, 0) if are_stories else min(*credits, 0))
                + _FOR_A_SHARED_WORD * (len(parts) == 1 and topic.shares_with_others(parts[0]))
                + sum(max(credit, 0) for credit in credits) / len(parts)
                + _FOR_A_PAIR * (len(parts) - 1) * (1 - topic.breadth / 3)
            )
            subjects = tuple(part.senses for part in parts if _is_whole(part))
            return Name(score, self._joined([part.text for part in parts]), subjects)

        singles = [name(at) for at in range(len(options))]
        are_near = vectors @ topic.centre >= _MIN_COSINE * topic.centre.any()
        leads = [
            option.may_lead if option.kind != "noun" else is_near and topic.is_led_by(option)
            for option, is_near in zip(options, are_near, strict=True)
        ]
        yield from (single for single, is_led in zip(singles, leads, strict=True) if is_led)
        compounds = {option.senses for option in options}  # "room size" beats "size and rooms"
        order = sorted(range(len(options)), key=lambda at: -singles[at].score)
        for first, second in combinations(
            [at for at in order if options[at].may_pair][:_PAIRED], 2
        ):
            one, other = options[first], options[second]
            if (
                (leads[first] or leads[second])
                and one.senses.isdisjoint(other.senses)
                and one.senses | other.senses not in compounds
                and one.text[:4].casefold() != other.text[:4].casefold()
                and vectors[first] @ vectors[second] < _MAX_PAIR_COSINE
            ):
                yield name(first, second)

    def _joined(self, texts: list[str]) -> str:
        try:
            return format_list(texts, locale=Locale.parse(self._language))
        except (UnknownLocaleError, ValueError):
            return " & ".join(texts)

    def _vectors(self, options: list[_Option]) -> Floats:
        """With words only they have no dimensions, so every cosine is 0."""
        if self._meanings is None:
            return np.zeros((len(options), 0))
        encoded = self._meanings.encoded
        texts = [option.gloss or option.text for option in options]
        if new := list(dict.fromkeys(text for text in texts if text not in encoded)):
            encoded.update(zip(new, self._meanings.encode(new), strict=True))
        found = np.array([encoded[text] for text in texts], np.float64)
        return found.reshape(len(options), self._meanings.centres.shape[1])


def _sums_up(phrase: Ranked) -> bool:
    """A verb such as "turn off" does not say of what."""
    return phrase.coverage >= _SUMS_UP and (len(phrase.senses) > 1 or not phrase.text.islower())


def _read(reader: ClauseReader, heading: Heading) -> _Option:
    words = [word for clause in reader.read(heading.text) for word in clause]
    senses = frozenset(sense for word in words for sense in word.senses)
    n_unknown = sum(not word.senses and word.written not in ENGLISH for word in words)
    return _Option(heading.text, "heading", senses, n_unknown=n_unknown, gloss=heading.gloss)


def _is_whole(option: _Option) -> bool:
    """Whether its senses are all that it says."""
    is_denied = option.kind == "heading" and min(option.senses, default=0) < 0
    return bool(option.senses) and not option.n_unknown and not is_denied
