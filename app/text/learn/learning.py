"""Learning a pipeline from a corpus."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from app.core.caller import stop_if_abandoned
from app.core.documents import Content, Document
from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.text.arrays import Longs
from app.text.count.matching import IGNORED_SLOT
from app.text.count.passages import passage_hashes
from app.text.language import vietnamese
from app.text.language.function_words import particles
from app.text.language.non_answers import pleasantries
from app.text.learn.caller_terms import CallerTerms
from app.text.learn.numbering import N_MARKS, NumberedCorpus, number_corpus
from app.text.learn.phrases import PhraseFinder
from app.text.learn.settings import Style, choose_style, lists_in_force, resolve_settings
from app.text.learn.stock.boilerplate import find_boilerplate
from app.text.learn.stock.chats import RowSample
from app.text.learn.terms import N_FIXED, Terms, TermSequence
from app.text.learn.vocabulary import Vocabulary
from app.text.options import Preprocessing
from app.text.pipeline import TextPipeline
from app.text.stored import MAX_PHRASE_WORDS, UNKNOWN, StoredPipeline
from app.text.versions import LATEST

_READING_SHARE = 0.6  # of the whole time


class Learned(NamedTuple):
    pipeline: TextPipeline
    counts: csr_array  # a row for each content, equal to `pipeline.count`'s
    warnings: list[Notice]


class _Progress:
    """Reports progress. After the reading, each `tick` covers a fixed share of what is left."""

    def __init__(self, report: Callable[[float], None]) -> None:
        self._report = report
        self._done = 0.0

    def read(self, fraction: float) -> None:
        self._done = _READING_SHARE * fraction
        self._report(self._done)

    def tick(self) -> None:
        self._done += (1 - self._done) / 300
        self._report(self._done)


def learn_pipeline(
    read: Callable[[], Iterable[Content]],
    options: Preprocessing,
    *,
    base: TextPipeline | None = None,
    keep_words: Sequence[str] = (),
    rows: RowSample | None = None,
    report: Callable[[float], None] = lambda fraction: None,
) -> Learned:
    """Learn a pipeline. `read` streams the distinct texts, in the same order each time.

    The words of `base` keep their ids, and its settings, phrases and boilerplate carry over.
    `keep_words` survive stop lists and limits if they occur at all. `rows` has the corpus's
    copies and columns, which show a chat's stock lines.
    """
    progress = _Progress(report)
    earlier = base.stored if base else None
    contents = read()
    if rows is None:
        contents = _sampled(contents, rows := RowSample())
    corpus = _numbered(contents, options, earlier, progress.read)
    pipeline, warnings = _learn(corpus, read, rows, options, earlier, keep_words, progress.tick)
    if base and base.stored.version < LATEST.number:
        pipeline = _without_stock_words(pipeline, base, [row.text for row in rows.rows])
    counts = _count(corpus, pipeline, progress.tick) if pipeline.words else None
    if counts is None or not counts.nnz:
        raise _no_vocabulary(corpus, pipeline.settings)
    report(1.0)
    return Learned(pipeline, counts, warnings)


def preview_tokens(
    contents: Sequence[Content], options: Preprocessing
) -> tuple[list[list[str]], Preprocessing]:
    """Return the words that training would count.

    None is dropped for being rare in so few texts.
    """
    corpus = _numbered(
        _sampled(contents, rows := RowSample()), options, None, lambda _: stop_if_abandoned()
    )
    unlimited = {"min_df": options.min_df or 1, "max_df": options.max_df or 1.0}
    options = options.model_copy(update=unlimited)
    # The texts are read again only to quote boilerplate, which a preview does not show.
    pipeline, _ = _learn(corpus, lambda: (), rows, options, None, (), stop_if_abandoned)
    codes, words = _codes(corpus, pipeline, stop_if_abandoned), np.array(pipeline.words, object)
    each = (codes[corpus.ids[start:end]] for start, end in pairwise(corpus.starts))
    return [words[pipeline.counted_words(its)].tolist() for its in each], pipeline.settings


def _sampled(contents: Iterable[Content], rows: RowSample) -> Iterator[Content]:
    for content in contents:
        if isinstance(content, str):
            rows.add(Document(text=content))
        yield content


def _numbered(
    contents: Iterable[Content],
    options: Preprocessing,
    base: StoredPipeline | None,
    report: Callable[[float], None],
) -> NumberedCorpus:
    strips = options.strip_boilerplate
    if strips is None:
        strips = bool(base.settings.strip_boilerplate) if base else True
    lists, _ = lists_in_force(options, base.settings if base else None)
    splitter = LATEST.splitter(strips, {})
    splitter = splitter.with_numbers_of([*lists.keep_phrases, *lists.spellings])
    return number_corpus(contents, splitter, base, report)


def _learn(
    corpus: NumberedCorpus,
    read: Callable[[], Iterable[Content]],
    rows: RowSample,
    options: Preprocessing,
    base: StoredPipeline | None,
    keep_words: Sequence[str],
    tick: Callable[[], None],
) -> tuple[TextPipeline, list[Notice]]:
    settings, warnings = resolve_settings(options, corpus, base, keep_words, tick)
    terms = Terms(corpus, settings, base, tick)
    caller = CallerTerms(terms, keep_words)
    compounds = []
    if settings.language == "vi" and base is None and not terms.verbatim:
        compounds = [terms.of_text(text) for text in vietnamese.COMPOUNDS]
        caller.stopped += map(terms.of_text, vietnamese.STOP_COMPOUNDS if terms.stop_forms else ())
    passages: list[int] = []
    quoted_passages: list[str] = []
    if settings.strip_boilerplate:
        if messages := rows.messages():
            terms.non_answers = sorted({*terms.non_answers, *pleasantries(terms.speller.form)})
        passages, quoted_passages = find_boilerplate(terms, messages, read)
        if base:
            passages += set(base.boilerplate) - _stop_passages(terms, base.settings)
    passages = sorted({*passages, *_stop_passages(terms, settings)})
    style = choose_style(terms, passages)
    phrases = _phrases(terms, passages, caller, style, compounds)
    vocabulary = Vocabulary(terms, phrases, passages, caller, style)
    pipeline = TextPipeline(vocabulary.build(), quoted_passages)
    warnings += caller.warnings(vocabulary.seen())
    if vocabulary.n_over_limit and options.max_vocabulary is None:
        warnings.append(
            notice(
                "vocabulary_cut",
                "The {n_words:,} rarest words were left out to keep the vocabulary "
                "to {max_vocabulary:,}. Raise `max_vocabulary` to keep them.",
                n_words=vocabulary.n_over_limit,
                max_vocabulary=settings.max_vocabulary,
            )
        )
    return pipeline, warnings


def _without_stock_words(
    pipeline: TextPipeline, base: TextPipeline, texts: list[str]
) -> TextPipeline:
    """Retires the words that the base's older rules count in these texts, and the newest do not."""
    before, after = (set(each.count(texts).bags.words.tolist()) for each in (base, pipeline))
    stored, gone = pipeline.stored, before - after
    changes = {
        "stems": {stem: UNKNOWN if word in gone else word for stem, word in stored.stems.items()},
        "phrases": [phrase for phrase in stored.phrases if phrase.word not in gone],
    }
    return TextPipeline(stored.model_copy(update=changes), pipeline.boilerplate)


