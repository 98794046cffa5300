"""Which code runs each kind of job."""

from collections.abc import Callable
from importlib import import_module

from app.jobs.queue import Attempt
from app.jobs.tables import Kind

# Each has `run(attempt)`, which ends in `attempt.succeed()` or raises a `Problem`. It may find the
# remains of an earlier attempt. They are imported on demand, to keep the worker itself small.
_HANDLERS: dict[Kind, str] = {
    "upload": "app.corpora.service",
    "train": "app.training.job",
    "batch": "app.tagging.job",
    "search": "app.training.searches.job",
    "edit": "app.editing.job",
    "subjects": "app.analysis.subjects.search",
    "tagging": "app.tagging.job",
    "erase": "app.erasure.job",
    "watch": "app.watches.job",
}


def load_handler(kind: Kind) -> Callable[[Attempt], None]:
    run: Callable[[Attempt], None] = import_module(_HANDLERS[kind]).run
    return run
