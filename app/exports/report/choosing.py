"""Which of a report's many figures fit into a sentence or a chart."""

from typing import NamedTuple

from app.analysis.compare import ComparedGroup, CompareReply, Comparison
from app.analysis.direction import Better
from app.analysis.impact import ImpactReply, TopicImpact
from app.analysis.priorities import PrioritiesReply, Priority
from app.exports.report.content import Compared, Key, Report, key
from app.tagging.columns import load_column, load_grouping

_MAX_SCORED = 30
_HOT = 1 / 3  # of a group's share lies above the others', so it is half as high again


def worth_telling(items: list[Priority]) -> list[Priority]:
    return [item for item in items if not item.aside]


def in_general(items: list[Priority]) -> list[Priority]:
    return [item for item in items if item.aside == "general"]


def shift(item: Priority) -> float:
    """How far its share rose, or 0 if that may be chance."""
    moved = item.movement
    return moved.new_share - moved.old_share if moved and moved.clear else 0


def moved(items: list[Priority]) -> list[Priority]:
    return sorted(filter(shift, items), key=lambda item: -abs(shift(item)))


def pull(item: Priority | None) -> float:
    """What its rows do to the overall mean."""
    return -(item.impact.change_without or 0) if item and item.impact else 0


def verdict(change: float, better: Better | None) -> str:
    """A class of the style sheet. `higher` is better for praise, and `lower` for complaints."""
    if not change or better is None:
        return "marked" if change else "plain"
    return "good" if (change > 0) == (better == "higher") else "bad"


class Line(NamedTuple):
    """A topic or a theme in the picture of them all."""

    whole: Priority
    complaint: Priority | None
    praise: Priority | None
    is_heading: bool


def lines(report: Report) -> list[Line]:
    """The largest first. Where there are themes, each is followed by its topics."""
    topics = lines_of(report.ranked)
    if not report.themes:
        return topics
    themes = sorted(lines_of(report.themes), key=lambda line: line.whole.theme is None)
    return [
        line
        for theme in themes
        for line in (
            theme._replace(is_heading=True),
            *(topic for topic in topics if topic.whole.theme == theme.whole.theme),
        )
    ]


def lines_of(ranked: PrioritiesReply) -> list[Line]:
    bad, good = (
        {key(item): item for item in items if item.sentiment}
        for items in (ranked.complaints, ranked.praise)
    )
    return [Line(item, bad.get(key(item)), good.get(key(item)), False) for item in ranked.topics]


def clearest(report: Report, reply: CompareReply) -> list[Comparison]:
    """The supported differences, by how large they are at the least."""
    return sorted(filter(report.supports, reply.items), key=lambda i: (i.obvious, -_at_least(i)))


def _at_least(item: Comparison) -> float:
    return min(map(abs, item.difference_interval or [0]))


def differs(report: Report, compared: Compared) -> bool:
    topics = clearest(report, compared.reply)
    return any(item.clear for item in compared.totals) or not all(item.obvious for item in topics)


def of_named_groups(
    report: Report, reply: CompareReply, items: list[Comparison] | None = None
) -> list[Comparison]:
    """The clear ones of `items`, by default the topics', in named groups and not obvious."""
    grouping = load_grouping(report.tagging, load_column(report.tagging, reply.column or ""))
    unnamed = {None, *grouping.no_answers}
    items = clearest(report, reply) if items is None else items
    clear = (
        item for item in items if item.clear and item.group not in unnamed and not item.obvious
    )
    return sorted(clear, key=lambda item: -_at_least(item))


def hot_spots(report: Report) -> dict[Key, tuple[str, Comparison]]:
    """For each complaint, the column and the group in which it stands out most."""
    found = [
        (reply.column or "", item)
        for reply, sentiment, _ in report.differences
        if sentiment == "negative"
        for item in of_named_groups(report, reply)
        if (item.difference or 0) > _HOT * (item.share or 0)
    ]
    return {key(pair[1]): pair for pair in sorted(found, key=lambda pair: _at_least(pair[1]))}


def by_topic(report: Report, reply: CompareReply, most: int) -> list[list[Comparison]]:
    """Each topic's items. The clearest differences come first, then complaints, then the rest."""
    items: dict[Key, list[Comparison]] = {}
    for item in reply.items:
        items.setdefault(key(item), []).append(item)
    first: list[Comparison | Priority] = [*clearest(report, reply)]
    first += worth_telling(report.ranked.complaints)
    order = dict.fromkeys([*map(key, first), *report.topics])
    return [items[topic] for topic in order if topic in items][:most]


def chief_groups(report: Report, reply: CompareReply, most: int) -> dict[int, ComparedGroup]:
    """By their places: those with the clearest differences, then the largest."""
    large = [group for group in reply.groups if not group.too_small]
    largest = sorted(large, key=lambda group: -group.n_documents)
    order = dict.fromkeys([i.group for i in clearest(report, reply)] + [g.group for g in largest])
    chosen = list(order)[:most]
    return {place: group for place, group in enumerate(reply.groups) if group.group in chosen}


def chief_impacts(report: Report, reply: ImpactReply) -> list[TopicImpact]:
    """Those that move the mean most, from the lowest score to the highest."""
    items = [i for i in reply.items if key(i) in report.topics and i.mean_score_interval]
    items.sort(key=lambda item: (not report.supports(item), -abs(item.change_without or 0)))
    return sorted(items[:_MAX_SCORED], key=lambda item: item.mean_score or 0)
