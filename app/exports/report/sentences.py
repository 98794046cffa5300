"""The findings in sentences. Only what is clear is claimed."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from app.analysis.causes import Cause
from app.analysis.compare import CompareReply, Comparison
from app.analysis.impact import ImpactReply
from app.analysis.priorities import Priority, Score
from app.core.figures import Figure
from app.exports.report.choosing import (
    clearest,
    differs,
    moved,
    of_named_groups,
    pull,
    shift,
    worth_telling,
)
from app.exports.report.content import Compared, Item, Key, Report, key
from app.exports.report.wording import (
    Sentence,
    UserText,
    amount,
    as_text,
    column,
    counted,
    day,
    listed,
    own,
    percent,
    period,
    points,
    sentence,
)
from app.models.tags import Sentiment

N_COMPLAINTS = 10  # that the report lists
_FIRST, _NEXT, _KEPT, _LARGEST, _SUBJECTS, _PEAKS, _PER_COLUMN = 3, 4, 3, 3, 3, 2, 2
_ONLY_THERE = 0.98  # of a group's share lies above the others'
_LEAST_KEPT = 0.01  # of the texts
_LEAST_GAP = 0.15  # of a group's share: 32% against 29% may be clear, and is no news
_RISES, _FALLS = 2, 1
# What the tags of each tone are called, and what joins that to a topic's name.
TONES: dict[Sentiment | None, tuple[str, str]] = {
    None: ("Mentions", "of"),
    "negative": ("Complaints", "about"),
    "positive": ("Compliments", "on"),
    "neutral": ("Neutral mentions", "of"),
    "mixed": ("Mixed feelings", "about"),
}


class Headline(NamedTuple):
    kind: str
    text: Sentence
    quote: str | None = None

    def __str__(self) -> str:
        return as_text(self.text) + f" “{self.quote}”" * bool(self.quote)


def headlines(report: Report) -> list[Headline]:
    ranked = report.ranked
    unranked = report.impacts[bool(ranked.score and ranked.score.better) :]
    kinds = {
        "Fix next": _fix_next(report),
        "Keep": _keep(report),
        "New": _new(report),
        "Changed": _changed(report),
        "Impact": (text for reply, _ in unranked for text in _matters(report, reply)),
        "Where": _where(report),
        "Largest": _largest(report),
        "No sign": _absences(report),
    }
    return [
        *(Headline("Overall", text) for text in _overall(report)),
        *(Headline("Fix first", *each) for each in _fix_first(report)),
        *(Headline(kind, text) for kind, texts in kinds.items() for text in texts),
    ]


def name_of(item: Item) -> UserText:
    return own(item.name or "Other topics")


def about(item: Item, sentiment: Sentiment | None) -> Sentence:
    return [" ".join(TONES[sentiment]), " ", name_of(item)]


def phrases(item: Priority) -> Sentence:
    return listed([f"“{phrase}”"] for phrase in item.phrases)


def because(cause: Cause | None) -> Sentence:
    if not cause:
        return []
    start = f" Most of that is from {'more' if cause.grew else 'fewer'} texts where "
    return [start, column(cause.column), " is ", own(cause.group), "."]


def score_name(name: str) -> str:
    """A survey's question would not fit into a sentence."""
    return "score" if isinstance(column(name), UserText) else name.replace("_", " ")


def change(value: float, score: Score, *, signed: bool = False) -> str:
    """Of the mean, with a digit more if it would show as nothing."""
    return amount(value, min(abs(score.mean), 100 * abs(value)) or 1, signed=signed)


def when_new(report: Report) -> str:
    start = report.ranked.new_from or (report.subjects and report.subjects.start)
    is_batch = report.tagging.id != report.tagging.model.id
    return (
        f"since {day(start)}" if start else "in these texts" if is_batch else "in the added texts"
    )


def when_old(report: Report) -> str:
    return "before" if when_new(report).startswith("since") else "in the earlier ones"


