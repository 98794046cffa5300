"""Which columns of a sheet of codes hold their names, numbers, descriptions and themes."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from app.codebook.spelling import name_key, tidy
from app.readers.context import Notes, unreadable
from app.readers.tables.cells import GridRow, is_placeholder, n_filled
from app.readers.tables.grid import is_total
from app.readers.tables.names import plain


def _headings(words: str) -> list[str]:
    return [word.replace("_", " ") for word in words.split()]


# From the finest to the broadest. Of two such columns, the broader may hold the themes.
_NAMES = _headings(
    """subcode sub_code subcategory sub_category subtheme sub_theme subtopic sub_topic child name
    title bezeichnung nom nombre nome naam название 名称 label libellé étiquette etiqueta code kode
    código codigo codice код 编码 コード tag intent aspect topic subject class category kategorie
    catégorie categoría categoria categorie категория 类别 theme thema thème tema тема 主题 parent
    parent_code oberkategorie group net section"""
)
_BROAD = _NAMES[_NAMES.index("topic") :]
_NUMBERS = _headings("id no nr number num value key abbreviation nummer numéro número")
_DESCRIPTIONS = _headings(
    """description definition meaning explanation when_to_use use_when inclusion_criteria includes
    criteria details beschreibung définition descripción definición descrizione descrição
    omschrijving описание 描述 定义 説明"""
)
_EXAMPLES = _headings(
    """example quote verbatim sample_response beispiel beispiele ankerbeispiel exemple ejemplo
    esempio esempi exemplo voorbeeld voorbeelden пример примеры 示例"""
)
_REMARKS = _headings("note memo comment")  # They describe a code if nothing else does.
_HEADINGS = [*_NAMES, *_NUMBERS, *_DESCRIPTIONS, *_EXAMPLES, *_REMARKS]
_NEGATING = {"not", "non", "counter", "exclusion", "exclude", "negative"}
_IS_NUMBER = re.compile(r"[^\W\d]{0,4}[-_.]?\d[\d.,_-]*[a-z]?")
_QUOTED = re.compile(r'["“„«]([^"“”„«»]+)["”“»]')
_MAX_TITLE_ROWS = 30


class Entry(NamedTuple):
    row: int
    fields: dict[str, Any]  # of a `Code`


class _Column(NamedTuple):
    title: str
    heading: str | None  # the known one that its title stands for
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def holds_numbers(self) -> bool:
        return 5 * sum(bool(_IS_NUMBER.fullmatch(c)) for c in self.filled) >= 4 * len(self.filled)

    @property
    def variety(self) -> int:
        return len(set(self.filled))


def entries_of_grid(grid: list[GridRow], label: str, notes: Notes) -> list[Entry]:
    rows = [(number, [cell.strip() for cell in cells]) for number, cells in grid if n_filled(cells)]
    header, rows = _header_and_body(rows, notes)
    if not rows:
        raise unreadable(f"{label} holds no codes.", field="file")
    titles = header + [""] * (max(len(cells) for _, cells in rows) - len(header))
    columns = [
        _Column(title, _heading(title), [(cells[at : at + 1] or [""])[0] for _, cells in rows])
        for at, title in enumerate(titles)
    ]
    columns = [column for column in columns if column.filled]
    roles = _roles(columns) if header else _guessed_roles(columns)
    examples = [column for column in columns if column.heading in _EXAMPLES]
    used = [*roles.values(), *examples]
    if unread := [c.title or c.filled[0] for c in columns if not any(c is each for each in used)]:
        notes.say("unread_code_columns", "These columns were not read: {names!r}.", names=unread)
    cells = {role: column.cells for role, column in roles.items()}
    if "theme" in cells:
        is_left = columns.index(roles["theme"]) < columns.index(roles["name"])
        cells["theme"] = _filled_down(cells["theme"]) if is_left else cells["theme"]
    entries = []
    for at, (number, _) in enumerate(rows):
        fields: dict[str, Any] = {role: tidy(its[at]) for role, its in cells.items()}
        fields = {k: v for k, v in fields.items() if v and (k == "name" or not is_placeholder(v))}
        texts = [text for column in examples for text in _examples_in(column.cells[at])]
        if fields.keys() - {"theme"} or texts:
            entries.append(Entry(number, fields | {"examples": texts}))
    return entries


def _heading(title: str) -> str | None:
    """Such as "name" for "Code names", and "example" for "Example quote 2"."""
    words = [word for word in plain(title).split() if not word.isdigit()]
    if title == "#":
        return "number"
    if len(words) > 4 or _NEGATING.intersection(words):
        return None
    whole = " ".join(words)
    forms = {whole, whole.removesuffix("s"), whole.replace("ies", "y")}
    if known := forms.intersection(_HEADINGS):
        return min(known)
    found = [w for word in words for w in {word, word.removesuffix("s")} if w in _HEADINGS]
    for kind in (_EXAMPLES, _DESCRIPTIONS, _NUMBERS):
        if of_kind := [word for word in found if word in kind]:
            return of_kind[0]
    # "Theme name" is a theme, and "Code name" a name. "Customer service code" is no heading.
    if len(found) == len(words) == 2:
        return found[1] if found[0] == "code" else found[0]
    return None


def _header_and_body(rows: list[GridRow], notes: Notes) -> tuple[list[str], list[GridRow]]:
    """Under a title, one known heading is enough only if no row above it could be a code."""
    header, start, best = list[str](), 0, 0
    for at, (_, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        n_known = sum(_heading(cell) is not None for cell in cells)
        is_widest = all(n_filled(above) < n_filled(cells) for _, above in rows[:at])
        names_codes = any(plain(cell) in _HEADINGS for cell in cells) or n_known > 1
        is_plain = at < 4 and plain(" ".join(cells)) in ("code", "codes")
        may_be = is_plain or n_known == n_filled(cells) > 1 or (is_widest and names_codes)
        if (may_be or (is_widest and n_known == n_filled(cells))) and n_known > best:
            header, start, best = cells, at + 1, n_known
            if n_known > 1:
                break
    if not header:
        while start + 1 < len(rows) and start < 3 and _is_title(rows[start], rows[start + 1]):
            start += 1
        notes.say("no_code_header", "No header was found, so every row was read as a code.")
    skipped, body = rows[: start - bool(header)], rows[start:]
    body = [row for row in body if row[1] != header and not row[1][0].startswith("```")]
    # A note at the foot stands apart, alone in its row, and a total comes last.
    while len(body) > 1 and n_filled(header) > 1:
        (before, _), (number, cells) = body[-2:]
        filled = [cell for cell in cells if cell]
        if not (is_total(filled) or (number > before + 1 and _is_note(filled))):
            break
        skipped.append(body.pop())
    if skipped:
        texts = [next(filter(None, cells)) for _, cells in sorted(skipped)]
        notes.say("not_codes", "These were taken for titles or notes: {texts!r}.", texts=texts)
    return header, body


def _is_title(row: GridRow, below: GridRow) -> bool:
    return n_filled(row[1]) == 1 < n_filled(below[1]) and below[0] > row[0] + 1


def _is_note(filled: list[str]) -> bool:
    return len(filled) == 1 and (":" in filled[0] or len(filled[0].split()) > 3)


def _roles(columns: list[_Column]) -> dict[str, _Column]:
    def of_kind(kind: list[str]) -> list[_Column]:
        return [column for heading in kind for column in columns if column.heading == heading]

    numbers = [c for c in of_kind(_NAMES) if c.holds_numbers] + of_kind(_NUMBERS)
    names = [column for column in of_kind(_NAMES) if not column.holds_numbers]
    descriptions = of_kind(_DESCRIPTIONS) + of_kind(_REMARKS)
    others = [c for c in columns if c.heading is None and not c.holds_numbers]
    # In "Code, Description" the code is often a number, and the description its name.
    are_short = descriptions and max(map(len, descriptions[0].cells)) <= 100
    are_broad = all(c.heading in _BROAD and c.variety < len(c.cells) - 1 for c in names)
    if numbers and are_short and are_broad:
        names.insert(0, descriptions.pop(0))
    name, *broader = names or others[:1] or numbers[:1] or columns[:1]
    aliases = [c for c in broader if c.heading in ("code", "label") and c.variety >= name.variety]
    found = {
        "name": [name],
        "label": aliases + numbers,
        "description": descriptions,
        "theme": [column for column in broader if column not in aliases],
    }
    return {
        role: its[0] for role, its in found.items() if its and (role == "name" or its[0] != name)
    }


def _guessed_roles(columns: list[_Column]) -> dict[str, _Column]:
    """In their usual order: a number, a theme, a name and a description."""
    texts = [column for column in columns if not column.holds_numbers] or columns[:1]
    roles = {"label": columns[0]} if columns[0] is not texts[0] else {}
    if len(texts) > 1 and texts[0].variety < texts[1].variety:
        roles["theme"] = texts.pop(0)
    return roles | dict(zip(("name", "description"), texts, strict=False))


def _filled_down(themes: list[str]) -> list[str]:
    """A theme that is written only once holds for the rows below it."""
    written = [name_key(theme) for theme in themes if theme]
    if len(set(written)) < len(written):
        return themes
    latest = ""
    return [latest := theme or latest for theme in themes]


def _examples_in(cell: str) -> Iterator[str]:
    """They are on lines of their own, between bars or semicolons, or each in quotes."""
    if not _QUOTED.sub("", cell).strip(" ,;/|\r\n"):
        parts = _QUOTED.findall(cell)
    else:
        parts = re.split(next((m for m in (r"[\r\n]+", r"\|") if re.search(m, cell)), ";"), cell)
    return (tidy(part).lstrip("-•* ") for part in parts if not is_placeholder(part.strip()))
