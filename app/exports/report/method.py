"""What a report covers, and how to read it. Its readers may never have seen the service."""

import re
from collections.abc import Iterator

from app.analysis.sample import MIN_DOCUMENTS
from app.analysis.schemas import CLEAR
from app.corpora.listing import parse_conditions
from app.exports.methods import methods_paragraph, references
from app.exports.report.content import Report
from app.exports.report.sentences import TONES, score_name
from app.exports.report.wording import Sentence, column, counted, day, listed, own
from app.tagging.filters import matching
from app.text.contacts import masked

# These tell whoever asks for the report what to ask for next, or repeat what it shows.
_NOT_FOR_READERS = {
    *("columns_chosen", "no_dates", "no_later_rows", "no_new_rows", "no_old_rows"),
    *("start_outside_dates", "too_few_rows", "topics_too_small", "nothing_compared"),
    *("one_large_subject", "few_old_rows", "blanks_are_a_group", "groups_too_small"),
}


def scope(report: Report) -> Sentence:
    parts = [[counted(report.n_texts, "text")]]
    if report.span:
        parts.append([" to ".join(dict.fromkeys(map(day, report.span)))])
    parts += [[counted(len(report.topics), report.ranked.level)], *_filters(report)]
    return [each for part in parts for each in (" · ", *part)][1:]


def _filters(report: Report) -> Iterator[Sentence]:
    query = report.query
    for name, values in parse_conditions(report.tagging.corpus.columns, query.where).items():
        yield ["only where ", column(name), " is ", *listed(([own(v)] for v in values), "or")]
    if query.q and query.q.strip():
        yield ["only with the words ", own(query.q)]
    if query.sentiment:
        yield [f"only {TONES[query.sentiment][0].lower()}"]
    if query.topic:
        yield ["only chosen topics"]
    if query.status or query.unsure is not None or query.moved_since:
        yield ["only texts chosen by how they were tagged"]


def how_to_read(report: Report) -> Iterator[Sentence]:
    tagging, ranked = report.tagging, report.ranked
    rows = matching(tagging, report.query, by_tags=False).rows
    several = " A text can speak of several, so shares add up to over 100%." * tagging.has_several
    yield [
        "A program sorted the texts into topics, and it makes mistakes: the quotes show what a "
        f"topic holds. Shares are of {counted(ranked.n_documents, 'text')}.{several}"
    ]
    if ranked.basis == "tone":
        yield [
            "A complaint is a passage that reads as negative, and praise one that reads as "
            "positive. One text can hold both. Passages with mixed feelings count as neither."
        ]
    elif not tagging.has_tones:
        yield ["The texts' tone was not read, so complaints and praise are not told apart."]
    if score := ranked.score:
        name = score_name(score.column)
        yield [
            f"A topic's effect is how far its texts move the average {name}: the overall average, "
            "less the average without them. Effects overlap, so do not add them up. They show "
            f"what goes with the {name}, which need not be what causes it."
        ]
    if ranked.weight_column:
        yield ["Shares and averages are weighted by ", column(ranked.weight_column), "."]
        yield ["Counts and new subjects are not."]
    if report.trends or report.differences or report.impacts or report.subjects:
        yield [
            "A change, a difference or an effect is pointed out only if chance hardly explains it."
        ]
    if n_off_topic := int((tagging.off_topic & rows).sum()):
        yield [f"Texts that no topic fits count in the totals: {n_off_topic:,}."]
    if n_unread := int((rows & ~tagging.has_topics).sum()):
        yield [f"Texts that are empty or could not be read are left out: {n_unread:,}."]
    hidden = [topic for topic, entry in enumerate(tagging.model.codebook) if entry.hidden]
    if hidden and (n_hidden := int(tagging.membership(rows=rows, topics=hidden).has_any.sum())):
        yield [f"Texts in hidden topics count in the totals, but are not shown: {n_hidden:,}."]
    for note in report.notes:
        # A sentence that names a field of the API is advice for whoever asks for the report.
        plain = [part for part in re.split(r"(?<=[.?]) (?=[A-Z])", note) if "`" not in part]
        if plain and note.code not in _NOT_FOR_READERS:
            yield [masked(" ".join(plain))]


def for_analysts(report: Report) -> Iterator[str]:
    tagging = report.tagging
    rows = matching(tagging, report.query, by_tags=False).rows
    yield methods_paragraph(tagging)
    yield f"Texts with a tag that the model is unsure of: {int(tagging.unsure[rows].sum()):,}."
    if report.trends or report.differences or report.impacts or report.subjects:
        yield (
            "Intervals are at 95%, from regressions with robust errors that are widened for rare "
            f"topics and small groups. Under {MIN_DOCUMENTS} texts get none. A result is marked, "
            f"or put into a sentence, only if its q-value (its false discovery rate) is at most "
            f"{CLEAR}. A column with no pattern then has a chance of about {CLEAR:.0%} of any "
            "claim. The tests take the texts as independent, and their topics as given."
        )
    yield from (note for note in report.notes if note.code == "columns_chosen")
    yield from references(tagging.model.trained)
