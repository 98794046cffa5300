import gzip
import sys
import zipfile

import docx
import pytest

from tests.readers.support import as_pdf, as_zip, read, read_files, refusal, saved

PAGE = """<!doctype html><meta charset="iso-8859-1"><title>Café</title><style>p {}</style>
<!-- <p>no --><p title="a > b">The par<b>cel</b> is
late &amp; torn<script>alert(1)</script></p><ul><li>one<li>two</ul>""".encode("latin-1")


def as_docx():
    document = docx.Document()
    document.add_paragraph("First ").add_run("line").bold = True
    document.add_table(1, 1).cell(0, 0).text = "In a table"
    document.add_paragraph("Last")
    return saved(document)


@pytest.fixture(scope="module")
def folder():
    return {
        "a/notes.txt": "one, two\r\nthree, four".encode("utf-16"),
        "a/résumé.md": "# Title\n\nBody",
        "page.html": PAGE,
        "report.docx": as_docx(),
        "paper.pdf": as_pdf("Page one", "Page two"),
        "old.txt.gz": gzip.compress(b"packed"),
    }


@pytest.mark.parametrize("is_zipped", [False, True])
def test_each_file_is_a_document_named_by_its_path(folder, is_zipped):
    result = read_files({"all.zip": as_zip(folder)} if is_zipped else folder)
    assert dict(zip(result.each("id"), result.each("text"), strict=True)) == {
        "a/notes.txt": "one, two\nthree, four",
        "a/résumé.md": "# Title\n\nBody",
        "page.html": "Café\nThe parcel is late & torn\none\ntwo",
        "report.docx": "First line\nIn a table\nLast",
        "paper.pdf": "Page one\n\nPage two",
        "old.txt": "packed",
    }
    formats = [file.format for file in result.read_as.files]
    assert formats == ["text", "markdown", "html", "docx", "pdf", "text"]
    assert result.warnings == (
        "Not UTF-8, so read as windows-1252 (if letters look wrong, set `encoding`): 'page.html'."
    )


def test_one_text_file_is_a_document_a_line_unless_told():
    data = "Well, it is late.\n\n[sic] Sorry, it is lost.\r\n"
    result = read("a.txt", data)
    assert result.each("text") == ["Well, it is late.", "[sic] Sorry, it is lost."]
    assert "Blank lines are skipped: line 2" in result.warnings
    assert len(read("a.txt", data, format="text").documents) == 1
    assert "set `format` to `lines`" in read("a.zip", as_zip({"a.txt": data})).warnings
    assert len(read_files({"a.txt": data, "b.txt": data}, format="lines").documents) == 4


@pytest.mark.parametrize(
    "lines",
    [
        ["Great, comment, nice", "The box was late", "All good, thanks"],
        ["Hello, text me back", "No, id rather not", "Thanks, message"],
        ["PAR1 is a receptor", "It is activated by thrombin"],
        ["a" * 254 + " ajustar el importe", "otra vez"],
        ['["sic"] he said', "and left"],
        ["\tIndented, as in a book", "\tAnd so is this"],
    ],
)
def test_prose_is_not_taken_for_another_format(lines):
    assert read("a.txt", "\n".join(lines)).each("text") == lines


@pytest.mark.parametrize("junk", ["<div>", "<b a=1>", "<!--", "<a b='", "<script ", "&#9"])
def test_endless_markup_is_read_in_one_pass(junk):
    assert read("a.html", "<p>late</p>" + junk * 100_000).documents[0].text.startswith("late")


def test_a_file_appended_to_a_folder_is_one_document(folder):
    earlier = read_files(folder).read_as
    assert read("b.txt", "one\ntwo", earlier=earlier).each("id") == ["b.txt"]


def test_tables_in_a_zip_give_their_rows():
    data = as_zip({"a.csv": "id,text\n1,late\n2,lost\n", "b.jsonl": '{"id": 3, "body": "torn"}'})
    assert read("a.zip", data).each("text") == ["late", "lost", "torn"]


def test_litter_and_pictures_are_skipped_and_reported():
    files = {"a/": "", "a/b.txt": "late", "__MACOSX/a/._b.txt": "x", "a/c.png": bytes(range(99))}
    files["a/note.rtf"] = r"{\rtf1 late}"
    result = read("a.zip", as_zip(files))
    assert result.each("id") == ["a/b.txt"]
    assert "._b.txt" in result.warnings
    assert "c.png" in result.warnings


def test_text_with_control_characters_is_no_picture():
    underlined = "_\bl_\ba_\bt_\be " * 9
    assert read("a.zip", as_zip({"post": underlined})).each("text") == [underlined]


def test_a_scan_is_kept_with_a_warning():
    result = read("scan.pdf", as_pdf(""))
    assert (result.each("text"), "OCR" in result.warnings) == ([""], True)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt.gz", gzip.compress(b"late\n" * 99)[:-12], "truncated"),
        ("a.zip", as_zip({"a.txt": "late"})[:-9], "truncated"),
        (
            "a.zip",
            as_zip({"a.txt": "late"}, zipfile.ZIP_STORED).replace(b"late", b"lost"),
            "damaged",
        ),
        ("a.zip", as_zip({"a.txt": "late"}, zipfile.ZIP_BZIP2), "Deflate"),
        ("a.zip", as_zip({"b.zip": as_zip({"a.txt": "late"})}), "zip inside a zip"),
        ("a.zip", as_zip({"b.pdf": as_pdf("late")[:90]}), "'b.pdf' cannot be read as PDF"),
        ("a.odt", as_zip({"META-INF/manifest.xml": ""}), "Save it as docx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_refused_by_its_cause(name, data, cause):
    problem = refusal(name, data)
    assert problem.status == 422
    assert cause in problem.detail


def test_without_the_extra_the_refusal_says_what_to_install(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    assert ".[documents]" in refusal("paper.pdf", folder["paper.pdf"]).detail
