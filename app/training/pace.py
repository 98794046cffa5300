"""Shares a training's progress bar among its stages, by the time that each is likely to take."""

from dataclasses import dataclass
from typing import Literal, Self

from sqlalchemy import func, select

from app.core.context import Context
from app.corpora.rows import in_version
from app.corpora.tables import DocumentRow
from app.jobs.queue import Attempt, Report
from app.tagging.tables import DocumentVector
from app.training.sampling import n_whole_texts

Step = Literal["choose", "read", "fetch", "encode", "teach", "fit", "check", "tag", "save"]

N_TO_CHOOSE_BY = 3_000  # the rows that tell the number of topics
_ENCODED_CHARS, _PASSAGE_CHARS = 550, 60


@dataclass(frozen=True)
class Pace:
    """What is known so far of the work. Each stage takes its share of what is left of the bar."""

    n_rows: int
    n_texts: int  # the distinct ones
    n_sampled: int  # those that the topics are learned from
    n_encoded: int  # those whose vectors are stored already
    mean_chars: float
    n_threads: int
    has_encoder: bool
    of_passages: bool = False
    tags_several: bool = False
    is_taught: bool = False

    @classmethod
    def of(cls, context: Context, corpus_id: str, version: int, *, has_encoder: bool) -> Self:
        rows = in_version(corpus_id, version)
        sizes = select(func.length(DocumentRow.text).label("n")).where(rows).limit(1000).subquery()
        encoded = select(func.count(DocumentVector.serial.distinct()))
        with context.db.read() as session:
            n_rows = session.scalar(select(func.count()).where(rows)) or 1
            n_encoded = session.scalar(encoded.where(DocumentVector.corpus_id == corpus_id)) or 0
            chars = float(session.scalar(select(func.avg(sizes.c.n))) or 0)
        n_sampled = min(n_rows, n_whole_texts(chars)) if has_encoder else n_rows
        n_threads = context.settings.job_threads
        return cls(n_rows, n_rows, n_sampled, n_encoded, chars, n_threads, has_encoder)

    def stage(self, attempt: Attempt, step: Step, name: str) -> Report:
        costs = self._costs(step)
        left = sum(list(costs.values())[list(costs).index(step) :])
        start = attempt.stage_end
        return attempt.stage(name, start, start + (1 - start) * costs[step] / left)

    def _costs(self, now: Step) -> dict[Step, float]:
        """In order, and in milliseconds with the default encoder. Only their ratios matter."""
        chars, n_chosen_by = self.mean_chars, min(self.n_rows, N_TO_CHOOSE_BY)
        scan, n_passages = 0.04 + 0.0003 * chars, 1 + min(chars, 3000) / _PASSAGE_CHARS
        cutting = 4 * scan + 0.05 * n_passages
        prepare = scan + cutting * self.of_passages
        tag = scan * (1 + self.has_encoder) + cutting * self.tags_several
        fit = 1500 + 0.4 * self.n_sampled * (n_passages if self.of_passages else 1)

        whole, parts = 0.3 + 0.023 * min(chars, _ENCODED_CHARS), 0.3 * n_passages + 0.023 * chars
        to_learn = (parts if self.of_passages else whole) * self.has_encoder / self.n_threads
        to_tag = (parts if self.tags_several else whole) * self.has_encoder / self.n_threads
        n_new = max(n_chosen_by - self.n_encoded, 0) if now == "choose" else 0
        n_before = self.n_encoded + n_new
        # Vectors of whole texts are of no use for tagging their passages.
        n_ready = max(n_before, self.n_sampled) * (self.of_passages == self.tags_several)
        return {
            "choose": 2000 + (2 * scan + 0.5) * n_chosen_by + to_learn * n_new,
            "read": 1000 + 0.1 * scan * self.n_rows + scan * self.n_sampled,
            "fetch": 500,
            "encode": prepare * self.n_sampled + to_learn * max(self.n_sampled - n_before, 0),
            "teach": fit * self.is_taught,
            "fit": fit,
            "check": 0.2 * fit * self.is_taught,
            "tag": 1000 + tag * self.n_rows + to_tag * max(self.n_texts - n_ready, 0),
            "save": 1000,
        }
