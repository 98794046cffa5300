"""Reading an upload into a corpus, or only as far as a report."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from sqlalchemy.orm import Session

from app.core.caller import declare_read_only, stop_if_abandoned
from app.core.context import Context
from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.corpora.rows import find_corpus
from app.corpora.schemas import Counts, DocumentReply, DryRunReply, DryRunRow, UploadReply
from app.corpora.tables import Corpus
from app.corpora.upload.ids import Ids
from app.corpora.upload.json_body import JsonReading
from app.corpora.upload.planning import Plan, RowChanges
from app.corpora.upload.receiving import Upload
from app.corpora.upload.repeats.sifting import Repeats
from app.corpora.values.far_dates import usual_years
from app.corpora.values.headers import Headers
from app.corpora.writer import Writer, next_serial
from app.readers.context import ReadContext
from app.readers.options import ReadAs
from app.readers.reading import Reading
from app.readers.tables.records import FoundRow

_DRY_RUN_ROWS = 20
_DRY_RUN_CHARS = 2_000_000
_MANY_ROWS = 2_000
_WARNINGS_KEPT = 100
_MAX_NAME_CHARS = 200
_ORDERS = {"dmy": "day", "mdy": "month", "ymd": "year"}


class Intake:
    """One upload on its way into `corpus`, which is None for a dry run of a new one."""

    def __init__(self, context: Context, corpus: Corpus | None, upload: Upload) -> None:
        self._context, self._corpus = context, corpus
        self._fields, self.name = upload.manifest.fields, default_name(upload)
        earlier = _earlier_reading(context, corpus, self._fields.read_like)
        self._n_files = len(upload.manifest.files)
        self._reading = _reading(upload, ReadContext(self._fields, context.settings, earlier))
        self._headers = Headers(corpus.columns if corpus else (), self._reading.context.notes)
        self._years: Counter[int] = Counter()
        self._warnings: list[Notice] = []

    def dry_run(self) -> DryRunReply:
        declare_read_only()
        rows: list[DryRunRow] = []
        n_chars = 0
        with self._batches() as batches:
            for batch in batches:
                for _, document in batch.added[: _DRY_RUN_ROWS - len(rows)]:
                    if n_chars < _DRY_RUN_CHARS:
                        fields = DocumentReply.fields_of(document)
                        rows.append(DryRunRow(**fields, cells=document.cells))
                        n_chars += len(str(document.cells))
        return DryRunReply(
            name=self._corpus.name if self._corpus else self.name,
            n_documents=self._plan.n_added,
            **self.counts.model_dump(exclude={"n_added"}),
            read_as=self._read_as(),
            warnings=self._warnings,
            rows=rows,
        )

    def write(self, writer: Writer, on_batch: Callable[[], None] = lambda: None) -> None:
        assert self._corpus is not None
        with self._batches() as batches:
            for batch in batches:
                writer.apply(batch, self._corpus.version + 1)
                on_batch()
        if self._plan.n_added >= _MANY_ROWS:
            writer.refresh_statistics()

    def publish(self, writer: Writer, session: Session) -> UploadReply:
        corpus, plan = writer.release(session), self._plan
        read_as, warnings = self._read_as(), self._warnings
        if corpus.version == 0:
            corpus.name, corpus.read_as, corpus.hidden = self.name, read_as.model_dump(), False
        elif self._fields.name is not None:
            corpus.name = self._fields.name
        if corpus.read_as and not corpus.read_as.get("date_order"):  # the first to need one sets it
            corpus.read_as = corpus.read_as | {"date_order": read_as.date_order}
        if corpus.version and corpus.read_as:
            last = {"last": read_as.model_dump(), "counts": self.counts.model_dump()}
            corpus.read_as = corpus.read_as | last
        corpus.version += bool(plan.n_added or plan.n_replaced)
        corpus.n_documents += plan.n_added - plan.n_removed
        corpus.columns = list(dict.fromkeys([*corpus.columns, *plan.columns]))
        distinct = dict.fromkeys([*map(Notice.of, corpus.warnings), *warnings])
        corpus.warnings = [each.details for each in distinct][-_WARNINGS_KEPT:]
        limits = self._context.settings
        limits.check("max_columns", len(corpus.columns), "The corpus's number of columns")
        own = {"read_as": read_as, "warnings": warnings, **self.counts.model_dump()}
        return UploadReply.model_validate(corpus).model_copy(update=own)

    @property
    def counts(self) -> Counts:
        plan, repeats = self._plan, self._repeats
        return Counts(
            n_added=plan.n_added,
            n_replaced=plan.n_replaced,
            n_skipped=plan.n_skipped + repeats.n_skipped,
            n_repeated=repeats.n_repeated + plan.n_repeated,
            n_redated=plan.n_redated,
        )

    @contextmanager
    def _batches(self) -> Iterator[Iterator[RowChanges]]:
        db, corpus, reading = self._context.db, self._corpus, self._reading
        with db.read() as session:
            first_serial = next_serial(session, corpus.id) if corpus else 0
        fields, notes = self._fields, reading.context.notes
        with (
            closing(Ids(db, corpus)) as ids,
            closing(
                Repeats(db, corpus.id if corpus else None, first_serial, fields)
            ) as self._repeats,
            closing(reading.documents()) as documents,
        ):
            self._plan = Plan(
                ids, self._repeats, first_serial, fields.on_duplicate_id, reading.context
            )
            yield self._plan.batches(map(self._admit, documents), reading.read_as, self._has_more)
        if self._plan.n_read == 0:
            told = " ".join(notes.sentences()[:3])
            raise Problem("unreadable_file", f"The upload holds no documents. {told}", field="file")
        self._warnings = [*self._repeats.finish(), *self._date_warnings(), *notes.sentences()]

    def _has_more(self) -> bool:
        """Whether another file may follow the one that is being read."""
        return self._n_files > 1 or self._reading.read_as.compression == "zip"

    def _admit(self, found: FoundRow) -> FoundRow:
        stop_if_abandoned()
        if found.document.date:
            self._years[int(found.document.date[:4])] += 1
        return self._headers.unify(found)

    def _date_warnings(self) -> Iterator[Notice]:
        earlier, order = self._reading.context.earlier, self._reading.read_as.date_order
        usual_order = earlier.date_order if earlier and not self._fields.date_order else None
        if order and usual_order and order != usual_order:
            yield notice(
                "other_date_order",
                "These dates were read {first} first, unlike the corpus's, which are "
                "{usual_first} first. Set `date_order` to change that.",
                first=_ORDERS[order],
                usual_first=_ORDERS[usual_order],
            )
        usual = usual_years(self._years)
        if far := {year: n for year, n in self._years.items() if year not in usual}:
            yield notice(
                "far_dates_kept",
                "Dates far from the others, such as in the year {year}, "
                "are kept, but trends leave them out: {n_rows:,}.",
                year=max(far, key=far.__getitem__),
                n_rows=sum(far.values()),
            )

    def _read_as(self) -> ReadAs:
        columns, split_words = list(self._plan.columns), self._plan.split_words
        return self._headers.respelled(self._reading.read_as).model_copy(
            update={"columns": columns, "split_words": split_words}
        )


def default_name(upload: Upload) -> str | None:
    manifest = upload.manifest
    if manifest.fields.name is not None or manifest.is_json:
        return manifest.fields.name
    others = f" and {len(manifest.files) - 1:,} more" * (len(manifest.files) > 1)
    return manifest.files[0].name[: _MAX_NAME_CHARS - len(others)] + others


def _earlier_reading(
    context: Context, corpus: Corpus | None, read_like: str | None
) -> ReadAs | None:
    """The reading to follow where it fits: that of the corpus named, else of the one added to."""
    if read_like is not None:
        with context.db.read() as session:
            corpus = find_corpus(session, read_like)
    return ReadAs(**corpus.read_as) if corpus and corpus.read_as else None


def _reading(upload: Upload, context: ReadContext) -> Reading | JsonReading:
    manifest = upload.manifest
    files = [part.source(upload.spool) for part in manifest.files]
    if manifest.is_json:
        return JsonReading(files[0], context)
    vocabulary = manifest.vocabulary.source(upload.spool) if manifest.vocabulary else None
    return Reading(files, context, vocabulary)
