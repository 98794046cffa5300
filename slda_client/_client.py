import os
from collections.abc import Callable, Iterable
from typing import Self, TypeVar, cast

from pydantic import BaseModel

from slda_client import replies
from slda_client._corpora import Corpora
from slda_client._models import Batches, Models
from slda_client._options import Document, FilePath
from slda_client._reading import evaluate_all, read_all
from slda_client._resources import Aliases, Jobs, Searches
from slda_client._transport import DEFAULT_URL, Transport, given, open_http
from slda_client._watches import Alerts, Watches

Queued = TypeVar("Queued", replies.Corpus, replies.Model, replies.Batch, replies.Search)

_COLLECTIONS: dict[type[BaseModel], str] = {
    replies.Corpus: "corpora",
    replies.Model: "models",
    replies.Batch: "batches",
    replies.Search: "searches",
}


class Client:
    """`url` and `api_key` default to SLDA_URL and SLDA_API_KEY. Threads may share a client.

    `ca_file`, or SLDA_CA_FILE, holds the certificates to trust in place of the public ones.

    >>> with Client() as client:
    ...     corpus = client.corpora.upload("docs/examples/tickets.csv")
    ...     model = client.wait(client.models.create(corpus.id, n_topics=3))
    ...     client.infer(model.id, ["I was charged twice"]).results[0].status
    'ok'
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float | None = 300,
        retries: int = 4,
        ca_file: FilePath | None = None,
    ) -> None:
        http = open_http(
            url or os.environ.get("SLDA_URL") or DEFAULT_URL,
            (api_key or os.environ.get("SLDA_API_KEY", "")).strip(),
            timeout,
            ca_file or os.environ.get("SLDA_CA_FILE"),
        )
        self._transport = transport = Transport(http, retries)
        self.corpora = Corpora(transport.under("corpora"))
        self.models = Models(transport.under("models"))
        self.jobs = Jobs(transport.under("jobs"))
        self.batches = Batches(transport.under("batches"))
        self.searches = Searches(transport.under("searches"))
        self.aliases = Aliases(transport.under("aliases"))
        self.watches = Watches(transport.under("watches"))
        self.alerts = Alerts(transport.under("alerts"))

    def infer(
        self,
        model: str,
        documents: Iterable[Document],
        *,
        top_n: int | None = None,
        offset_unit: str | None = None,
    ) -> replies.Inference:
        """Like `labels` and `evaluate`, it takes any number of documents."""
        options = given(top_n=top_n, offset_unit=offset_unit)
        return read_all(self._transport, replies.Inference, model, "infer", documents, options)

    def labels(
        self,
        model: str,
        documents: Iterable[Document],
        *,
        topic: int | None = None,
        offset_unit: str | None = None,
    ) -> replies.Labels:
        options = given(topic=topic, offset_unit=offset_unit)
        return read_all(self._transport, replies.Labels, model, "labels", documents, options)

    def evaluate(self, model: str, documents: Iterable[Document]) -> replies.Evaluation:
        return evaluate_all(self._transport, model, documents)

    def key(self) -> replies.Key:
        """What this client's API key may do, and in which workspace."""
        return self._transport.get(replies.Key, "key")

    def wait(
        self,
        resource: Queued,
        *,
        timeout: float | None = None,
        on_progress: Callable[[replies.Job], None] | None = None,
    ) -> Queued:
        """The resource as it stands once its job has succeeded. Raises as `jobs.wait` does."""
        for kind, collection in _COLLECTIONS.items():
            if isinstance(resource, kind):
                if resource.job_id is not None:
                    self.jobs.wait(resource.job_id, timeout=timeout, on_progress=on_progress)
                return cast(Queued, self._transport.get(kind, collection, resource.id))
        raise TypeError("Pass a corpus, a model, a batch or a search. For a job, use `jobs.wait`.")

    def close(self) -> None:
        self._transport.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