def sides(report: Report) -> str:
    if not (found := report.subjects):
        return f"Shares {when_new(report)}, against those {when_old(report)}."
    return (
        f"{counted(found.n_new, 'text')} {when_new(report)}, against {found.n_old:,} "
        f"{when_old(report)}.{'' if found.items else ' No subject is clearly new.'}"
    )


def held_constant(reply: CompareReply) -> Sentence:
    return [*listed([column(control.column)] for control in reply.controls), " held constant."]


def list_titles(report: Report) -> list[str]:
    """Of the complaints and the praise."""
    if report.ranked.basis == "tone" or not report.ranked.score:
        return ["What people complain of", "What people praise"]
    name = score_name(report.ranked.score.column)
    return [f"What goes with a worse {name}", f"What goes with a better {name}"]


def list_order(report: Report) -> list[str]:
    """Likewise."""
    if not (score := report.ranked.score) or not score.better:
        return ["The commonest first."] * 2
    name = score_name(score.column)
    return [f"Ranked by what each {does} the average {name}." for does in ("costs", "adds to")]


def _overall(report: Report) -> Iterator[Sentence]:
    ranked, parts = report.ranked, list[str]()
    if ranked.basis == "tone" and not report.query.sentiment and (total := ranked.n_documents):
        texts = counted(total, "text") + " that could be read" * (total < report.n_texts)
        parts.append(
            f"Of {texts}, {percent(ranked.n_complaining / total)} complain of "
            f"something and {percent(ranked.n_praising / total)} praise something."
        )
    if score := ranked.score:
        mean = f"{amount(score.mean, score.mean)} {score.unit or ''}".strip()
        end = ", and lower is better." if score.better == "lower" else "."
        start = "The average answer to " if score_name(score.column) == "score" else "The average "
        name = own(score.column) if "answer" in start else score_name(score.column)
        parts += [" " * bool(parts) + start, name, f" is {mean}{end}"]
    if parts:
        yield parts


def _is_costly(item: Priority) -> bool:
    return bool(item.impact and item.impact.clear and (item.cost or 0) > 0)


def _to_fix(report: Report) -> list[Priority]:
    """Those that clearly cost most, or else the commonest."""
    items = worth_telling(report.ranked.complaints)
    return list(filter(_is_costly, items)) or sorted(items, key=lambda item: -item.count)


def _fix_first(report: Report) -> Iterator[tuple[Sentence, str | None]]:
    """Each with a quote."""
    score = report.ranked.score
    for item in _to_fix(report)[:_FIRST]:
        verb = ("complain" if item.sentiment else "speak") + "s" * (item.count == 1)
        text = f": {counted(item.count, 'text')} ({percent(item.share)}) {verb} of it"
        link = ""
        if _is_costly(item) and score and item.impact:
            link = (
                f" Their {score_name(score.column)} averages "
                f"{amount(item.impact.mean_score, score.mean)}, and without them the overall "
                f"average would be {change(abs(pull(item)), score)} {score.better}."
            )
        yield [name_of(item), text, *_in_words(item), f".{link}"], next(iter(item.quotes), None)


def _fix_next(report: Report) -> Iterator[Sentence]:
    for item in _to_fix(report)[_FIRST : _FIRST + _NEXT]:
        size = f": {counted(item.count, 'text')} ({percent(item.share)})"
        yield [name_of(item), size, *_in_words(item), "."]


def _in_words(item: Priority) -> Sentence:
    return [", in words such as ", *phrases(item)] if item.phrases else []


def _keep(report: Report) -> Iterator[Sentence]:
    """A topic that draws more complaints than praise, or needs fixing first, is no strength."""
    praise = [i for i in worth_telling(report.ranked.praise) if i.share >= _LEAST_KEPT]
    n_complaints = {key(item): item.count for item in report.ranked.complaints}
    liked = [item for item in praise if item.count > n_complaints.get(key(item), 0)]
    to_fix = {key(item) for item in _to_fix(report)[:_FIRST] if _is_costly(item)}
    if top := [item for item in liked if key(item) not in to_fix][:_KEPT]:
        start = "People praise " if top[0].sentiment else "The best scores go with "
        yield [start, *_with_shares(top), "."]


