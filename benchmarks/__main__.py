"""Run parts of the benchmark, and write their figures and the table of targets into the docs.

A part is a module of this package with `measure(context) -> Figures` and
`report(figures) -> Report`, and perhaps `draw(figures, folder)` and a `PAGE` of its own.
"""

import argparse
import importlib
import json
import logging
from pathlib import Path
from types import ModuleType

from benchmarks.cache import ROOT
from benchmarks.context import DEFAULT_TOPICS, Context, Entry, suite_for
from benchmarks.dataset import find_corpora
from benchmarks.report import Target, hardware, table, write_json, write_section

PARTS = (
    "whole_job",  # before `accuracy`, which reuses its runs
    "accuracy",
    "tags",
    "tone",
    "themes",
    "labels",
    "analyst",
    "review",
    "edits",
    "edit_times",
    "corrections",
    "growth",
    "appending",
    "encoding",
    "encoder_serving",
    "filler",
    "quality",
    "speed",
    "short_texts",
    "curves",
    "threads",
    "bandwidth",
    "inference",
    "serving",
    "scale",
    "large_job",
    "large_k",
    "startup",
    "first_page",
    "exploring",
    "load",
    "cluster",
    "cluster_job",
    "fit",
    "off_topic",
    "evidence",
    "ablation",
    "findings",
    "subjects",
    "subjects_scale",
    "alerts",
    "airlines",
)
SETTINGS = ("free", "names", "coded", "words", "peers", "one-idea")

log = logging.getLogger("benchmarks")


def _entry(text: str) -> Entry:
    corpus, _, n_topics = text.partition(":")
    return Entry(corpus, int(n_topics or DEFAULT_TOPICS))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default, all")
    add("--corpora", type=Path, help='a folder of NAME.jsonl[.gz], each line {"text", "label"?}')
    add("--entry", type=_entry, action="append", metavar="NAME:K", help="in place of the suite")
    add("--corpus", action="append", metavar="NAME", help="for the parts that take no K")
    add("--setting", choices=SETTINGS, action="append", help="for tags and tone; by default, all")
    add("--tickets", type=int, default=100_000, help="for growth and large_job (default 100,000)")
    add("--threads", type=int, default=2, help="for timing the engine (default 2)")
    add("--seeds", type=int, default=3, help="for the parts that take means (default 3)")
    add("--output", type=Path, default=ROOT / "docs", help="where to write (default docs/)")
    add("--keep", action="store_true", help="keep stored entries that this run does not measure")
    add("--report-only", action="store_true", help="rewrite the page from the stored figures")
    return parser


def _context(parser: argparse.ArgumentParser, options: argparse.Namespace) -> Context:
    names = find_corpora(options.corpora) if options.corpora else {}
    if not names:
        parser.error("name a folder of .jsonl or .jsonl.gz files: make bench CORPORA=folder")
    names |= find_corpora(options.corpora / "coded")
    suite = tuple(options.entry or suite_for(options.corpora))
    named = tuple(options.corpus or ())
    if absent := sorted({*named, *(entry.corpus for entry in suite)} - set(names)):
        parser.error(f"{options.corpora} has no {', '.join(absent)}; it has {', '.join(names)}")
    sizes = options.threads, options.seeds
    settings = tuple(options.setting or ())
    return Context(options.corpora, suite, *sizes, named, options.tickets, settings)


def _part(name: str) -> ModuleType:
    return importlib.import_module(f"benchmarks.{name}")


def _stored(output: Path, name: str) -> Path:
    return output / "figures" / "data" / f"{name}.json"


def measure(name: str, context: Context, output: Path, keep: bool) -> None:
    log.info("Measuring %s", name)
    figures = _part(name).measure(context)
    path = _stored(output, name)
    if keep and path.exists():
        figures = json.loads(path.read_text())["figures"] | figures
    write_json(path, {"hardware": hardware(), "figures": figures})


def publish(output: Path) -> str:
    """Rewrite the page from every part's stored figures, and return the table of targets."""
    page = output / "benchmarks.md"
    targets: list[Target] = []
    parts_by_hardware: dict[str, list[str]] = {}
    for name in PARTS:
        if not _stored(output, name).exists():
            continue
        stored = json.loads(_stored(output, name).read_text())
        report = _part(name).report(stored["figures"])
        targets += report.targets
        if own_page := getattr(_part(name), "PAGE", None):
            source = f"Part `{name}`, on {stored['hardware']}."
            write_section(output / own_page, name, f"{report.markdown}\n\n{source}")
        else:
            write_section(page, name, report.markdown)
            parts_by_hardware.setdefault(stored["hardware"], []).append(f"`{name}`")
        readme = output.parent / "README.md"
        if report.headline and readme.exists() and f"<!-- {name} -->" in readme.read_text("utf-8"):
            write_section(readme, name, report.headline)
        if hasattr(_part(name), "draw"):
            _part(name).draw(stored["figures"], output / "figures")
    rows = [(t.name, t.wanted, t.measured, "met" if t.met else "**missed**") for t in targets]
    summary = table(["", "target", "measured", ""], rows)
    sources = [f"On {machine}: {', '.join(parts)}." for machine, parts in parts_by_hardware.items()]
    write_section(page, "targets", "\n\n".join([summary, *sources]))
    return summary


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if unknown := [name for name in options.parts if name not in PARTS]:
        parser.error(f"no part is named {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    if not options.report_only:
        context = _context(parser, options)
        for name in options.parts or PARTS:
            measure(name, context, options.output, options.keep)
    print(publish(options.output))


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    log.setLevel(logging.INFO)
    main()
