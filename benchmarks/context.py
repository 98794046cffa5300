"""What every part of the benchmark is given: the corpora, the suite and where to write."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.dataset import Dataset, find_corpora, load_dataset
from benchmarks.peers import Job


class Entry(NamedTuple):
    corpus: str
    n_topics: int

    def __str__(self) -> str:
        return f"{self.corpus}, K={self.n_topics}"


SUITE = (
    Entry("ap", 20),
    Entry("ap", 50),
    Entry("ap", 100),
    Entry("bbc", 20),
    Entry("20ng", 100),
    Entry("healthtweets", 50),
    Entry("agnews", 50),
)
DEFAULT_TOPICS = 50

_load = cache(load_dataset)


def suite_for(folder: Path) -> tuple[Entry, ...]:
    """The entries of the suite that the folder holds, or else each of its own corpora."""
    names = find_corpora(folder)
    known = tuple(entry for entry in SUITE if entry.corpus in names)
    return known or tuple(Entry(name, DEFAULT_TOPICS) for name in names)


@dataclass(frozen=True)
class Context:
    corpora: Path
    suite: tuple[Entry, ...]
    n_threads: int = 2
    n_seeds: int = 3
    named: tuple[str, ...] = ()
    n_tickets: int = 100_000
    settings: tuple[str, ...] = ()

    def path(self, corpus: str) -> Path:
        return find_corpora(self.corpora)[corpus]

    def preferred(self, *corpora: str) -> list[str]:
        """Those of these corpora that the folder holds, or else its largest."""
        paths = find_corpora(self.corpora)
        largest = max(paths, key=lambda name: paths[name].stat().st_size)
        return [name for name in corpora if name in paths] or [largest]

    def chosen(self, *corpora: str) -> list[str]:
        """Those named with `--corpus`, or else the preferred."""
        return list(self.named) or self.preferred(*corpora)

    def coded(self, *sets: str) -> list[Path]:
        """The files in the folder `coded` that `--corpus` names, or else those of these sets."""
        paths = find_corpora(self.corpora / "coded")
        return [paths[name] for name in self.named or sets if name in paths]

    def wants(self, setting: str) -> bool:
        return not self.settings or setting in self.settings

    @property
    def wants_one_idea(self) -> bool:
        """Not if `--corpus` names a coded set."""
        return self.wants("one-idea") and find_corpora(self.corpora).keys() >= {*self.named}

    def dataset(self, corpus: str) -> Dataset:
        return _load(self.corpora, corpus)

    def job(self, entry: Entry) -> Job:
        return Job(self.dataset(entry.corpus), entry.n_topics, 0, self.n_threads)