def _with_shares(items: list[Priority]) -> Sentence:
    return listed([name_of(item), f" ({percent(item.share)})"] for item in items)


def _largest(report: Report) -> Iterator[Sentence]:
    ranked = report.themes or report.ranked
    named = [item for item in worth_telling(ranked.topics) if item.name]
    if (top := named[:_LARGEST]) and (report.themes or not _leads_with_tone(report)):
        start = f"The largest {ranked.level}s are " if top[1:] else f"The one {ranked.level} is "
        if top != [item for item in ranked.topics if item.name][: len(top)]:
            start = f"General remarks aside, {start.lower()}"
        yield [start, *_with_shares(top), "."]


def _leads_with_tone(report: Report) -> bool:
    return report.ranked.basis == "tone" and bool(report.ranked.complaints)


def _new(report: Report) -> Iterator[Sentence]:
    for subject in report.new_subjects[:_SUBJECTS]:
        yield sentence(
            f"{{name}} is a new subject {when_new(report)}: "
            f"{counted(subject.n_documents, 'text')}, or {percent(subject.document_share)}.",
            name=own(subject.name),
        )


def _changed(report: Report) -> Iterator[Sentence]:
    """Of the complaints, if any of those has moved."""
    ranked = report.ranked
    if ranked.surges:
        surge, *others = ranked.surges
        ratio = Figure(surge.n_documents / surge.usual)
        yield [
            f"{day(surge.day)} had {counted(surge.n_documents, 'text')}, "
            f"{ratio:.{int(ratio < 10)}f} times the usual {Figure(surge.usual):,.0f}.",
            *because(surge.cause),
            *(f" {day(other.day)} had {other.n_documents:,}." for other in others),
        ]
    arrived = [item for item in _news(report, ranked.topics) if key(item) in report.new_topics]
    told = set(map(key, arrived))
    changes = _news(report, ranked.complaints) if _leads_with_tone(report) else []
    changes = changes or _news(report, ranked.topics)
    changes = [item for item in changes if key(item) not in told]
    rises = arrived + [item for item in changes if shift(item) > 0][:_RISES]
    falls = [item for item in changes if shift(item) < 0][:_FALLS]
    rising = report.subjects.rising if report.subjects else []
    overlaps = {
        each.topic
        for each in rising
        if 2 * each.n_in_new_subjects > each.n_new * each.difference / each.new_share
    }
    for item in rises + falls:
        assert item.movement
        why = " New subjects are part of that." * (item in rises and item.topic in overlaps)
        yield [
            *about(item, item.sentiment),
            f" {'rose' if item in rises else 'fell'} to {percent(item.movement.new_share)} "
            f"{when_new(report)}, from {percent(item.movement.old_share)} {when_old(report)}.{why}",
            *because(item.movement.cause),
        ]
    for reply, sentiment, _ in report.trends[-1:]:
        told |= {key(item) for item in changes + moved(ranked.complaints)} | _general(report)
        peaks = (peak for peak in clearest(report, reply) if (peak.difference or 0) > 0)
        for peak in islice(_one_for_each_topic(peaks, told), _PEAKS):
            yield [
                *about(peak, sentiment),
                f" peaked {'on' if reply.by == 'day' else 'in'} {period(peak.group)}: "
                f"{both(peak)} in the other {reply.by}s.",
            ]


def _news(report: Report, items: list[Priority]) -> list[Priority]:
    """Of those that moved. That "Fire Stick" rose with the reviews of the Fire TV Stick is none.

    But a group may also be a ticket's category, so a leading complaint is always news.
    """
    leading = {key(item) for item in worth_telling(report.ranked.complaints)[:N_COMPLAINTS]}

    def is_expected(item: Priority) -> bool:
        has_cause = bool(item.movement and item.movement.cause)
        return has_cause and _leads_with_tone(report) and key(item) not in leading

    return [item for item in moved(items) if item.aside != "general" and not is_expected(item)]


def _general(report: Report) -> set[Key]:
    return {name for name, item in report.topics.items() if item.aside == "general"}


