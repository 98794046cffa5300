"""`slda priorities`, `slda compare`, `slda impact` and `slda new-subjects`."""

import re
from typing import Annotated, Any

from rich.table import Column
from typer import Argument, BadParameter, Option

from app.cli import options
from app.cli.display import ABOUT_SHARES, NO_THEME, print_table
from app.cli.options import given
from app.cli.terminal import err, one_line, print_json, warn
from app.core.figures import Figure
from slda_client import Client
from slda_client.replies import NewSubject, NewSubjects, Priorities, Priority

_BATCH_ID = re.compile("bat_[0-9a-f]{23}")

Tagged = Annotated[str, Argument(help="A model's id or an alias, or a batch's id.")]
WeightColumn = Annotated[str | None, Option(help="A column of survey weights.")]
Controls = Annotated[list[str] | None, Option(help="Hold this column constant. Repeatable.")]
Decimal = Annotated[str | None, Option(help="point or comma, for numbers such as 1,234.")]
TimeZone = Annotated[
    str | None, Option(help="Whose days, such as UTC. By default each date's own, as written.")
]
Better = Annotated[
    str | None, Option(help="The score's good end: higher or lower. By default the tones tell.")
]
Feedback = Annotated[
    bool | None,
    Option("--feedback/--no-feedback", help="Whether negative texts are complaints, unlike news."),
]
NewFrom = Annotated[
    str | None, Option(help="Where the new rows start, such as 2024-03. By default --from.")
]
Level = Annotated[str | None, Option(help="Count by topic, or by theme.")]
Themes = Annotated[list[str] | None, Option(help="Only rows of this theme. Repeatable.")]
_All = Annotated[bool, Option("--all", help="Also list what may be chance.")]


@options.connected
def priorities(
    client: Client,
    source: Tagged,
    score: Annotated[
        str | None, Option(help="A column of numbers, or none. By default it is chosen.")
    ] = None,
    better: Better = None,
    feedback: Feedback = None,
    level: Level = None,
    weight_column: WeightColumn = None,
    decimal: Decimal = None,
    search: options.Search = None,
    where: options.Where = None,
    first: options.From = None,
    to: options.To = None,
    new_from: NewFrom = None,
    time_zone: TimeZone = None,
    limit: Annotated[int, Option(min=1, help="The most of each list to print.")] = 10,
    as_json: options.AsJson = False,
) -> None:
    """Print what people complain of and what they praise, the costliest complaint first."""
    query = given(score=score, better=better, weight_column=weight_column, decimal=decimal)
    query |= given(q=search, where=where, from_=first, to=to, new_from=new_from, level=level)
    query |= given(time_zone=time_zone, feedback=feedback)
    reply: Priorities = collection_of(client, source).priorities(source, **query)
    if as_json:
        print_json(reply.model_dump(mode="json"))
        return
    warn(reply.warnings)
    titles = ("Complaints", "Praise") if reply.basis == "tone" else ("Worse score", "Better score")
    lists = dict(zip(titles, (reply.complaints, reply.praise), strict=True))
    if not reply.complaints and not reply.praise:
        print("Nothing tells complaints from praise in these rows.\n")
        lists = {"Topics": reply.topics}
    for title, items in lists.items():
        print(f"{title}, in {reply.n_documents:,} rows: {len(items) or 'none'}")
        for number, item in enumerate([i for i in items if not i.aside][:limit], 1):
            _print_priority(number, item, reply)
        if general := [f"{i.name} ({i.count:,})" for i in items if i.aside == "general"]:
            print(one_line(f"Left out as too general to act on: {', '.join(general)}."))
        print()


