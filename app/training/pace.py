"""Shares a training's progress bar among its stages, by the time that each is likely to take."""

from dataclasses import dataclass
from typing import Literal, Self

from sqlalchemy import func, select

from app.core.context import Context
from app.corpora.rows import in_version
from app.jobs.queue import Attempt, Report
from app.tagging.tables import DocumentVector

Step = Literal["choose", "read", "fetch", "encode", "teach", "fit", "check", "tag", "save"]

N_TO_CHOOSE_BY = 3_000  # the rows that tell the number of topics


@dataclass(frozen=True)
class Pace:
    """What is known so far of the work. Each stage takes its share of what is left of the bar."""

    n_rows: int
    n_texts: int  # the distinct ones
    n_sampled: int  # those that the topics are learned from
    n_encoded: int  # those whose vectors are stored already
    has_encoder: bool
    is_taught: bool = False

    @classmethod
    def of(cls, context: Context, corpus_id: str, version: int, *, has_encoder: bool) -> Self:
        encoded = select(func.count(DocumentVector.serial.distinct()))
        with context.db.read() as session:
            n_rows = session.scalar(select(func.count()).where(in_version(corpus_id, version))) or 1
            n_encoded = session.scalar(encoded.where(DocumentVector.corpus_id == corpus_id)) or 0
        return cls(n_rows, n_rows, min(n_rows, 20_000), n_encoded, has_encoder)

    def stage(self, attempt: Attempt, step: Step, name: str) -> Report:
        costs = self._costs(step)
        left = sum(list(costs.values())[list(costs).index(step) :])
        start = attempt.stage_end
        return attempt.stage(name, start, start + (1 - start) * costs[step] / left)

    def _costs(self, now: Step) -> dict[Step, float]:
        """In order, and in the time that it takes to encode a row."""
        n_chosen_by = min(self.n_rows, N_TO_CHOOSE_BY)
        encoded = min(self.n_encoded, self.n_texts) if self.has_encoder else self.n_texts
        by_choice = max(n_chosen_by - encoded, 0) if now == "choose" else 0
        by_sample = max(self.n_sampled - encoded - by_choice, 0)
        fit = (0.3 if self.has_encoder else 2.0) * self.n_sampled
        return {
            "choose": 0.4 * n_chosen_by + by_choice,
            "read": 0.05 * self.n_rows + 0.15 * self.n_sampled,
            "fetch": 0.02 * n_chosen_by,
            "encode": 0.25 * self.n_sampled + by_sample,
            "teach": fit * self.is_taught,
            "fit": fit,
            "check": 0.2 * fit * self.is_taught,
            "tag": 0.4 * self.n_rows + max(self.n_texts - encoded - by_choice - by_sample, 0),
            "save": 0.1 * min(self.n_sampled, 10_000),
        }
