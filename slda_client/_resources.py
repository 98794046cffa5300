"""Jobs, searches and aliases."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Unpack

from slda_client import replies
from slda_client._errors import JobFailed, WaitTimeout
from slda_client._options import (
    AliasCondition,
    SearchOptions,
)
from slda_client._transport import Resource, training_body

_POLL_SECONDS = 0.25


class Jobs(Resource):
    def get(self, job_id: str) -> replies.Job:
        return self._api.get(replies.Job, job_id)

    def list(self, *, status: str | None = None, kind: str | None = None) -> Iterator[replies.Job]:
        return self._api.pages(replies.Job, status=status, kind=kind)

    def cancel(self, job_id: str) -> replies.Job:
        return self._api.change(replies.Job, "POST", job_id, "cancel")

    def wait(
        self,
        job_id: str,
        *,
        timeout: float | None = None,
        on_progress: Callable[[replies.Job], None] | None = None,
    ) -> replies.Job:
        """Returns once the job has succeeded, or raises `JobFailed` or `WaitTimeout`."""
        started = time.monotonic()
        while True:
            job = self.get(job_id)
            if on_progress:
                on_progress(job)
            if job.status == "succeeded":
                return job
            if job.finished_at is not None:
                raise JobFailed(job)
            if timeout is not None and time.monotonic() - started >= timeout:
                raise WaitTimeout(f"Job {job_id} is still {job.status} after {timeout:g} s.")
            time.sleep(_POLL_SECONDS)


class Searches(Resource):
    def create(
        self,
        corpus_id: str,
        n_topics: Sequence[int] | None = None,
        **options: Unpack[SearchOptions],
    ) -> replies.Search:
        body = training_body(corpus_id=corpus_id, n_topics=n_topics and list(n_topics), **options)
        return self._api.create(replies.Search, json=body)

    def get(self, search_id: str) -> replies.Search:
        return self._api.get(replies.Search, search_id)

    def list(self, corpus_id: str | None = None) -> Iterator[replies.Search]:
        return self._api.pages(replies.Search, corpus_id=corpus_id)

    def delete(self, search_id: str) -> None:
        self._api.delete(search_id)


class Aliases(Resource):
    def set(self, name: str, model: str, **condition: Unpack[AliasCondition]) -> replies.Alias:
        body = {"model_id": model, **condition}
        return self._api.change(replies.Alias, "PUT", name, json=body)

    def get(self, name: str) -> replies.Alias:
        return self._api.get(replies.Alias, name)

    def list(self, model: str | None = None) -> Iterator[replies.Alias]:
        return self._api.pages(replies.Alias, model_id=model)

    def delete(self, name: str) -> None:
        self._api.delete(name)
