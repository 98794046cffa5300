import io
import json

import openpyxl
import pytest

from tests.support.api import ok, problem

NAMES = ["Price", "Cleanliness, tidiness & hygiene", "Staff/management"]
SAID = ["What it costs", "Dirt, smells and litter", None]
THEMES = ["Money", "Stay", "Stay"]
PLAIN = [{"name": name} for name in NAMES]
DESCRIBED = [c | ({"description": d} if d else {}) for c, d in zip(PLAIN, SAID, strict=True)]
A, B, C = NAMES


def adding(codes, field, values):
    return [code | {field: value} for code, value in zip(codes, values, strict=True)]


def send(api, name, content, **fields):
    data = content.encode() if isinstance(content, str) else content
    return api.post("/v1/codebooks/read", files={"file": (name, data)}, data=fields)


def read(*asked, **fields):
    codes = ok(send(*asked, **fields))["codebook"]
    return [{field: value for field, value in code.items() if value} for code in codes]


@pytest.mark.parametrize(
    ("name", "content", "codes"),
    [
        ("a.csv", f'name,description\n{A},{SAID[0]}\n"{B}","{SAID[1]}"\n{C},\n', DESCRIBED),
        ("a.csv", f"\ufeffCode;Definition\r\n{A};{SAID[0]}\r\n{B};{SAID[1]}\r\n{C}", DESCRIBED),
        ("a.csv", f"{A};{SAID[0]}\n{B};{SAID[1]}\n{C};n/a", DESCRIBED),
        ("a.csv", f"Codes\n{A}\n{B}\n{C}\n", PLAIN),
        ("a.csv", f"{A}\n{B}\n{C}\n".encode("utf-16"), PLAIN),
        ("a.csv", f"Code;Label\n1;{A}\n2;{B}\n10;{C}", adding(PLAIN, "label", ["1", "2", "10"])),
        (
            "a.csv",
            f"Code;Description\nA1;{A}\nB1;{B}\nB2;{C}",
            adding(PLAIN, "label", ["A1", "B1", "B2"]),
        ),
        (
            "a.csv",
            f"Wave 2;;;\n\nCategory;Subcategory;When to use;Count\nMoney;{A};{SAID[0]};4\n"
            f"Stay;{B};{SAID[1]};5\n;{C};;\nTotal;;;9\n\nLast revised on Monday;;;",
            adding(DESCRIBED, "theme", THEMES),
        ),
        ("a.csv", f"Net;Code\nMoney;\n;{A}\nStay;\n;{B}\n;{C}", adding(PLAIN, "theme", THEMES)),
        (
            "a.csv",
            f"```\nCode;Net\n{A};Money\n{B};Stay\n{C};STAY\n```",
            adding(PLAIN, "theme", THEMES),
        ),
        (
            "a.csv",
            "No,Code,Definition\n1,Price,Cost\n1,price,Cost\n3,Staff,Manner",
            [
                {"name": "Price", "description": "Cost", "label": "1"},
                {"name": "Staff", "description": "Manner", "label": "3"},
            ],
        ),
        ("typed", f"{A}: {SAID[0]}\n\n- {B} - {SAID[1]}\n{C}", DESCRIBED),
        ("pasted", f"{A}\t{SAID[0]}\n{B}\t{SAID[1]}\n{C}\t", DESCRIBED),
        ("a.txt", f"1. {A}\n2) {B}\n3 = {C}", adding(PLAIN, "label", "123")),
        ("a.md", f"# Money\n* **{A}**\n# Stay\n* {B}\n* {C}", adding(PLAIN, "theme", THEMES)),
        ("a.json", json.dumps(NAMES), PLAIN),
        ("a.json", json.dumps({"codebook": DESCRIBED}), DESCRIBED),
        ("a.jsonl", "\n".join(map(json.dumps, DESCRIBED)), DESCRIBED),
        ("a.json", json.dumps(dict(zip(NAMES, SAID, strict=True))), DESCRIBED),
        ("a.json", json.dumps({"Money": [A], "Stay": [B, C]}), adding(PLAIN, "theme", THEMES)),
        ("a.csv", "Price\nName\nLogo", [{"name": name} for name in ("Price", "Name", "Logo")]),
        (
            "a.csv",
            "Theme,Code\nFood,Other\nStaff,Other",
            [{"name": f"{theme}: Other", "theme": theme} for theme in ("Food", "Staff")],
        ),
    ],
)
def test_codes_are_read_as_people_save_them(sqlite_api, name, content, codes):
    assert read(sqlite_api, name, content) == codes


def test_examples_come_from_cells_columns_and_further_rows(sqlite_api):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Answers to question 4"])
    sheet = book.create_sheet("Frame")
    sheet.append(["Code name", "Example 1", "Example 2", "Counter examples"])
    sheet.append(["Price", "Too dear; I left\nA bargain", '"Cheap", "Pricey"', "Free wifi"])
    sheet.append([None, "Costs a lot"])
    sheet.append(["price", "Good value"])
    book.save(saved)
    reply = ok(send(sqlite_api, "frame.xlsx", saved.getvalue(), sheet="Frame"))
    (code,) = reply["codebook"]
    said = ["Too dear; I left", "A bargain", "Cheap", "Pricey", "Costs a lot", "Good value"]
    assert code["examples"] == said
    assert reply["warning_details"][0]["names"] == ["Counter examples"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", "name,description\n", "holds no codes"),
        ("a.txt", "", "holds no codes"),
        ("a.json", '["Price", ', "not valid JSON"),
        ("a.csv", "name,description\nPrice,Cost\n,Rude staff", "row 3 has no name"),
        ("a.csv", "name,description\nPrice,Cost\nprice,Prizes", "second code called 'Price'"),
        ("a.csv", "name\nPrice\n" + "long " * 50, "`name` in row 3"),
        ("a.pdf", "%PDF-1.4", "Save the codes as"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(sqlite_api, name, content, said):
    assert said in problem(send(sqlite_api, name, content), 422)["detail"]