def _print_priority(number: int, item: Priority, reply: Priorities) -> None:
    lines = [f"{number:2}. {item.name or NO_THEME}: {item.count:,} rows ({Figure(item.share):.1%})"]
    if reply.score and (link := item.impact) and link.change_without is not None:
        lines.append(
            f"Mean {reply.score.column}: {Figure(link.mean_score or 0):,.2f}. Without them, the "
            f"overall {Figure(reply.score.mean):,.2f} would change by "
            f"{Figure(link.change_without):+,.2f}{'.' if link.clear else ', which may be chance.'}"
        )
    if (moved := item.movement) and moved.clear:
        since = f"since {reply.new_from}" if reply.new_from else "of the new rows"
        now, before = Figure(moved.new_share), Figure(moved.old_share)
        lines.append(f"{now:.1%} {since}, against {before:.1%} before.")
        if cause := moved.cause:
            rows = f"{'more' if cause.grew else 'fewer'} rows where {cause.column} is {cause.group}"
            lines.append(f"Most of that is from {rows}.")
    lines += [f"Their words: {', '.join(item.phrases)}"] * bool(item.phrases)
    lines += [f"“{quote}”" for quote in item.quotes[:2]]
    print("\n    ".join(map(one_line, lines)))


@options.connected
def compare(
    client: Client,
    source: Tagged,
    column: Annotated[str | None, Argument(help="Its values are the groups.")] = None,
    by: Annotated[str | None, Option(help="Or periods: week, month, quarter, year...")] = None,
    reference: Annotated[str | None, Option(help="The group to hold the others against.")] = None,
    against: Annotated[str | None, Option(help="Or: rest, or the previous period.")] = None,
    measure: Annotated[str | None, Option(help="share (of rows), or probability.")] = None,
    weight_column: WeightColumn = None,
    control: Controls = None,
    decimal: Decimal = None,
    first: options.From = None,
    to: options.To = None,
    time_zone: TimeZone = None,
    where: options.Where = None,
    sentiment: options.Sentiment = None,
    level: Level = None,
    show_all: _All = False,
    as_json: options.AsJson = False,
) -> None:
    """Print the topics whose share differs between groups, or between periods."""
    query = given(column=column, by=by, reference=reference, against=against, control=control)
    query |= given(weight_column=weight_column, decimal=decimal, from_=first, to=to, where=where)
    query |= given(time_zone=time_zone, measure=measure, sentiment=sentiment, level=level)
    reply = collection_of(client, source).compare(source, **query)
    if as_json:
        print_json(reply.model_dump(mode="json"))
        return
    warn(reply.warnings)
    is_share = reply.measure == "share"
    items = sorted(_shown(reply.items, show_all), key=lambda item: -abs(item.difference or 0))
    rows = [
        [
            item.name or NO_THEME,
            item.group or "(blank)",
            _figure(item.share if is_share else item.mean_probability, item.interval, ".1%"),
            _figure(item.difference, item.difference_interval, "+.1%"),
            "" if item.q_value is None else f"{item.q_value:.2g}",
        ]
        for item in items
    ]
    others = {"rest": "the other rows", "previous": "the period before"}
    other = others.get(reply.against) or reply.reference or "the reference"
    what = "Shares" if is_share else "Mean probabilities"
    print(one_line(f"{what} of each group against {other}, with 95% intervals."))
    if is_share:
        err.print(ABOUT_SHARES + f" Only {sentiment} tags count." * bool(sentiment))
    _print_findings(
        [reply.level.title(), "Group"], [reply.measure.title(), "Difference", "q"], rows
    )


@options.connected
def impact(
    client: Client,
    source: Tagged,
    column: Annotated[str, Argument(help="A column of scores, such as ratings or hours.")],
    weight_column: WeightColumn = None,
    decimal: Decimal = None,
    first: options.From = None,
    to: options.To = None,
    time_zone: TimeZone = None,
    where: options.Where = None,
    sentiment: options.Sentiment = None,
    level: Level = None,
    show_all: _All = False,
    as_json: options.AsJson = False,
) -> None:
    """Print the topics that go with a lower or a higher score."""
    query = given(weight_column=weight_column, decimal=decimal, from_=first, to=to, where=where)
    query |= given(time_zone=time_zone, sentiment=sentiment, level=level)
    reply = collection_of(client, source).impact(source, column, **query)
    if as_json:
        print_json(reply.model_dump(mode="json"))
        return
    warn(reply.warnings)
    rows = [
        [
            item.name or NO_THEME,
            f"{item.n_documents:,}",
            _figure(item.mean_score, None, ",.2f"),
            _figure(item.effect, item.interval, "+,.2f"),
            _figure(item.change_without, None, "+,.2f"),
            "" if item.q_value is None else f"{item.q_value:.2g}",
        ]
        for item in sorted(_shown(reply.items, show_all), key=lambda item: item.effect or 0)
    ]
    if reply.mean is not None:
        mean = f"{Figure(reply.mean):,.2f} {reply.unit or ''}"
        print(one_line(f"The mean of {reply.column} is {mean} in {reply.n_documents:,} rows."))
    if sentiment:
        err.print(f"Only {sentiment} tags count.")
    numbers = ["Rows", "Mean", "Effect", "Change without them", "q"]
    _print_findings([reply.level.title()], numbers, rows)


