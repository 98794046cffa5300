"""The smaller resources."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Unpack

from slda_client._errors import JobFailed, WaitTimeout
from slda_client._requests import AliasCondition, SearchOptions
from slda_client._tagged import Tagged
from slda_client._transport import Resource, route, training_body
from slda_client.replies import Alias, Batch, Job, Search

_POLL_SECONDS = 0.25


class Jobs(Resource):
    def get(self, job_id: str) -> Job:
        return self._transport.get(Job, route("jobs", job_id))

    def list(self, *, status: str | None = None, kind: str | None = None) -> Iterator[Job]:
        return self._transport.pages(Job, route("jobs"), status=status, kind=kind)

    def cancel(self, job_id: str) -> Job:
        return self._transport.change(Job, "POST", route("jobs", job_id, "cancel"))

    def wait(
        self,
        job_id: str,
        *,
        timeout: float | None = None,
        on_progress: Callable[[Job], None] | None = None,
    ) -> Job:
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


class Batches(Tagged):
    _collection = "batches"

    def create(self, model: str, corpus_id: str) -> Batch:
        path = route("models", model, "batches")
        return self._transport.create(Batch, path, json={"corpus_id": corpus_id})

    def get(self, batch_id: str) -> Batch:
        return self._transport.get(Batch, route("batches", batch_id))

    def list(self, *, model: str | None = None, corpus_id: str | None = None) -> Iterator[Batch]:
        return self._transport.pages(Batch, route("batches"), model_id=model, corpus_id=corpus_id)


class Searches(Resource):
    def create(
        self,
        corpus_id: str,
        n_topics: Sequence[int] | None = None,
        **options: Unpack[SearchOptions],
    ) -> Search:
        body = training_body(corpus_id=corpus_id, n_topics=n_topics and list(n_topics), **options)
        return self._transport.create(Search, route("searches"), json=body)

    def get(self, search_id: str) -> Search:
        return self._transport.get(Search, route("searches", search_id))

    def list(self, corpus_id: str | None = None) -> Iterator[Search]:
        return self._transport.pages(Search, route("searches"), corpus_id=corpus_id)

    def delete(self, search_id: str) -> None:
        self._transport.delete(route("searches", search_id))


class Aliases(Resource):
    def set(self, name: str, model: str, **condition: Unpack[AliasCondition]) -> Alias:
        body = {"model_id": model, **condition}
        return self._transport.change(Alias, "PUT", route("aliases", name), body)

    def get(self, name: str) -> Alias:
        return self._transport.get(Alias, route("aliases", name))

    def list(self, model: str | None = None) -> Iterator[Alias]:
        return self._transport.pages(Alias, route("aliases"), model_id=model)

    def delete(self, name: str) -> None:
        self._transport.delete(route("aliases", name))
