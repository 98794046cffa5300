"""The sampler's settings, and how each follows from the corpus's size and shape."""

import math
from dataclasses import dataclass, replace

import numpy as np

from slda_engine.bags import Bags
from slda_engine.lda.collapsed.tables import padded_width
from slda_engine.parameters import Backend

# How firmly a document's spike share is held at the prior's. At 1 the spike is like any topic and
# may take whole documents; far higher, a document could not have more filler than another.
SPIKE_STIFFNESS = 8.0
_MAX_SUMMARIES = 200  # bounds the history, whatever the effort
# The "wide" stage is the first one, which has spare topics.
_WIDE_SHARE = 0.25  # of the sweeps: they cost the most, and need only find the themes
_WIDE_KEPT = 3  # sweeps averaged to merge by: likeness needs less exact counts than a model does
_WIDE_SMOOTHING = 0.7  # of the later smoothing, since each topic has fewer tokens
_MIN_SWEEPS_TO_WIDEN = 20  # with fewer, the merge would join topics that are still noise


@dataclass(frozen=True)
class Plan:
    """Amounts are in tokens. Sweeps are numbered from 0, through all stages.

    Stored checkpoints hold a hash of these fields' names and values, and load only if it matches.
    """

    n_words: int
    n_topics: int
    seed: int
    backend: Backend
    spike_share: float
    learn_pi: bool
    n_sweeps: int
    n_spare: int  # topics that the first stage has besides
    n_pinned: int  # the first topics, which keep their numbers when the spare ones are merged
    first_alpha: float
    max_alpha_sum: float
    smoothing: float
    spike_smoothing: float
    temperature: float
    wide_temperature: float
    kept_share: float  # of the sweeps: the last ones, which are averaged
    keep_every: int
    main_topic_weight: float  # added to alpha in each document's start topic
    is_wide: bool = False

    def stages(self) -> list["Plan"]:
        """The plan for each chain in turn: one with the spare topics, and then this one."""
        if not self.n_spare or self.n_sweeps < _MIN_SWEEPS_TO_WIDEN:
            return [self]
        n_topics, smoothing = self.n_topics + self.n_spare, _WIDE_SMOOTHING * self.smoothing
        wide = replace(self, n_topics=n_topics, smoothing=smoothing, is_wide=True)
        return [replace(wide, temperature=self.wide_temperature), self]

    @property
    def last_sweep(self) -> int:
        return int(_WIDE_SHARE * self.n_sweeps) if self.is_wide else self.n_sweeps - 1

    @property
    def n_kept(self) -> int:
        if self.is_wide:
            return _WIDE_KEPT
        return math.ceil(self.kept_share * self.n_sweeps / self.keep_every)

    def keeps(self, sweep: int) -> bool:
        later, skipped = divmod(self.last_sweep - sweep, self.keep_every)
        return later < self.n_kept and not skipped

    def summarises(self, sweep: int) -> bool:
        """Every tenth sweep, as each is a pass over the corpus; more often in a short run."""
        every = max(min(10, self.n_sweeps // 10), math.ceil(self.n_sweeps / _MAX_SUMMARIES))
        return (self.n_sweeps - 1 - sweep) % every == 0

    def fits_priors(self, sweep: int) -> bool:
        """Not at first, when every document is an even mix and would ask for a huge alpha."""
        return sweep >= self.n_sweeps // 10

    def activity(self, sweep: int) -> str:
        return "averaging" if sweep >= (1 - self.kept_share) * self.n_sweeps else "sampling"


def make_plan(
    bags: Bags,
    n_words: int,
    n_topics: int,
    *,
    seed: int = 0,
    backend: Backend = "numba",
    spike_share: float = 0.2,
    learn_pi: bool = False,
    effort: float = 1.0,
    n_pinned: int = 0,
    has_base: bool = False,
    main_topic_weight: float = 0.0,
) -> Plan:
    size = len(bags.words)
    per_document, per_topic = size / bags.n_documents, size / n_topics
    per_cell = per_topic / n_words
    # Heat evens out the mixes, which raises the fitted alpha, which evens them out more. On short
    # texts that would run away and melt the topics, so they get less heat, and alpha has a cap.
    heat = 0.15 * per_document / (per_document + 1)  # more leaves poor optima sooner, but blurs
    max_alpha_sum = 0.1 * per_document  # a document's own words outweigh the prior ten to one
    return Plan(
        n_words,
        n_topics,
        seed,
        backend,
        spike_share,
        learn_pi,
        # A sweep of a large corpus says more about each topic, and takes longer.
        n_sweeps=math.ceil(effort * np.clip(300 * (300_000 / size) ** 0.1, 200, 450)),
        n_spare=0 if has_base or main_topic_weight else _spare_topics(n_topics),
        n_pinned=n_pinned,
        main_topic_weight=main_topic_weight,
        first_alpha=min(0.1, max_alpha_sum / n_topics),  # small, so that documents take sides
        max_alpha_sum=max_alpha_sum,
        # Rare words must be able to move, without the prior drowning a small topic.
        smoothing=float(np.clip(0.085 * math.sqrt(per_cell), 0.005, 0.1)),
        spike_smoothing=0.3 + 200 / n_words,  # or in a tiny corpus the spike may take a whole theme
        # Heat smooths thin counts. From about 2 tokens a cell it only blurs slab into spike.
        temperature=1 + heat / (1 + (per_cell / 1.8) ** 3),
        wide_temperature=1 + heat,
        # Topics of a few tokens soon swap their themes, and a long average would blur them.
        # Otherwise the last 60%, which leaves the merged topics time to settle first.
        kept_share=max(0.6 * (per_topic / (per_topic + 100)) ** 2, 0.02),
        keep_every=1 + n_topics // 128,  # adding up a wide table costs half a sweep
    )


def _spare_topics(n_topics: int) -> int:
    """Twice as many again, up to about 100 to bound the time. Filling the last vector is free."""
    return 0 if n_topics == 1 else min(2 * n_topics, padded_width(n_topics + 100) - 1 - n_topics)
