import pytest

from app.readers.options import ReadOptions
from tests.readers.support import read, refusal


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


def test_a_file_of_two_encodings_is_reported():
    warnings = read("a.txt", "Größe für März\n".encode() + b"caf\xe9\n").warnings
    assert "retype this line if the rest is UTF-8): line 2 of" in warnings


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_another_script_deep_in_the_file_is_seen(encoding):
    text = "Посылка не пришла, я хочу вернуть деньги"
    data = (("plain words " * 50 + "\n") * 1000 + f"{text}\n" * 20).encode(encoding)
    assert read("a.txt", data).documents[-1].text == text


def test_the_callers_encoding_is_obeyed_or_refused_by_line():
    assert read("a.txt", b"\xe4\n", encoding="cp1251").each("text") == ["д"]
    problem = refusal("a.txt", b"one\ntwo\n\xe4\n", encoding="utf-8")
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
        ("a.tar", bytes(257) + b"ustar\x0000", "Send a zip"),
        ("a.bz2", b"BZh91AY&SY", "Send a zip"),
        ("a.xlsx", b"id,text\n1,late\n", "no xlsx file"),
    ],
)
def test_a_foreign_file_is_refused_with_the_remedy(name, data, cause):
    assert cause in refusal(name, data).detail
