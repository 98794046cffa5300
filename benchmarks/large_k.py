"""A thousand topics against a hundred: whether it works, and what a sweep costs."""

from benchmarks import ours
from benchmarks.context import Context
from benchmarks.evaluate import topic_perplexity
from benchmarks.peers import Job
from benchmarks.report import Figures, Report, Target, table
from slda_engine.metrics import sparsity

SMALL, LARGE = 100, 1000
MAX_COST = 4


def measure(context: Context) -> Figures:
    [corpus] = context.preferred("20ng")
    jobs = [Job(context.dataset(corpus), k, 0, context.n_threads) for k in (SMALL, LARGE)]
    return {"corpus": corpus, "runs": [_run(job) for job in jobs]}


def _run(job: Job) -> Figures:
    model, seconds = ours.train(job)
    return {
        "n_topics": job.n_topics,
        "seconds": seconds,
        "sweep_milliseconds": 1000 * seconds / int(model.history_[-1]["sweep"]),
        "perplexity": topic_perplexity(model.parameters_, job.dataset),
        "sparsity": sparsity(model.beta_),
        "empty_topics": int((model.beta_.count_nonzero(axis=1) == 0).sum()),
    }


_COLUMNS = {
    "n_topics": ("K", ",d"),
    "seconds": ("seconds", ".1f"),
    "sweep_milliseconds": ("ms a sweep", ".0f"),
    "perplexity": ("perplexity", ",.0f"),
    "sparsity": ("sparsity", ".1%"),
    "empty_topics": ("empty topics", "d"),
}


def report(figures: Figures) -> Report:
    small, large = runs = figures["runs"]
    cost = large["sweep_milliseconds"] / small["sweep_milliseconds"]
    target = Target(
        f"large K: {figures['corpus']}",
        f"K={LARGE:,} works, and a sweep costs at most {MAX_COST} times one at K={SMALL}",
        f"{cost:.1f} times; perplexity {large['perplexity'] / small['perplexity'] - 1:+.0%}",
        cost <= MAX_COST and large["perplexity"] < small["perplexity"],
    )
    rows = [[format(run[key], style) for key, (_, style) in _COLUMNS.items()] for run in runs]
    return Report(table([title for title, _ in _COLUMNS.values()], rows), [target])
