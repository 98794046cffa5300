import pytest

from app.readers.options import ReadOptions
from tests.readers.support import as_csv, read, refusal


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("café résumé", "cp1252"),
        ("It’s “fine” – £5", "cp1252"),
        ("¿Dónde está mi pedido? Hace un año", "cp1252"),
        ("Die Rechnung für März ist falsch", "mac_roman"),
        ("Paczka nie dotarła, proszę o zwrot pieniędzy, bo już długo czekam", "cp1250"),
        ("Siparişim gelmedi, lütfen paramı iade edin. Teşekkürler", "cp1254"),
        ("Посылка не пришла, я хочу вернуть деньги", "cp1251"),
        ("我的包裹还没有到，包裹送错地址了", "gb18030"),
        ("荷物がまだ届いていません", "shift_jis"),
        ("荷物がまだ届いていません", "iso2022_jp"),
        ("Посылка не пришла", "utf-32"),
    ],
)
def test_the_encoding_is_found(text, encoding):
    assert read("a.csv", f"id;text\n1;{text}\n".encode(encoding)).each("text") == [text]


def test_one_accent_deep_in_the_file_is_seen():
    result = read("a.txt", ("plain words " * 50 + "\n").encode() * 1000 + b"caf\xe9\n")
    assert result.documents[-1].text == "café"
    assert result.read_as.encoding == "windows-1252"
    assert "set `encoding`" in result.warnings


@pytest.mark.parametrize("text", ["Café déjà payé", "It’s late", "Посылка не пришла", "包裹没有到"])
@pytest.mark.parametrize("before", [0, 3])
def test_a_stray_byte_in_utf8_is_refused_by_line_until_the_caller_accepts_it(text, before):
    data = f"{text}\n".encode() * before + b"caf\xe9\n" + f"{text}\n".encode() * (3 - before)
    problem = refusal("a.txt", data)
    assert problem.detail.startswith(f"Line {before + 1} of 'a.txt' is not valid utf-8")
    assert (problem.field, problem.choices[0]) == ("encoding", "utf-8")
    result = read("a.txt", data, encoding="utf-8")
    assert sorted(result.each("text")) == sorted([text] * 3 + ["caf\ufffd"])
    assert f"starting at: line {before + 1}" in result.warnings


def test_what_other_programs_garbled_is_mended_in_the_text_alone():
    meant = ["It’s “good” 😡", 'She said "no" & left', "Não, ＡＢ ﬁne", "R&D at a.com/?b&copy=1"]
    cells = [
        meant[0].encode().decode("latin-1"),
        "She said &#34;no&quot; &amp;amp; left",
        *meant[2:],
    ]
    data = as_csv([["text"], *zip(cells)])
    result = read("a.csv", data)
    assert result.each("text") == meant
    assert [row["text"] for row in result.each("cells")] == cells
    assert read("a.csv", data, strip_html=False).documents[1].text == cells[1]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_another_script_deep_in_the_file_is_seen(encoding):
    text = "Посылка не пришла, я хочу вернуть деньги"
    data = (("plain words " * 50 + "\n") * 1000 + f"{text}\n" * 20).encode(encoding)
    assert read("a.txt", data).documents[-1].text == text


def test_the_callers_encoding_is_obeyed_or_refused_by_line():
    assert read("a.txt", b"\xe4\n", encoding="cp1251").each("text") == ["д"]
    assert read("a.txt", b"\xa1\n", encoding="windows-874").each("text") == ["ก"]
    problem = refusal("a.txt", b"one\ntwo\nGr\xf6\xdfe\n", encoding="utf-8")
    assert (problem.field, problem.detail[:6]) == ("encoding", "Line 3")


@pytest.mark.parametrize("name", ["klingon", "zlib", "unicode_escape", "idna", "a\0"])
def test_only_encodings_of_files_are_accepted(name):
    with pytest.raises(ValueError, match="no known encoding"):
        ReadOptions(encoding=name)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9, "is not text"),
        ("a.doc", b"\xd0\xcf\x11\xe0" + bytes(99), "Save it as docx"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(99), "password"),
        ("a.xls", b"<?xml?><Workbook><Table><Row/></Table>", "save it as xlsx"),
        ("a.fods", b'<?xml version="1.0"?>\n<office:document a="">', "save it as xlsx"),
        ("a.pdf", b"%PDF-1.4\n1 0 obj", "'a.pdf' cannot be read as PDF. It may be damaged"),
        ("a.tar", bytes(257) + b"ustar\x0000", "Send a zip"),
        ("a.bz2", b"BZh91AY&SY", "Send a zip"),
        ("a.xlsx", b"id,text\n1,late\n", "no xlsx file"),
    ],
)
def test_a_foreign_file_is_refused_with_the_remedy(name, data, cause):
    assert cause in refusal(name, data).detail
