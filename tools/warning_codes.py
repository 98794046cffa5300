"""Writes the list of warnings' codes from the calls that make them. Run it with `make types`."""

import ast
from collections.abc import Iterator
from pathlib import Path
from string import Formatter

ROOT = Path(__file__).parent.parent
TARGET = ROOT / "docs" / "warnings.md"

_HEAD = """# Warnings

A reply's `warnings` are sentences for people, and their wording may change. Programs should read
`warning_details`, which has the same warnings in the same order:

```json
{"code": "blank_rows", "message": "Blank rows are skipped: line 3 of 'a.csv' and 2 more.",
 "first": "line 3 of 'a.csv'", "n_more": 2}
```

Values are cut to 200 characters and lists to 10 items. A download has the headers `Slda-Warnings`
and, without the messages, `Slda-Warning-Details`. What an earlier release stored has no values,
and mostly the code `uncoded`.

These are the codes, with the values that they may have. \\* stands for `first`, the first place
where it happened, and `n_more`, the number of others. `make types` writes this page.
"""
# A warning goes under the first heading that has a folder of its file.
_HEADINGS = {
    "Uploads": ("app/readers", "app/corpora"),
    "Counts, findings and downloads": ("app/tagging", "app/analysis", "app/exports"),
    "Models, searches and evaluations": ("app", "slda_engine"),
}


def warning_codes() -> str:
    found: dict[str, dict[str, set[str]]] = {heading: {} for heading in _HEADINGS}
    for path in sorted([*ROOT.glob("app/**/*.py"), *ROOT.glob("slda_engine/**/*.py")]):
        name = path.relative_to(ROOT).as_posix()
        heading = next(each for each, folders in _HEADINGS.items() if name.startswith(folders))
        for code, values in _warnings(path):
            found[heading].setdefault(code, set()).update(values)
    sections = (
        f"\n## {heading}\n\n" + ",\n".join(_entry(*each) for each in sorted(codes.items())) + "\n"
        for heading, codes in found.items()
    )
    return _HEAD + "".join(sections)


def _warnings(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The calls of `notice`, and of the readers' `say` and `count`."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        match node:
            case ast.Call(func, [ast.Constant(str(code)), ast.Constant(str(template)), *_]):
                called = ast.unparse(func).rpartition(".")[2]
                if called in ("notice", "say", "count"):
                    # An upload's warning that is not yet a whole sentence is counted.
                    is_counted = not template.endswith(".") and "readers" in path.parts
                    names = [name for _, name, _, _ in Formatter().parse(template) if name]
                    yield code, names + ["*"] * (called == "count" or is_counted)


def _entry(code: str, values: set[str]) -> str:
    names = ", ".join(f"`{name}`" for name in sorted(values - {"*"}))
    return f"`{code}`" + "\\*" * ("*" in values) + f" ({names})" * bool(names)


if __name__ == "__main__":
    TARGET.write_text(warning_codes(), encoding="utf-8")
