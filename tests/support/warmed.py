"""Takes the slow first steps, on import, so that no fork repeats them.

`make test` also runs it once beforehand, or every process would compile the same kernels.
"""

import tempfile
from importlib import import_module

from app.core.imports import lasting_imports
from tests.support.api import serve
from tests.support.processes import wait_until
from tests.support.tickets import TICKETS

with (
    lasting_imports(),
    tempfile.TemporaryDirectory() as folder,
    serve(f"sqlite:///{folder}/slda.db") as api,
):
    wait_until(lambda: api.get("/readyz").is_success)  # a fork must find no thread at work
    corpus_id = api.upload(TICKETS)
    for method in ("collapsed", "vb"):
        api.train(corpus_id, 3, method=method, effort=0.1)
    for name in ("app.server.running", "psycopg", "slda_client", "typer"):
        import_module(name)
