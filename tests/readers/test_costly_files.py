"""Small files that stand for much work: a PDF is bounded in time, and Parquet in memory."""

import io
import itertools
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pypdf
import pytest

from app.core.limits import Limits
from app.readers.context import Notes, ReadContext
from app.readers.options import ReadOptions
from app.readers.source import Source
from app.readers.tables.parquet import read_parquet
from tests.readers.support import as_pdf, read, read_files, refusal
from tests.support.memory import MB, traced


@pytest.fixture
def slow_clock(monkeypatch):
    """A tenth of a second passes at every look."""
    monkeypatch.setattr(time, "thread_time", itertools.count(step=0.1).__next__)


def drawing_a_form(n_times):
    """One page, on which a form with a line of text is drawn again and again."""
    names = pypdf.generic
    writer, out = pypdf.PdfWriter(clone_from=io.BytesIO(as_pdf("late"))), io.BytesIO()
    page = writer.pages[0]
    form = page["/Contents"].get_object()
    form[names.NameObject("/Subtype")] = names.NameObject("/Form")
    form[names.NameObject("/Resources")] = names.DictionaryObject(page["/Resources"])
    forms = names.DictionaryObject({names.NameObject("/X"): form.indirect_reference})
    page["/Resources"][names.NameObject("/XObject")] = forms
    drawing = names.DecodedStreamObject()
    drawing.set_data(b"/X Do " * n_times)
    page[names.NameObject("/Contents")] = writer._add_object(drawing)
    writer.write(out)
    return out.getvalue()


@pytest.mark.parametrize("make", [lambda n: as_pdf(*["late"] * n), drawing_a_form])
def test_a_pdf_is_stopped_between_pages_and_within_one(slow_clock, make):
    assert read("short.pdf", make(3)).documents[0].text.split() == ["late"] * 3
    problem = refusal("long.pdf", make(400))
    assert (problem.status, "SLDA_MAX_PDF_SECONDS" in problem.detail) == (413, True)
    assert time.thread_time() < 80


def test_many_slow_pdfs_share_the_time_and_the_other_files_are_read(slow_clock):
    files = {f"{n}.pdf": drawing_a_form(400) for n in range(20)} | {"note.txt": "late parcel"}
    result = read_files(files)
    assert (result.each("text"), result.read_as.n_skipped_files) == (["late parcel"], 20)
    assert time.thread_time() < 80


def test_pdfs_that_are_quick_for_their_size_never_run_out(slow_clock):
    padded = as_pdf("late").replace(b"trailer", b" " * 50_000 + b"trailer")
    assert read_files({f"{n}.pdf": padded for n in range(100)}).read_as.n_files == 100
    assert time.thread_time() > 60


def repeated(text, n_times):
    return pa.DictionaryArray.from_arrays(np.zeros(n_times, np.int32), [text])


def as_parquet(**columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, store_schema=False)
    return out.getvalue()


def lists(lengths, values):
    return pa.ListArray.from_arrays(np.cumsum([0, *lengths]), values)


@pytest.mark.parametrize(
    "make",
    [
        lambda: repeated("late parcel " * 40_000, 200),
        lambda: pa.StructArray.from_arrays([np.arange(200), repeated("late" * 10**5, 200)], "ab"),
        lambda: lists([2_000] * 200, np.full(400_000, 0.5)),
    ],
    ids=["a shared text", "a shared text in a struct", "long lists"],
)
def test_parquet_rows_are_decoded_a_few_megabytes_at_a_time(make):
    source = Source.of_bytes("a.parquet", as_parquet(cell=make()))
    before = pa.total_allocated_bytes()

    def arrow_bytes():
        table = read_parquet(source, ReadContext(ReadOptions(), Limits()))
        return [pa.total_allocated_bytes() - before for _ in table.rows(Notes())]

    held, peak = traced(arrow_bytes)
    assert len(held) == 200
    assert max(held) + peak < 12 * MB


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: lists([10**6], np.full(10**6, 1000)), "JSON_VALUES"),
        (lambda: lists([10**6] + [0] * 99, np.full(10**6, 1000)), "JSON_VALUES"),
        (lambda: lists([3000], repeated("x" * 10**5, 3000)), "ROW_CHARS"),
    ],
    ids=["a long list", "a long list among empty ones", "a list of a shared text"],
)
def test_a_parquet_row_that_is_too_large_is_refused_before_it_becomes_objects(make, limit):
    cells = make()
    data = as_parquet(text=["late"] * len(cells), cell=cells)
    problem, peak = traced(lambda: refusal("a.parquet", data))
    assert f"SLDA_MAX_{limit}" in problem.detail
    assert peak < 8 * MB


def test_parquet_rows_far_above_the_mean_are_read_one_at_a_time():
    lengths, out = [100_000] * 2 + [0] * 298, io.BytesIO()
    texts = pa.array(map(str, range(300)), pa.string_view())
    pq.write_table(pa.table({"text": texts, "cell": lists(lengths, np.ones(200_000))}), out)
    result = read("a.parquet", out.getvalue(), limits={"max_json_values": 150_000})
    assert [len(cells["cell"]) for cells in result.each("cells")] == lengths
    assert result.each("text") == texts.to_pylist()