def _where(report: Report) -> Iterator[Sentence]:
    """Columns often overlap, so of those that nobody named only the first tells of a topic."""
    told = _general(report)
    for compared in report.differences:
        yield from _differs(report, compared, set(told) if report.query.compare else told)


def _differs(report: Report, compared: Compared, told: set[Key]) -> Iterator[Sentence]:
    reply, sentiment, totals = compared
    worst = of_named_groups(report, reply, totals)
    worst = [i for i in worst if (i.difference or 0) > _LEAST_GAP * (i.share or 0)][:1]
    # "More" reads more easily, and between two groups it says the same as "less".
    # What only one group has, as only an ambulance trust has ambulances, is seldom news.
    ordered = sorted(
        of_named_groups(report, reply),
        key=lambda i: ((i.difference or 0) < 0, (i.difference or 0) > _ONLY_THERE * (i.share or 0)),
    )
    for item in islice(chain(worst, _one_for_each_topic(ordered, told)), _PER_COLUMN):
        difference = item.difference or 0
        figures = [f": {both(item)} elsewhere."]
        if reply.controls:
            figures = [f": by {points(difference)}, with ", *held_constant(reply)]
        start = [name_of(item), " comes"]
        if item in worst:
            start = [f"{TONES[sentiment][0]} of any kind come"]
        elif sentiment:
            start = [*about(item, sentiment), " come"]
        yield [
            *start,
            f" up {'more' if difference > 0 else 'less'} where ",
            *(column(reply.column), " is ", own(item.group)),
            *figures,
        ]


def _matters(report: Report, reply: ImpactReply) -> Iterator[Sentence]:
    """The topics that pull the mean furthest down and furthest up, the stronger first."""
    found = sorted(filter(report.supports, reply.items), key=lambda i: -abs(i.change_without or 0))
    lower = [item for item in found if (item.effect or 0) < 0]
    higher = [item for item in found if (item.effect or 0) > 0]
    scale, unit = reply.mean or 0, f" {reply.unit}" if reply.unit else ""
    for item in sorted(lower[:1] + higher[:1], key=found.index):
        others = scale + (item.change_without or 0)
        yield sentence(
            f"{{name}} goes with a {'lower' if item in lower else 'higher'} {{column}}: "
            f"{amount(item.mean_score, scale)}{{unit}} on average in its "
            f"{counted(item.n_documents, 'text')}, against {amount(others, scale)} in the others.",
            name=name_of(item),
            column=column(reply.column),
            unit=unit,
        )


def _absences(report: Report) -> Iterator[Sentence]:
    """What was looked for and not found is a finding too."""
    ranked = report.ranked
    absent = [["a new subject"]] if report.subjects and not report.subjects.items else []
    has_moved = report.new_subjects or ranked.surges or moved(ranked.topics + ranked.complaints)
    if report.trends and not (has_moved or any(clearest(report, t.reply) for t in report.trends)):
        absent.append([f"a {ranked.by} that stands out"])
    differing = {
        each.reply.column
        for each in report.differences
        if differs(report, each) or clearest(report, each.reply)
    }
    alike = {
        reply.column: f"a difference{f' in {TONES[tone][0].lower()}' * bool(tone)} by "
        for reply, tone, _ in report.differences
        if reply.column not in differing
    }
    absent += [[words, column(name)] for name, words in alike.items()]
    is_linked = any(item.impact and item.impact.clear for item in ranked.complaints + ranked.praise)
    absent += [
        ["a link with ", column(reply.column)]
        for reply, _ in report.impacts[is_linked:]
        if not any(map(report.supports, reply.items))
    ]
    if absent:
        yield ["These texts give no clear evidence of ", *listed(absent, "or"), "."]


def both(item: Comparison) -> str:
    share = item.share or 0
    return f"{percent(share)}, against {percent(share - (item.difference or 0))}"


def _one_for_each_topic(items: Iterable[Comparison], told: set[Key]) -> Iterator[Comparison]:
    for item in items:
        if key(item) not in told:
            told.add(key(item))
            yield item
