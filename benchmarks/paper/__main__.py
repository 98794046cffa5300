"""Run the paper's experiments, and write their tables and plots into the docs."""

import argparse
import logging
from pathlib import Path

from benchmarks.cache import ROOT
from benchmarks.dataset import Dataset, find_corpora, load_dataset, read_rows
from benchmarks.paper import tables
from benchmarks.paper.experiments import METHODS, Grid, a_third_of, train_grid, train_pairs
from benchmarks.paper.figures import draw_all
from benchmarks.paper.stories import agreement_table
from benchmarks.report import hardware, write_section


def sections(whole: Grid, third: Grid, dataset: Dataset) -> dict[str, str]:
    n_documents, n_words = dataset.train.shape
    return {
        "data": (
            f"`{dataset.name}`: {n_documents:,} training documents, {dataset.train.sum():,} tokens,"
            f" {n_words:,} words and {dataset.held_out.shape[0]:,} held-out documents."
            f" Seed 0, on {hardware()}."
        ),
        "claims": tables.claims(whole, third),
        "topics": tables.topic_words(whole, dataset),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper")
    add = parser.add_argument
    add("--corpora", type=Path, help='a folder of NAME.jsonl[.gz], each line {"text"}')
    add("--corpus", default="ap", help="its NAME (default ap)")
    add("--output", type=Path, default=ROOT / "docs", help="where to write (default docs/)")
    add("--others", nargs="*", default=["bbc", "20ng"], help="further NAMEs, at the defaults only")
    add("--stories", type=Path, help="Figs 11 to 13, as docs/paper.md describes")
    options = parser.parse_args()
    if not options.corpora or options.corpus not in (found := find_corpora(options.corpora)):
        parser.error(f"name a folder that holds {options.corpus}.jsonl[.gz]: CORPORA=folder")
    stories = read_rows(options.stories) if options.stories else []
    dataset = load_dataset(options.corpora, options.corpus)
    whole, third = train_grid(dataset), train_grid(a_third_of(dataset))
    draw_all(whole, third, dataset, options.output / "figures")
    trained = {dataset: whole[METHODS[0]]}
    for name in options.others:
        if name in found and name != options.corpus:
            other = load_dataset(options.corpora, name)
            trained[other] = train_pairs(other)
    written = sections(whole, third, dataset)
    written["corpora"] = tables.corpora({each.name: pairs for each, pairs in trained.items()})
    if stories:
        written["stories"] = agreement_table(stories, trained)
    for name, markdown in written.items():
        write_section(options.output / "paper.md", name, markdown)
    print(written["claims"], written["corpora"], sep="\n\n")


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("benchmarks").setLevel(logging.INFO)
    main()
