"""`slda find` and `slda erase`."""

import re
import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Column
from typer import Argument, BadParameter, Option

from app.cli import options
from app.cli.display import print_table, tag_label, why_untagged
from app.cli.findings import Tagged, Themes, collection_of
from app.cli.options import given
from app.cli.terminal import err, fail, one_line, print_json, warn
from app.core.spans import spanned
from slda_client import Client
from slda_client.replies import Erasure, TaggedDocument

_CORPUS_ID = re.compile("cor_(demo|[0-9a-f]{23})")
_PAGE_ROWS = 1_000
_SHOWN_CHARS = 200
_READ_CHARS = 10_000  # A passage may lie far into its text.


@options.connected
def find(
    client: Client,
    source: Tagged,
    words: Annotated[
        list[str] | None, Argument(help="""All must occur. A phrase is '"in quotes"'.""")
    ] = None,
    topic: options.Topics = None,
    theme: Themes = None,
    sentiment: options.Sentiment = None,
    status: options.Statuses = None,
    where: options.Where = None,
    first: options.From = None,
    to: options.To = None,
    unsure: options.Unsure = None,
    moved_since: options.MovedSince = None,
    order: Annotated[str, Option(help="probability, uncertain or date.")] = "probability",
    limit: Annotated[int, Option(min=1, help="The most rows to print.")] = 20,
    as_json: options.AsJson = False,
) -> None:
    """Search the tagged rows by words, and filter them by topic, tone, column and date."""
    query = given(q=" ".join(words or ()), topic=topic, where=where, from_=first, to=to)
    query |= given(unsure=unsure, moved_since=moved_since, sentiment=sentiment, status=status)
    query |= given(theme=theme, order=order, max_chars=None if as_json else _READ_CHARS)
    resource = collection_of(client, source)
    reply = resource.find(source, limit=min(limit, _PAGE_ROWS), **query)
    items = reply.items
    if len(items) < min(limit, reply.n_matching):
        items = list(islice(resource.documents(source, **query), limit))
    if as_json:
        whole = reply.model_copy(update={"items": items})
        print_json(whole.model_dump(mode="json", exclude={"next_cursor"}))
        return
    warn(reply.warnings)
    if items and theme:
        topic = [*(topic or ()), *_topics_of(client, reply.model_id, theme)]
    if items:
        lines = [line for row in items for line in _lines(row, topic, sentiment)]
        print_table([Column("Id", no_wrap=True), "Tag", "Text"], lines)
    err.print(f"Matching rows: {reply.n_matching:,}. Shown: {len(items):,}.")


@options.connected
def erase(
    client: Client,
    corpus: Annotated[str, Argument(help="A corpus's id, or a model or alias that has it.")],
    ids: Annotated[list[str] | None, Argument(help="The rows' ids.")] = None,
    ids_from: Annotated[
        Path | None, Option(help="A UTF-8 file with an id on each line, or - for stdin.")
    ] = None,
    search: Annotated[str | None, Option(help="Also the rows whose text has these words.")] = None,
    where: options.Where = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show the rows.")] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Erase rows for good, and from every model what only they held. An unknown id exits with 1."""
    wanted = list(dict.fromkeys([*(ids or ()), *(_read_ids(ids_from) if ids_from else ())]))
    has_filter = bool((search or "").strip() or where)
    if not (wanted or has_filter):
        choices = "name the rows to erase, or pass --ids-from, --search or --where."
        raise BadParameter(choices, param_hint="IDS")
    corpus_id = corpus if _CORPUS_ID.fullmatch(corpus) else client.models.get(corpus).corpus_id
    if corpus_id is None:
        fail("This model was imported, so it has no rows here.")
    if has_filter:
        wanted += (each.id for each in client.corpora.documents(corpus_id, q=search, where=where))
        if not wanted:
            fail("No row matches.")
    if not (yes or dry_run):
        if not sys.stdin.isatty():
            fail("Erasing cannot be undone. Pass --yes to go on.")
        _confirm(client, corpus_id, wanted)
    reply = client.corpora.erase(corpus_id, wanted, dry_run=dry_run)
    if as_json:
        print_json(reply.model_dump(mode="json"))
    elif dry_run:
        _print_plan(reply)
    else:
        print(f"Rows erased: {reply.n_erased:,}. Documents left: {reply.n_documents:,}.")
    if unknown := reply.unknown_ids:
        more = f" and {len(unknown) - 10:,} more" * (len(unknown) > 10)
        fail(f"No row has these ids: {', '.join(unknown[:10])}{more}.")


def _topics_of(client: Client, model: str, themes: list[str]) -> list[int]:
    keys, topics = set(map(str.casefold, themes)), client.models.topics(model, top_n=1).items
    return [topic.topic for topic in topics if (topic.theme or "").casefold() in keys]


def _lines(row: TaggedDocument, topics: list[int] | None, sentiment: str | None) -> list[list[str]]:
    """One for each tag. Where tags were asked for, only those, each beside its passages."""
    tags = [t for t in row.tags if t.topic in (topics or [t.topic])]
    tags = [t for t in tags if sentiment in (None, t.sentiment)]
    lines = [[row.id, tag_label(tag), ""] for tag in tags]
    lines = lines or [[row.id, why_untagged(row.status), ""]]
    lines[0][2] = _shortened(row.text)
    for line, tag in zip(lines, tags if topics or sentiment else [], strict=False):
        passage = spanned(row.text, ((span.start, span.end) for span in tag.spans))
        line[2] = _shortened(passage) or line[2]
    if row.previous_topics is not None:
        lines[0][1] += f", was {row.previous_topics or 'untagged'}"
    return lines


def _shortened(text: str) -> str:
    return text[:_SHOWN_CHARS] + "…" * (len(text) > _SHOWN_CHARS)


def _read_ids(path: Path) -> list[str]:
    data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    try:
        return [line.strip() for line in data.decode("utf-8-sig").splitlines() if line.strip()]
    except UnicodeDecodeError:
        fail(f"{path} is not UTF-8. Save it as that.")


def _confirm(client: Client, corpus_id: str, ids: list[str]) -> None:
    corpus = client.corpora.get(corpus_id)
    plan = client.corpora.erase(corpus_id, ids, dry_run=True)
    if plan.n_erased:
        _print_plan(plan)
        err.print("The corpus's list of files and its warnings go too, as they may name someone.")
        question = f"Erase them from {one_line(corpus.name or corpus_id)} for good?"
        typer.confirm(question, abort=True, err=True)


def _print_plan(plan: Erasure) -> None:
    if plan.documents:
        rows = [[each.id, each.text] for each in plan.documents]
        print_table([Column("Id", no_wrap=True), "Text"], rows)
    print(f"Rows to erase: {plan.n_erased:,}. Documents that would be left: {plan.n_documents:,}.")