def _stop_passages(terms: Terms, settings: Preprocessing) -> set[int]:
    """Hash, as boilerplate, the extra stop phrases that are too long to be matched as phrases."""
    long = (text for text in settings.extra_stop_words or () if len(text) > MAX_PHRASE_WORDS)
    splitter = terms.corpus.splitter._replace(numbers=frozenset())
    each = (words for words in map(splitter.words, long) if len(words) > MAX_PHRASE_WORDS)
    return set(passage_hashes([*map(terms.speller.form, words)] for words in each))


def _phrases(
    terms: Terms,
    passages: list[int],
    caller: CallerTerms,
    style: Style,
    compounds: list[TermSequence],
) -> list[TermSequence]:
    settings, base = terms.settings, terms.base
    inherited = [tuple(map(terms.number, p.stems)) for p in base.phrases] if base else []
    inherited = [phrase for phrase in inherited if caller.dropped.isdisjoint(phrase)]
    stopped = {phrase[0] for phrase in caller.stopped if len(phrase) == 1}
    stopped = {term for term in stopped if not terms.is_stop(term)}
    standing = filter(caller.allows, [*filter(stopped.isdisjoint, inherited), *compounds])
    stop_phrases = [phrase for phrase in caller.stopped if 2 <= len(phrase) <= MAX_PHRASE_WORDS]
    phrases = list(dict.fromkeys([*standing, *stop_phrases]))
    if not settings.phrases or not terms.keys.any():
        return phrases
    # Without a new term in it, a new phrase would take text from the base model's words.
    first_new = N_FIXED + len(base.stems) + len(base.synonyms) if base else 0
    # "not" belongs to a negation, which has many ways to be written.
    for form, role in style.negators.items():
        stopped.update(terms.find(form) if role != "determiner" else ())

    def is_allowed(phrase: TermSequence) -> bool:
        is_new = any(term >= first_new and not terms.is_stop(term) for term in phrase)
        return is_new and stopped.isdisjoint(phrase) and caller.allows(phrase)

    finder = PhraseFinder(terms, passages, is_allowed)
    if not style.short_texts:
        return finder.adjacent(phrases)
    assert settings.language
    endings = [term for word in particles(settings.language) for term in terms.find(word)]
    return finder.linked(finder.adjacent(finder.with_particles(phrases, endings)))


