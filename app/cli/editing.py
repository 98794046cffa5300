"""`slda edit`: each edit prints the new version's id, for the next command to take."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer
from typer import Argument, BadParameter, Option

from app.cli import options
from app.cli.options import given
from app.cli.terminal import connect, err, one_line, print_json
from app.cli.uploading import follow

commands = typer.Typer(
    help="Correct a model's topics. Each edit makes a new version.", no_args_is_help=True
)

Topic = Annotated[int, Argument(min=0, help="A topic's number.")]
Word = Annotated[str, Argument(help="In any of its forms.")]
Alias = Annotated[str | None, Option(help="Point this alias to the new version.")]
Corpus = Annotated[str | None, Option(help="The id of a corpus, for a model that has none.")]


@dataclass(frozen=True)
class _Request:
    model: str
    alias: str | None
    corpus: str | None
    as_json: bool
    url: str | None
    api_key: str | None

    def send(self, **edit: Any) -> None:
        with connect(self.url, self.api_key) as client:
            if self.alias is not None:
                from app.models.aliases.service import check_alias_name  # slow to import

                check_alias_name(self.alias)
            queued = client.models.edit(self.model, [given(**edit)], corpus_id=self.corpus)
            follow(client, queued.job_id)
            model = client.models.get(queued.id)
            err.print(one_line(model.last_edit or ""))
            if self.as_json:
                print_json(model.model_dump(mode="json"))
            else:
                print(model.id)
            if self.alias is not None:
                client.aliases.set(self.alias, model.id)
                err.print(f"The alias {self.alias} now points to it.")


@commands.command()
def merge(
    model: options.ModelName,
    topics: Annotated[list[int], Argument(min=0, help="Two or more. The first takes the others.")],
    name: Annotated[str | None, Option(help="By default, the first topic's.")] = None,
    alias: Alias = None,
    corpus: Corpus = None,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Make one topic of several."""
    if len(topics) < 2:
        raise BadParameter("name two topics or more.", param_hint="TOPICS")
    _Request(model, alias, corpus, as_json, url, api_key).send(op="merge", topics=topics, name=name)


@commands.command()
def split(
    model: options.ModelName,
    topic: Topic,
    parts: Annotated[int, Option(min=2, help="The largest keeps the topic's number.")] = 2,
    alias: Alias = None,
    corpus: Corpus = None,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Make several topics of one."""
    request = _Request(model, alias, corpus, as_json, url, api_key)
    request.send(op="split", topic=topic, n_parts=parts)


@commands.command()
def dissolve(
    model: options.ModelName,
    topic: Topic,
    alias: Alias = None,
    corpus: Corpus = None,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Give a topic's rows to the other topics."""
    _Request(model, alias, corpus, as_json, url, api_key).send(op="dissolve", topic=topic)


@commands.command()
def add_word(
    model: options.ModelName,
    word: Word,
    topic: Topic,
    alias: Alias = None,
    corpus: Corpus = None,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Make a word one of a topic's first."""
    request = _Request(model, alias, corpus, as_json, url, api_key)
    request.send(op="add_word", word=word, topic=topic)


@commands.command()
def remove_word(
    model: options.ModelName,
    word: Word,
    topic: Annotated[int | None, Argument(min=0, help="By default, every topic.")] = None,
    alias: Alias = None,
    corpus: Corpus = None,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Take a word out of a topic."""
    request = _Request(model, alias, corpus, as_json, url, api_key)
    request.send(op="remove_word", word=word, topic=topic)


@commands.command()
def assign(
    model: options.ModelName,
    topic: Topic,
    ids: Annotated[list[str], Argument(help="The rows' ids.")],
    alias: Alias = None,
    corpus: Corpus = None,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Move rows to a topic, or confirm them in it. The model learns from them."""
    request = _Request(model, alias, corpus, as_json, url, api_key)
    request.send(op="assign", topic=topic, document_ids=ids)


@commands.command()
def add_topic(
    model: options.ModelName,
    name: Annotated[str | None, Argument(help="By default, a phrase from its rows.")] = None,
    ids: Annotated[list[str] | None, Option("--id", help="A row of it. Repeatable.")] = None,
    examples: Annotated[list[str] | None, Option("--example", help="A text. Repeatable.")] = None,
    words: Annotated[list[str] | None, Option("--word", help="A word of it. Repeatable.")] = None,
    ids_from: Annotated[str | None, Option(help="The rows' corpus, if not the model's.")] = None,
    alias: Alias = None,
    corpus: Corpus = None,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Add a topic from rows, examples or words."""
    if not (ids or examples or words):
        raise BadParameter("give --id, --example or --word.")
    _Request(model, alias, corpus, as_json, url, api_key).send(
        op="add_topic",
        name=name,
        document_ids=ids,
        corpus_id=ids_from,
        examples=examples,
        words=words,
    )
