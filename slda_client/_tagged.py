"""What a model and a batch both have: a corpus whose documents carry topics."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar, Unpack

from slda_client._finding_requests import CompareOptions, ImpactOptions, ReportOptions
from slda_client._requests import (
    AssignmentOptions,
    FilePath,
    FilterOptions,
    RowOptions,
    TrendOptions,
)
from slda_client._transport import Reply, Resource, route
from slda_client.replies import (
    Comparison,
    Impact,
    NewSubjects,
    Rows,
    SuitableColumns,
    TaggedDocument,
    Trends,
)


class Tagged(Resource):
    _collection: ClassVar[str]

    def find(
        self, resource_id: str, /, *, limit: int | None = None, **options: Unpack[RowOptions]
    ) -> Rows:
        """The first rows that pass the filters, with counts of all that do."""
        return self._get(Rows, resource_id, "documents", {"limit": limit, **options})

    def documents(
        self, resource_id: str, /, **options: Unpack[RowOptions]
    ) -> Iterator[TaggedDocument]:
        """Every row that passes the filters."""
        path = route(self._collection, resource_id, "documents")
        return self._transport.pages(TaggedDocument, path, limit=1000, **_as_query(options))

    def trends(self, resource_id: str, /, **options: Unpack[TrendOptions]) -> Trends:
        return self._get(Trends, resource_id, "trends", options)

    def new_subjects(
        self,
        resource_id: str,
        /,
        *,
        from_: str | None = None,
        time_zone: str | None = None,
        latest: bool | None = None,
        timeout: float | None = None,
    ) -> NewSubjects:
        """Waits for the search, or raises `WaitTimeout`."""
        path = route(self._collection, resource_id, "new-subjects")
        query = {"from": from_, "time_zone": time_zone, "latest": latest}
        return self._transport.get_within(timeout, NewSubjects, path, **query)

    def compare(self, resource_id: str, /, **options: Unpack[CompareOptions]) -> Comparison:
        """Between the values of a `column`, or between periods."""
        return self._get(Comparison, resource_id, "compare", options)

    def impact(self, resource_id: str, /, column: str, **options: Unpack[ImpactOptions]) -> Impact:
        """How the score in `column` goes with each topic."""
        return self._get(Impact, resource_id, "impact", {"column": column, **options})

    def columns(self, resource_id: str, /, *, latest: bool | None = None) -> SuitableColumns:
        return self._get(SuitableColumns, resource_id, "columns", {"latest": latest})

    def download_report(
        self, resource_id: str, /, destination: FilePath, **options: Unpack[ReportOptions]
    ) -> list[str]:
        """Saves the report, as a workbook if the suffix is .xlsx, and returns any warnings."""
        options.setdefault(
            "format", "xlsx" if Path(destination).suffix.lower() == ".xlsx" else "html"
        )
        path = route(self._collection, resource_id, "report")
        return self._transport.download(path, destination, **_as_query(options))

    def download_assignments(
        self, resource_id: str, /, destination: FilePath, **options: Unpack[AssignmentOptions]
    ) -> list[str]:
        """Saves the uploaded rows with their topics, and returns any warnings.

        The format defaults to that of the suffix: csv, xlsx or jsonl.
        """
        options.setdefault("format", Path(destination).suffix.lstrip(".").lower() or "csv")
        path = route(self._collection, resource_id, "assignments")
        return self._transport.download(path, destination, **_as_query(options))

    def download_doc_topics(
        self, resource_id: str, /, destination: FilePath, **options: Unpack[FilterOptions]
    ) -> list[str]:
        path = route(self._collection, resource_id, "doc-topics")
        return self._transport.download(path, destination, **_as_query(options))

    def delete(self, resource_id: str, /) -> None:
        self._transport.delete(route(self._collection, resource_id))

    def _get(
        self, reply: type[Reply], resource_id: str, part: str, options: Mapping[str, object]
    ) -> Reply:
        path = route(self._collection, resource_id, part)
        return self._transport.get(reply, path, **_as_query(options))


def _as_query(options: Mapping[str, object]) -> dict[str, object]:
    """`from_` stands for `from`."""
    return {name.rstrip("_"): value for name, value in options.items()}