def _codes(corpus: NumberedCorpus, pipeline: TextPipeline, tick: Callable[[], None]) -> Longs:
    """Return the code of each written id. The pipeline's own look-ups are used, as in serving."""
    lexicon = pipeline.lexicon
    codes = np.full(len(corpus.written), IGNORED_SLOT, np.int64)
    for n in range(N_MARKS, len(codes)):
        written = corpus.written[n]
        if corpus.is_token[n]:
            codes[n] = lexicon.token_code(written)
        elif written in corpus.splitter.numbers:
            codes[n] = lexicon.number_slots.get(written, IGNORED_SLOT)
        else:
            codes[n] = lexicon.word_code(written)
        if n % 20_000 == 0:
            tick()
    return codes


def _count(corpus: NumberedCorpus, pipeline: TextPipeline, tick: Callable[[], None]) -> csr_array:
    lexicon, codes = pipeline.lexicon, _codes(corpus, pipeline, tick)
    blocks = []
    for ids, starts in corpus.blocks():
        blocks.append(lexicon.count(codes[ids], starts).bags.to_matrix(len(pipeline.words)))
        tick()
    return vstack(blocks, format="csr") if blocks else csr_array((0, len(pipeline.words)))


def _no_vocabulary(corpus: NumberedCorpus, settings: Preprocessing) -> Problem:
    start = f"No vocabulary is left from the {corpus.n_documents:,} distinct training documents: "
    if corpus.splitter.numbers.issuperset(corpus.written[N_MARKS:]):
        cause = "they hold no words, only blanks, numbers, addresses or punctuation. "
        advice = "Check that the right column was read as the text."
        return Problem("unusable_corpus", start + cause + advice)
    cause = "every word is a stop word, or is too rare or too common. Add documents."
    remedy = f"Or relax `min_df` {settings.min_df} and `max_df` {settings.max_df}."
    return Problem("unusable_corpus", start + cause, remedy=remedy)
