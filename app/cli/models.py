"""Commands that show, name and download what a model holds."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from app.cli import options
from app.cli.display import print_models, print_themes, print_topics
from app.cli.findings import Level, Tagged, Themes, collection_of
from app.cli.inference import answering
from app.cli.terminal import err, fail, one_line, print_json, warn
from slda_client import Client

_TABLES = (".csv", ".xlsx", ".jsonl", ".parquet")
_DOWNLOADS = (*_TABLES, ".slda", ".zip")


@options.connected
def models(
    client: Client,
    as_json: options.AsJson = False,
    versions: Annotated[bool, Option("--versions", help="Superseded versions too.")] = False,
) -> None:
    """List the service's models, newest first."""
    aliases = defaultdict(list)
    for alias in client.aliases.list():
        aliases[alias.model_id].append(alias.name)
    # A version that an alias serves, or that is still being made, is always worth seeing.
    found = [
        model
        for model in client.models.list()
        if versions or not model.superseded or model.id in aliases or model.status != "succeeded"
    ]
    if as_json:
        print_json({"items": [model.model_dump(mode="json") for model in found]})
        return
    print_models(found, aliases)


def topics(
    model: options.ModelOrFile,
    top_n: Annotated[int, Option(min=0, help="Words per topic; 0 for all.")] = 10,
    relevance: Annotated[
        bool, Option("--relevance", help="Favour words that are rare outside the topic.")
    ] = False,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
    quotes: Annotated[
        bool, Option("--quotes", help="Show typical texts, not words. Needs the `read` scope.")
    ] = False,
) -> None:
    """Print a model's topics, the largest first."""
    with answering(model, url, api_key) as source:
        rank = "relevance" if relevance else "probability"
        reply = source.topics(top_n=top_n, rank=rank)
        if as_json:
            print_json(reply.model_dump(mode="json"))
        else:
            print_topics(reply.items, quotes=quotes)


@options.connected
def rename(
    client: Client,
    model: options.ModelName,
    topic: Annotated[int, Argument(help="The topic's number.")],
    name: Annotated[str, Argument(help="Its new name.")],
    theme: Annotated[str | None, Option(help="Also put it in this group.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Name a topic."""
    if theme is None:
        changed = client.models.change_topic(model, topic, name=name)
    else:
        changed = client.models.change_topic(model, topic, name=name, theme=theme or None)
    if as_json:
        print_json(changed.model_dump(mode="json"))
    else:
        print(f"Topic {topic} is now called {one_line(changed.name)}.")


@options.connected
def themes(
    client: Client,
    model: options.ModelName,
    theme: Annotated[str | None, Argument(help="A theme to change, or a new one.")] = None,
    add: Annotated[list[int] | None, Option(help="Move this topic to it. Repeatable.")] = None,
    name: Annotated[
        str | None, Option("--rename", help="Another theme's name joins the two; '' removes it.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Print a model's themes with their totals, or change one."""
    if (theme is None) != (name is None and not add):
        raise BadParameter("give it with --add or --rename, or none of them.", param_hint="THEME")
    for topic in add or ():
        client.models.change_topic(model, topic, theme=theme or None)
    if name is not None:
        client.models.change_theme(model, theme or None, name or None)
    reply = client.models.topics(model, top_n=1)
    if reply.themes is None:
        fail("This model has no rows here, so its themes have no totals. Try `slda topics`.")
    if as_json:
        print_json({"items": [each.model_dump(mode="json") for each in reply.themes]})
    else:
        print_themes(reply.themes, reply.items)


@options.connected
def download(
    client: Client,
    model: Tagged,
    file: Annotated[
        Path,
        Argument(
            help="Rows as .csv, .xlsx, .jsonl or .parquet; the model as .slda; a bundle as .zip."
        ),
    ],
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    delimiter: Annotated[
        str, Option(help="For .csv: comma, tab, or semicolon, which has decimal commas.")
    ] = "comma",
    layout: Annotated[
        str | None,
        Option(help="wide: a 0/1 column for each topic. long: a row for each tag and its passage."),
    ] = None,
    level: Level = None,
    search: options.Search = None,
    topic: options.Topics = None,
    theme: Themes = None,
    sentiment: options.Sentiment = None,
    status: options.Statuses = None,
    where: options.Where = None,
    first: options.From = None,
    to: options.To = None,
    unsure: options.Unsure = None,
    moved_since: options.MovedSince = None,
) -> None:
    """Save the uploaded rows with their tags, the model, or a bundle for pandas and R."""
    if file.suffix.lower() not in _DOWNLOADS:
        raise BadParameter(f"end its name in one of {', '.join(_DOWNLOADS)}.", param_hint="FILE")
    filters = options.given(q=search, topic=topic, where=where, from_=first, to=to, unsure=unsure)
    filters |= options.given(moved_since=moved_since, sentiment=sentiment, status=status)
    filters |= options.given(layout=layout, level=level, theme=theme)
    if filters and file.suffix.lower() not in _TABLES:
        raise BadParameter(f"filters and layouts are for {', '.join(_TABLES)}.", param_hint="FILE")
    if not file.parent.is_dir():
        raise BadParameter("its folder does not exist.", param_hint="FILE")
    if file.exists() and not force:
        raise BadParameter("it exists. Pass --force to replace it.", param_hint="FILE")
    if file.suffix.lower() == ".slda":
        client.models.export_file(model, file)
    elif file.suffix.lower() == ".zip":
        warn(client.models.download_bundle(model, file))
    else:
        resource = collection_of(client, model)
        warn(resource.download_assignments(model, file, delimiter=delimiter, **filters))
    err.print(one_line(f"Saved {file}."))
