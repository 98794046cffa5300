"""What fits into a chart. The workbook's tables have the rest."""

from app.analysis.compare.schemas import ComparedGroup, CompareReply, Comparison
from app.analysis.impact import ImpactReply, TopicImpact
from app.exports.report.content import Report
from app.exports.report.headlines import clearest

_MAX_SCORED = 30


def by_topic(report: Report, reply: CompareReply, most: int) -> list[list[Comparison]]:
    """Each topic's items. Topics with the clearest differences come first, then the largest."""
    items: dict[int | None, list[Comparison]] = {}
    for item in reply.items:
        items.setdefault(item.topic, []).append(item)
    order = dict.fromkeys([*(item.topic for item in clearest(report, reply)), *report.topics])
    return [items[topic] for topic in order if topic in items][:most]


def chief_groups(report: Report, reply: CompareReply, most: int) -> dict[int, ComparedGroup]:
    """By their places: those with the clearest differences, then the largest."""
    large = [group for group in reply.groups if not group.too_small]
    largest = sorted(large, key=lambda group: -group.n_documents)
    order = dict.fromkeys([i.group for i in clearest(report, reply)] + [g.group for g in largest])
    chosen = list(order)[:most]
    return {place: group for place, group in enumerate(reply.groups) if group.group in chosen}


def highest_end(series: list[list[Comparison]], groups: dict[int, ComparedGroup]) -> float:
    """Of these groups' intervals, which share one scale."""
    return max(end for items in series for n in groups for end in items[n].interval or [0])


def chief_impacts(report: Report, reply: ImpactReply) -> list[TopicImpact]:
    """Those that move the mean most, from the lowest score to the highest."""
    items = [i for i in reply.items if i.topic in report.topics and i.mean_score_interval]
    items.sort(key=lambda item: (not report.supports(item), -abs(item.change_without or 0)))
    return sorted(items[:_MAX_SCORED], key=lambda item: item.mean_score or 0)
