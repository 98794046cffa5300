"""`slda compare` and `slda impact`."""

import re
from typing import Annotated, Any

from rich.table import Column
from typer import Argument, Option

from app.cli import options
from app.cli.display import print_table
from app.cli.options import given
from app.cli.terminal import connect, one_line, print_json, warn
from slda_client import Client

_BATCH_ID = re.compile("bat_[0-9a-f]{23}")

Tagged = Annotated[str, Argument(help="A model's id or an alias, or a batch's id.")]
WeightColumn = Annotated[str | None, Option(help="A column of survey weights.")]
Controls = Annotated[list[str] | None, Option(help="Hold this column constant. Repeatable.")]
Decimal = Annotated[str | None, Option(help="point or comma, for numbers such as 1,234.")]
TimeZone = Annotated[
    str | None, Option(help="Whose days, such as UTC. By default each date's own, as written.")
]
_All = Annotated[bool, Option("--all", help="Also list what may be chance.")]


def compare(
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
    show_all: _All = False,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Print the topics whose share differs between groups, or between periods."""
    query = given(column=column, by=by, reference=reference, against=against, control=control)
    query |= given(weight_column=weight_column, decimal=decimal, from_=first, to=to, where=where)
    query |= given(time_zone=time_zone, measure=measure)
    with connect(url, api_key) as client:
        reply = collection_of(client, source).compare(source, **query)
        if as_json:
            print_json(reply.model_dump(mode="json"))
            return
        warn(reply.warnings)
        is_share = reply.measure == "share"
        items = sorted(_shown(reply.items, show_all), key=lambda item: -abs(item.difference or 0))
        rows = [
            [
                item.name or "",
                item.group or "(blank)",
                _figure(item.share if is_share else item.mean_probability, item.interval, ".1%"),
                _figure(item.difference, item.difference_interval, "+.1%"),
                _figure(item.q_value, None, ".2g"),
            ]
            for item in items
        ]
        others = {"rest": "the other rows", "previous": "the period before"}
        other = others.get(reply.against) or reply.reference or "the reference"
        what = "Shares" if is_share else "Mean probabilities"
        print(one_line(f"{what} of each group against {other}, with 95% intervals."))
        _print_findings(["Topic", "Group"], [reply.measure.title(), "Difference", "q"], rows)


def impact(
    source: Tagged,
    column: Annotated[str, Argument(help="A column of scores, such as ratings or hours.")],
    weight_column: WeightColumn = None,
    decimal: Decimal = None,
    first: options.From = None,
    to: options.To = None,
    time_zone: TimeZone = None,
    where: options.Where = None,
    show_all: _All = False,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Print the topics that go with a lower or a higher score."""
    query = given(weight_column=weight_column, decimal=decimal, from_=first, to=to, where=where)
    query |= given(time_zone=time_zone)
    with connect(url, api_key) as client:
        reply = collection_of(client, source).impact(source, column, **query)
        if as_json:
            print_json(reply.model_dump(mode="json"))
            return
        warn(reply.warnings)
        rows = [
            [
                item.name or "",
                f"{item.n_documents:,}",
                _figure(item.mean_score, None, ",.2f"),
                _figure(item.effect, item.interval, "+,.2f"),
                _figure(item.change_without, None, "+,.2f"),
                _figure(item.q_value, None, ".2g"),
            ]
            for item in sorted(_shown(reply.items, show_all), key=lambda item: item.effect or 0)
        ]
        if reply.mean is not None:
            mean = f"{reply.mean:,.2f} {reply.unit or ''}"
            print(one_line(f"The mean of {reply.column} is {mean} in {reply.n_documents:,} rows."))
        _print_findings(["Topic"], ["Rows", "Mean", "Effect", "Change without them", "q"], rows)


def collection_of(client: Client, source: str) -> Any:
    return client.batches if _BATCH_ID.fullmatch(source) else client.models


def _shown(items: list[Any], show_all: bool) -> list[Any]:
    return [item for item in items if show_all or item.clear]


def _figure(value: float | None, interval: list[float] | None, form: str) -> str:
    if value is None:
        return ""
    return f"{value:{form}}" + (
        f" ({interval[0]:{form}} to {interval[1]:{form}})" if interval else ""
    )


def _print_findings(texts: list[str], numbers: list[str], rows: list[list[str]]) -> None:
    if rows:
        print_table([*texts, *(Column(name, justify="right") for name in numbers)], rows)
    else:
        print("Nothing differs by more than chance would explain. --all lists every figure.")
