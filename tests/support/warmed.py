"""Imported by the process that `crashes` forks, so that no fork repeats the slow first steps."""

import tempfile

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
    api.train(api.upload(TICKETS), 3)
