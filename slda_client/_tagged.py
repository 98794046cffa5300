"""What a model and a batch both have: a corpus whose documents carry topics."""

from pathlib import Path
from typing import ClassVar, Unpack

from slda_client._requests import AssignmentOptions, FilePath, TrendOptions
from slda_client._transport import Resource, route
from slda_client.replies import Trends


class Tagged(Resource):
    _collection: ClassVar[str]

    def trends(self, resource_id: str, /, **options: Unpack[TrendOptions]) -> Trends:
        query = {name.rstrip("_"): value for name, value in options.items()}
        return self._transport.get(Trends, route(self._collection, resource_id, "trends"), **query)

    def download_assignments(
        self, resource_id: str, /, destination: FilePath, **options: Unpack[AssignmentOptions]
    ) -> list[str]:
        """Saves the uploaded rows with their topics, and returns any warnings.

        The format defaults to that of the suffix: csv, xlsx or jsonl.
        """
        options.setdefault("format", Path(destination).suffix.lstrip(".").lower() or "csv")
        path = route(self._collection, resource_id, "assignments")
        return self._transport.download(path, destination, **options)

    def download_doc_topics(
        self, resource_id: str, /, destination: FilePath, *, latest: bool | None = None
    ) -> list[str]:
        path = route(self._collection, resource_id, "doc-topics")
        return self._transport.download(path, destination, latest=latest)

    def delete(self, resource_id: str, /) -> None:
        self._transport.delete(route(self._collection, resource_id))
