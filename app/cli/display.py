"""Topics, results and labelled text, for a terminal or a pipe."""

from rich import box
from rich.table import Column, Table
from rich.text import Text

from app.cli.terminal import err, one_line, out, plain
from app.core.figures import Figure
from app.core.spans import spanned
from slda_client.replies import (
    InferResult,
    LabelAgreement,
    LabelsResult,
    Model,
    Tag,
    ThemeSize,
    Topic,
)

_COLOURS = ["cyan", "green", "yellow", "magenta", "blue", "red"]
_COLOURS += [f"bright_{colour}" for colour in _COLOURS]
_UNLIMITED_WIDTH = 100_000
_LEGEND_TOPICS = 5
_WEAKEST_LABELS = 5

NO_THEME = "(no theme)"
ABOUT_SHARES = "A share is the % of rows that mention the topic, so shares can pass 100% in sum."


def print_topics(topics: list[Topic], *, quotes: bool = False) -> None:
    """With `quotes`, those stand in place of the words, each on a row of its own."""
    has_base = any(topic.similarity_to_base is not None for topic in topics)
    tones = ["positive", "negative"] if any(topic.sentiments for topic in topics) else []
    rows = []
    in_use = (topic for topic in topics if topic.merged_into is None and not topic.dissolved)
    for topic in sorted(in_use, key=lambda topic: -topic.document_share):
        similarity = topic.similarity_to_base
        theme = f"{topic.theme}: " if topic.theme else ""
        cells = [
            str(topic.topic),
            "" if topic.n_documents is None else f"{topic.n_documents:,}",
            f"{Figure(topic.document_share):.1%}",
            *(f"{getattr(topic.sentiments, tone):,}" for tone in tones),
            *(["new" if similarity is None else f"{Figure(similarity):.2f}"] if has_base else []),
            theme + topic.name + " (hidden)" * topic.hidden + " (drifted)" * topic.drifted,
        ]
        words = ", ".join(word.word for word in topic.words)
        first, *others = (topic.quotes or [""]) if quotes else [words]
        rows += [[*cells, first], *([*[""] * len(cells), other] for other in others)]
    numbers = ["Topic", "Documents", "Share", *map(str.title, tones)]
    numbers += ["Like base"] if has_base else []
    texts = ["Name", "Quotes" if quotes else "Words"]
    print_table([*(Column(name, justify="right") for name in numbers), *texts], rows)
    err.print(ABOUT_SHARES)


def print_themes(themes: list[ThemeSize], topics: list[Topic]) -> None:
    tones = ["positive", "negative"] if any(theme.sentiments for theme in themes) else []
    rows = []
    for theme in sorted(themes, key=lambda theme: (theme.theme is None, -theme.n_documents)):
        own = sorted((topics[k] for k in theme.topics), key=lambda topic: -topic.document_share)
        first, *others = (f"{topic.name} [{topic.topic}]" for topic in own)
        cells = [f"{theme.n_documents:,}", f"{Figure(theme.document_share):.1%}"]
        cells += [f"{getattr(theme.sentiments, tone):,}" for tone in tones]
        cells.append(theme.theme or NO_THEME)
        rows += [[*cells, first], *([*[""] * len(cells), other] for other in others)]
    numbers = ["Documents", "Share", *map(str.title, tones)]
    print_table([*(Column(name, justify="right") for name in numbers), "Theme", "Topics"], rows)
    err.print("A row counts once in a theme, however many of its topics it mentions.")


def print_agreement(checked: LabelAgreement) -> None:
    """Overall, and then the labels that are learned worst."""
    if checked.agreement is None:
        print(f"\n{checked.note}")
        return
    kappa = (
        "" if checked.kappa is None else f" The labels' mean kappa is {Figure(checked.kappa):.2f}."
    )
    print(
        f"\nWith its label hidden, a labelled text gets that label {Figure(checked.agreement):.0%} "
        f"of the time ({checked.n_checked:,} checked).{kappa} {checked.note or ''}".rstrip()
    )
    labels: dict[int | None, str] = {topic.topic: topic.label for topic in checked.topics}
    flawed = [t for t in checked.topics if t.kappa is not None and t.kappa < 1]
    rows = [
        [
            t.label,
            f"{Figure(t.kappa or 0):.2f}",
            f"{Figure(t.agreement or 0):.0%} of {t.n_checked:,}",
            "" if t.precision is None else f"{Figure(t.precision):.0%}",
            "" if t.confused_with is None else labels.get(t.confused_with, "a topic with no label"),
        ]
        for t in sorted(flawed, key=lambda t: t.kappa or 0)[:_WEAKEST_LABELS]
    ]
    if rows:
        print_table(["Weakest labels", "Kappa", "Found", "Tags right", "Mistaken for"], rows)


