import io
import zipfile

import pypdf
import pytest

from app.core.errors import Problem
from tests.readers.support import as_pdf, as_zip, read, read_files, refusal

NOTES = {"a.txt": "late", "z.txt": "lost"}
MODEL = as_zip({"format.json": '{"format": "slda-model"}', "facts.json": "{}"})


def with_password(password):
    writer, out = pypdf.PdfWriter(clone_from=io.BytesIO(as_pdf("torn"))), io.BytesIO()
    writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(out)
    return out.getvalue()


ODD_FILES = {
    "logo.bmp": (b"BM" + b"\xff\x00" * 999, "skipped", "a picture"),
    "icon.svg": ("<svg><text>late</text></svg>", "skipped", "a picture"),
    "program": (bytes(range(256)), "skipped", "not text"),
    ".DS_Store": ("x", "skipped", "hidden"),
    "locked.pdf": (with_password("secret"), "skipped", "password"),
    "cut.docx": (as_zip({"a": "b"})[:-9], "skipped", "truncated"),
    "cut.txt.gz": (b"\x1f\x8b\x08", "skipped", "truncated"),
    "tickets.slda": (MODEL, "skipped", "a model file"),
    "broken.csv": ('id,text\n1,fine\n\n2,"open\n', "skipped", "line 4"),
    "figures.csv": ("x,y\n1,2\n3,4\n", "skipped", "looks like text"),
    "large.md": ("late " * 2000, "skipped", "SLDA_MAX_WHOLE_FILE_BYTES"),
    "scan.pdf": (as_pdf(""), "empty", "OCR"),
    "nothing.docx": ("", "empty", "is empty"),
    "spaces.txt": (" \n", "empty", "no text"),
    "header.csv": ("id,text\n", "empty", "no text"),
}


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize("name", ODD_FILES)
def test_an_odd_file_is_listed_with_its_reason_and_the_rest_are_read(name, is_zipped):
    data, status, cause = ODD_FILES[name]
    files = {name: data} | NOTES
    limits = {"max_whole_file_bytes": 9000}
    result = read_files({"all.zip": as_zip(files)} if is_zipped else files, limits=limits)
    assert result.each("id") == [file.name for file in result.read_as.files] == list(NOTES)
    [unread] = result.read_as.unread_files
    assert (unread.name, unread.status) == (name, status)
    assert cause in unread.reason
    assert getattr(result.read_as, f"n_{status}_files") == 1
    assert result.warnings.endswith(f": '{name}'.")
    assert result.warnings.count(":") == 1


def test_a_damaged_member_does_not_block_the_others():
    data = as_zip(NOTES, zipfile.ZIP_STORED).replace(b"late", b"torn")
    result = read("all.zip", data)
    assert result.each("text") == ["lost"]
    assert "damaged" in result.read_as.unread_files[0].reason


def test_many_pictures_are_counted_and_do_not_hide_a_fault():
    files = {f"{n}.png": "x" for n in range(150)} | NOTES | {"cut.pdf": as_pdf("late")[:90]}
    read_as = read("all.zip", as_zip(files)).read_as
    assert (read_as.n_files, read_as.n_skipped_files, len(read_as.unread_files)) == (2, 151, 101)
    assert read_as.unread_files[-1].name == "cut.pdf"


def test_a_table_in_doubt_carries_its_question():
    table = {"t.csv": "Pros,Cons\nquick and friendly,costly and late\n"}
    [unread] = read_files(NOTES | table).read_as.unread_files
    assert (unread.field, unread.choices) == ("text_columns", ["Pros", "Cons"])
    with pytest.raises(Problem) as raised:
        read_files(table | {"logo.png": "x"})
    assert raised.value.field == "text_columns"


def test_an_upload_of_odd_files_only_is_refused_with_each_reason():
    detail = refusal("all.zip", as_zip({"logo.png": "x", "scan.pdf": as_pdf("")})).detail
    assert "'logo.png' is a picture" in detail
    assert "OCR" in detail


def test_a_model_file_is_named_as_one():
    assert "is a model file" in refusal("tickets.slda", MODEL).detail


def test_a_pdf_that_opens_without_a_password_is_read():
    assert read("a.pdf", with_password("")).each("text") == ["torn"]


def test_an_earlier_file_settles_the_order_of_dates():
    may, june = "text,date\nlate,31/05/2024\n", "text,date\nlost,01/06/2024\n"
    assert read_files({"5.csv": may, "6.csv": june}).each("date") == ["2024-05-31", "2024-06-01"]
    assert refusal("all.zip", as_zip(NOTES | {"6.csv": june})).field == "date_order"
