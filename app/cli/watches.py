"""`slda watch`, `watches`, `unwatch`, `alerts` and `alert`."""

from itertools import islice
from typing import Annotated

from rich.table import Column
from typer import Argument, Option

from app.cli import options
from app.cli.display import print_table
from app.cli.terminal import err, one_line, out, print_json, warn
from slda_client import Client
from slda_client.replies import Alert, Watch

_KINDS = {"rise": "Rise", "negative": "Turned negative", "new_subject": "New subject"}
_SHOWN_CHARS = 200

OfModel = Annotated[str | None, Argument(help="Only those of this model or alias.")]
Limit = Annotated[int, Option(min=1, help="The most to print.")]


@options.connected
def watch(
    client: Client,
    model: options.ModelName,
    period: Annotated[str | None, Option(help="day (the default), week, month or longer.")] = None,
    column: Annotated[str | None, Option(help="Also watch each of its values.")] = None,
    time_zone: Annotated[str | None, Option(help="Such as UTC or Europe/Berlin.")] = None,
    webhook_url: Annotated[str | None, Option(help="Gets each alert.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Raise alerts on the rows that are appended from now on. Prints the watch's id."""
    made = client.watches.create(
        model, period=period, column=column, time_zone=time_zone, webhook_url=webhook_url
    )
    if as_json:
        print_json(made.model_dump(mode="json"))
        return
    warn(made.warnings)
    print(made.id)
    if made.webhook_secret:
        err.print("The secret that verifies its webhooks is shown only now:")
        print(made.webhook_secret)


@options.connected
def watches(client: Client, model: OfModel = None, as_json: options.AsJson = False) -> None:
    """List the watches."""
    items = list(client.watches.list(model))
    if as_json:
        print_json({"items": [each.model_dump(mode="json") for each in items]})
    elif items:
        warn(f"{each.id}: {warning}" for each in items for warning in each.warnings)
        rows = list(map(_cells, items))
        print_table([Column("Id", no_wrap=True), "Model", "Period", "Column", "Webhook"], rows)
    else:
        err.print("There are no watches. Make one with `slda watch MODEL`.")


@options.connected
def unwatch(client: Client, watch_id: Annotated[str, Argument(help="A watch's id.")]) -> None:
    """Delete a watch, with its alerts."""
    client.watches.delete(watch_id)


@options.connected
def alerts(
    client: Client,
    model: OfModel = None,
    watch: Annotated[str | None, Option(help="Only those of this watch.")] = None,
    kind: Annotated[str | None, Option(help="rise, negative or new_subject.")] = None,
    ongoing: Annotated[bool | None, Option("--ongoing/--ended", help="Only those.")] = None,
    wait: Annotated[bool, Option("--wait", help="Until appended rows are checked.")] = False,
    limit: Limit = 20,
    as_json: options.AsJson = False,
) -> None:
    """List the alerts, newest first."""
    asked = [client.watches.get(watch)] if watch else list(client.watches.list(model))
    asked = [client.watches.wait(each.id) for each in asked] if wait else asked
    items = list(islice(client.alerts.list(watch, model=model, kind=kind, ongoing=ongoing), limit))
    if as_json:
        print_json({"items": [each.model_dump(mode="json") for each in items]})
        return
    warn(dict.fromkeys(warning for each in asked for warning in each.warnings))
    if not all(each.up_to_date for each in asked):
        warn(["Some rows have yet to be checked. Pass --wait to wait for them."])
    for item in items:
        _print(item)
    if not items:
        err.print("There are no alerts." if asked else "Nothing is watched. See `slda watch`.")


@options.connected
def alert(
    client: Client,
    alert_id: Annotated[str, Argument(help="An alert's id.")],
    period: Annotated[str | None, Option(help="Only the rows of this one.")] = None,
    resend: Annotated[bool, Option("--resend", help="Send its webhook again.")] = False,
    limit: Limit = 20,
    as_json: options.AsJson = False,
) -> None:
    """Show an alert with the rows that it counted."""
    item = client.alerts.resend(alert_id) if resend else client.alerts.get(alert_id)
    rows = list(islice(client.alerts.documents(alert_id, period=period), limit))
    if as_json:
        documents = [row.model_dump(mode="json") for row in rows]
        print_json(item.model_dump(mode="json") | {"documents": documents})
        return
    _print(item)
    lines = [[row.id, (row.date or "")[:10], row.text[:_SHOWN_CHARS]] for row in rows]
    print_table([Column("Id", no_wrap=True), Column("Date", no_wrap=True), "Text"], lines)


def _cells(item: Watch) -> list[str]:
    model = item.alias or item.model_id or ""
    return [item.id, model, item.period, item.column or "", item.webhook_url or ""]


def _print(item: Alert) -> None:
    group = "" if item.group is None else f" ({item.column}: {item.group or 'blank'})"
    out.print(one_line(f"{_KINDS.get(item.kind, item.kind)}: {item.name}{group}"), style="bold")
    for each in item.periods:
        expected = "" if item.kind == "new_subject" else f", against {each.expected:,.0f} expected"
        out.print(f"  {each.period}: {each.n_documents:,} rows{expected}")
    for quote in item.quotes:
        out.print(f"  “{one_line(quote)}”")
    facts = [item.id, "ongoing" if item.ongoing else "ended", f"p = {item.p_value:.1g}"]
    if delivery := item.delivery:
        facts.append(f"webhook {delivery.status}" + f": {delivery.error}" * bool(delivery.error))
    out.print(f"  {one_line(', '.join(facts))}\n", style="dim")
