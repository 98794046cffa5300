"""Whatever the bytes, a reader gives documents that a reply can carry, or a `Problem`."""

import gzip
import json
import os
import random

import pytest

from app.core.errors import Problem
from app.readers.dates.spellings import parse_date
from tests.readers.support import as_ods, as_pdf, as_xls, as_xlsx, as_zip, ods_row, read, unzipped

ROUNDS = int(os.environ.get("SLDA_TEST_FUZZ_ROUNDS", 150))
TABLE = b'Title\nid;text;date\n1;"caf\xc3\xa9 ""a""\nb";31/03/2024\n2;late;Mar 1, 2024 2:05 PM\n'
RECORD = b'{"id": 1, "text": "a\\u00e9", "date": "2024-03-31", "metadata": {"a": [1.5, null]}}'
WORKBOOK = as_xlsx(One=[["id", "text"], [1.5, "late"], [True, "lost"]], Two=[["a"]])
SEEDS = {
    "a.csv": TABLE,
    "a.tsv": TABLE.replace(b";", b"\t"),
    "utf16.txt": TABLE.decode().encode("utf-16"),
    "a.csv.gz": gzip.compress(TABLE, mtime=0),
    "a.json": b'{"data": [' + RECORD + b', "b", ["c"]]}',
    "a.jsonl": RECORD + b"\n" + RECORD,
    "a.mallet": b"1 en late parcel\n2 en lost\n3 en card\n",
    "a.ldac": b"2 0:2 1:1\n0\n1 2:1\n",
    "a.uci": b"3\n3\n3\n1 1 2\n1 2 1\n3 3 1\n",
    "a.mm": b"%%MatrixMarket matrix coordinate real general\n2 3 2\n2 1 2.0\n1 2 1\n",
    "a.html": b'<meta charset="latin-1"><p>caf\xe9<br>late<table><td>a</table>',
    "chat.txt": b"[13/03/24, 09:05:07] Ann: a\nb\n[14/03/24, 09:05:07] Bo: <attached: a.jpg>",
    "slack.json": b'[{"type": "message", "ts": "1710320707.1", "user": "U1", "text": "<@U1|a>"}]',
    "telegram.json": b'{"id": 1, "messages": [{"id": 2, "type": "message", "text": ["a", {}], '
    b'"date": "2024-03-13T10:05:07", "date_unixtime": "1710320707"}]}',
    "meta.json": b'{"messages": [{"sender_name": "A", "timestamp_ms": 1, "content": "\\u00c3"}]}',
    "a.mbox": b"From a Wed Mar 13 09:05:07 2024\nSubject: =?utf-8?Q?caf=C3=A9?=\n"
    b"Date: 4 Mar 2024 10:00 +0100\nContent-Type: text/plain; charset=gb2312\n\nlate\n",
    "a.vtt": b"WEBVTT\n\n00:01.000 --> 00:02.000\n<v A>a\n\n00:02.000 --> 00:03.000\na\nb\n",
    "a.pdf": as_pdf("late"),
    "a.zip": as_zip({"a.txt": "late", "b/c.csv": TABLE}),
    "a.xlsx": WORKBOOK,
    "a.xls": as_xls([["id", "text"], [1.5, "late"]]),
    "a.ods": as_ods(ods_row("text") + ods_row("late")),
}
PIECES = [
    *(bytes([byte]) for byte in b'\0\xff\n\r\t ",;:[]{}<>-09'),
    *(b"\\ud800", b"1e999", b"NaN", b"9" * 30, b"\xef\xbb\xbf", b"sep=", "²٣".encode(), b"_xD800_"),
]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, piece = rng.randrange(len(data) + 1), rng.choice([*PIECES, rng.randbytes(1), b""])
        data[at : at + rng.choice([0, 1, len(piece), len(piece), 5, 40])] = piece
    return bytes(data)


def is_read(name, data):
    try:
        result = read(name, data, vocabulary="a\nb\nc", limits={"max_upload_documents": 1000})
    except Problem as problem:
        assert 400 <= problem.status < 500
        return False
    told = [result.warnings, result.read_as.model_dump()]
    stored = [[each.id, each.content, each.date, each.cells] for each in result.documents]
    json.dumps([told, stored], allow_nan=False, ensure_ascii=False).encode()
    return True


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files(name):
    rng = random.Random(name)
    assert is_read(name, SEEDS[name])
    outcomes = {is_read(name, mutated(SEEDS[name], rng)) for _ in range(ROUNDS)}
    assert False in outcomes


def test_damaged_parts_of_a_workbook():
    rng, parts = random.Random(0), unzipped(WORKBOOK)
    names = [name for name in parts if name.startswith("xl/") and "theme" not in name]
    outcomes = set()
    for name in rng.choices(names, k=ROUNDS):
        outcomes.add(is_read("a.xlsx", as_zip(parts | {name: mutated(parts[name], rng)})))
    assert outcomes == {True, False}


def test_a_date_that_was_read_reads_as_itself():
    rng = random.Random(0)
    seeds = [b"31/03/2024 23:05 PM", b"0001-01-01T00:05:00+02:00", b"Mar 31, 9999", b"45382.5"]
    texts = (mutated(rng.choice(seeds), rng).decode(errors="ignore") for _ in range(20 * ROUNDS))
    dates = [date for text in texts if (date := parse_date(text))]
    assert dates
    assert [parse_date(date) for date in dates] == [d.removesuffix("T00:00:00Z") for d in dates]
