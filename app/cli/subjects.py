"""`slda new-subjects`."""

from typing import Annotated

from rich.table import Column
from typer import BadParameter, Option

from app.cli import options
from app.cli.display import print_table
from app.cli.findings import Tagged, TimeZone, collection_of
from app.cli.terminal import connect, err, one_line, print_json, warn
from slda_client.replies import NewSubject, NewSubjects


def new_subjects(
    source: Tagged,
    first: Annotated[
        str | None, Option("--from", help="The first new day, or a period such as 2024-03.")
    ] = None,
    time_zone: TimeZone = None,
    make_topic: Annotated[
        list[int] | None, Option(min=1, help="Make the subject of this number a topic. Repeatable.")
    ] = None,
    as_json: options.AsJson = False,
    url: options.Url = None,
    api_key: options.ApiKey = None,
) -> None:
    """Print the subjects that are new, and the topics that rose or fell."""
    with connect(url, api_key) as client:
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
        _print(reply)


def _print(reply: NewSubjects) -> None:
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
            f"{c.old_share:.1%}",
            f"{c.new_share:.1%}",
            f"{c.difference:+.1%}",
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
    size = f"{subject.n_documents:,} rows ({subject.document_share:.1%})"
    print(f"\n{number}. {one_line(subject.name)}: {size}, p = {subject.p_value:.2g}")
    lines = [f"Words: {', '.join(subject.words)}", *(f"“{quote}”" for quote in subject.quotes)]
    if subject.nearest_topic is not None:
        place = "Has its own topic" if subject.is_a_topic else "Now mostly counted under"
        lines.append(f"{place}: {subject.nearest_topic_name} [{subject.nearest_topic}]")
    for line in lines:
        print(f"   {one_line(line)}")