def collection_of(client: Client, source: str) -> Any:
    return client.batches if _BATCH_ID.fullmatch(source) else client.models


def _shown(items: list[Any], show_all: bool) -> list[Any]:
    return [item for item in items if show_all or item.clear]


def _figure(value: float | None, interval: list[float] | None, form: str) -> str:
    if value is None:
        return ""
    ends = " to ".join(format(Figure(end), form) for end in interval or ())
    return format(Figure(value), form) + f" ({ends})" * bool(ends)


def _print_findings(texts: list[str], numbers: list[str], rows: list[list[str]]) -> None:
    if rows:
        print_table([*texts, *(Column(name, justify="right") for name in numbers)], rows)
    else:
        print("Nothing differs by more than chance would explain. --all lists every figure.")


@options.connected
def new_subjects(
    client: Client,
    source: Tagged,
    first: Annotated[
        str | None, Option("--from", help="The first new day, or a period such as 2024-03.")
    ] = None,
    time_zone: TimeZone = None,
    make_topic: Annotated[
        list[int] | None, Option(min=1, help="Make the subject of this number a topic. Repeatable.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Print the subjects that are new, and the topics that rose or fell."""
    asked = options.given(from_=first, time_zone=time_zone)
    reply: NewSubjects = collection_of(client, source).new_subjects(source, **asked)
    if make_topic and max(make_topic) > len(reply.items):
        cause = f"there is no subject {max(make_topic)}; {len(reply.items)} were found."
        raise BadParameter(cause, param_hint="--make-topic")
    chosen = [reply.items[number - 1] for number in dict.fromkeys(make_topic or ())]
    model = client.wait(client.models.make_topics(reply, *chosen)) if chosen else None
    if as_json:
        print_json((model or reply).model_dump(mode="json"))
    elif model:
        for topic, subject in enumerate(chosen, (model.n_topics or 0) - len(chosen)):
            err.print(one_line(f"Topic {topic} of the new version is {subject.name}."))
        print(model.id)
    else:
        _print_subjects(reply)


def _print_subjects(reply: NewSubjects) -> None:
    warn(reply.warnings)
    if not reply.compared:
        return
    since = f" from {reply.start}" if reply.start else ""
    rows = f"{reply.n_new:,} rows{since}, against {reply.n_old:,} old ones"
    print(f"New subjects in {rows}: {len(reply.items) or 'none'}.")
    for number, subject in enumerate(reply.items, 1):
        _print_subject(number, subject)
    changes = [
        [
            c.name,
            f"{Figure(c.old_share):.1%}",
            f"{Figure(c.new_share):.1%}",
            f"{Figure(c.difference):+.1%}",
            f"{c.q_value:.2g}",
        ]
        for c in (*reply.rising, *reversed(reply.falling))
    ]
    if not changes:
        print("\nNo topic rose or fell by more than chance would explain.")
        return
    print()
    numbers = (Column(name, justify="right") for name in ("Before", "Now", "Change", "q"))
    print_table(["Topic that rose or fell", *numbers], changes)


def _print_subject(number: int, subject: NewSubject) -> None:
    size = f"{subject.n_documents:,} rows ({Figure(subject.document_share):.1%})"
    print(f"\n{number}. {one_line(subject.name)}: {size}, p = {subject.p_value:.2g}")
    lines = [f"Words: {', '.join(subject.words)}", *(f"“{quote}”" for quote in subject.quotes)]
    if subject.nearest_topic is not None:
        place = "Has its own topic" if subject.is_a_topic else "Now mostly counted under"
        lines.append(f"{place}: {subject.nearest_topic_name} [{subject.nearest_topic}]")
    for line in lines:
        print(f"   {one_line(line)}")