def print_models(models: list[Model], aliases: dict[str, list[str]]) -> None:
    rows = [
        [m.id, m.status, str(m.n_topics), ", ".join(aliases.get(m.id, [])), m.name or ""]
        for m in models
    ]
    print_table([Column("Id", no_wrap=True), "Status", "Topics", "Aliases", "Name"], rows)


def print_table(columns: list[Column | str], rows: list[list[str]]) -> None:
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(one_line, row))
    if out.is_terminal:
        out.print(table)
        return
    # In a pipe a row stays on one line, for grep.
    for line in out.render_lines(table, out.options.update(width=_UNLIMITED_WIDTH), pad=False):
        print("".join(segment.text for segment in line).rstrip())


def tag_label(tag: Tag) -> str:
    marks = filter(None, [tag.sentiment, "confirmed" * tag.confirmed, "unsure" * tag.unsure])
    label = f"{Figure(tag.probability):.0%} {tag.name} [{tag.topic}]"
    return label + "".join(f" ({mark})" for mark in marks)


def why_untagged(status: str) -> str:
    return "(no tag)" if status == "ok" else f"({status.replace('_', ' ')})"


def print_result(number: int, result: InferResult, *, as_mix: bool) -> None:
    """One line: the id, then the tags or the mix, separated by tabs."""
    mix = [f"{Figure(t.probability):.0%} {t.name} [{t.topic}]" for t in result.topics]
    parts = mix if as_mix else list(map(tag_label, result.tags))
    if not result.tags:
        parts.append(why_untagged(result.status))
    elif result.fit and result.fit.low:
        parts.append("(fits poorly)")
    elif as_mix and result.unsure:
        parts.append("(unsure)")
    _print_cells(result.id or str(number), *parts)


def print_passages(number: int, text: str, result: InferResult) -> None:
    """A line for each tag: the id, the tag, its evidence and its passages."""
    name = result.id or str(number)
    for tag in result.tags:
        passage = spanned(text, ((span.start, span.end) for span in tag.spans))
        _print_cells(name, tag_label(tag), ", ".join(tag.evidence), passage)
    if not result.tags:
        _print_cells(name, why_untagged(result.status))


def _print_cells(*cells: str) -> None:
    print("\t".join(map(one_line, cells)))


def print_labelled(number: int, text: str, result: LabelsResult, names: dict[int, str]) -> None:
    """Slab words are underlined in their topic's colour, or without colours set in brackets."""
    slab = [token for token in result.tokens if token.label == "slab"]
    words: dict[int, dict[str, None]] = {}
    for token in slab:
        words.setdefault(token.topic or 0, {})[token.text] = None
    topics = sorted(words, key=lambda topic: -len(words[topic]))
    styles = {t: f"underline {_COLOURS[rank % len(_COLOURS)]}" for rank, t in enumerate(topics)}

    line, position = Text(), 0
    for token in result.tokens:
        line.append(plain(text[position : token.start]))
        if token.label != "slab":
            line.append(plain(token.text), "" if token.label == "spike" else "dim")
        elif out.color_system and not out.no_color:
            line.append(plain(token.text), styles[token.topic or 0])
        else:
            line.append(f"[{plain(token.text)}]")
        position = token.end
    line.append(plain(text[position:].rstrip()))

    out.print(one_line(result.id or str(number)), style="bold", soft_wrap=True)
    out.print(line, soft_wrap=True)
    for topic in topics[:_LEGEND_TOPICS]:
        heading = (one_line(f"{names[topic]} [{topic}]"), styles[topic])
        listed = one_line(", ".join(words[topic]))
        out.print(Text.assemble("  slab, ", heading, f": {listed}"), soft_wrap=True)
    if len(topics) > _LEGEND_TOPICS:
        out.print(f"  and slab words of {len(topics) - _LEGEND_TOPICS} more topics")
    if result.spike_words:
        out.print(f"  spike: {one_line(', '.join(result.spike_words))}", soft_wrap=True)
    out.print()
