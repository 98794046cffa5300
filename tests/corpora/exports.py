"""Feedback as a tool exports it, with short answers that recur, and as Excel saves it again."""

import csv
import io
from collections import Counter
from datetime import datetime, timedelta

from tests.corpora.support import documents_of

SHORT = ["Great service", "Too slow", "ok", "Fine", "Thanks!", "No", "Very helpful", "n/a"]
_WORDS = """parcel refund courier invoice login screen battery delivery agent order charged twice
broken waiting weeks cancel renewal discount checkout address lamp vase crushed helpful"""


def feedback(random, n_rows, *, short_share=0.4, start="2025-03-01", first_id=1):
    """About eight rows a day, in the order of their times."""
    rows, at = [], datetime.fromisoformat(start)
    for number in range(first_id, first_id + n_rows):
        at += timedelta(seconds=random.randrange(600, 20_000))
        own = " ".join(random.choices(_WORDS.split(), k=random.randrange(6, 16))).capitalize()
        text = random.choice(SHORT) if random.random() < short_share else f"{own}."
        status, amount = random.choice(["open", "closed"]), f"{random.randrange(3)}.50"
        row = {"id": f"{number:05}", "date": str(at), "status": status, "amount": amount}
        rows.append(row | {"text": text})
    return rows


def only(rows, *columns):
    """`day` is the date without its time."""
    days = [row | {"day": row["date"][:10]} for row in rows]
    return [{name.replace("day", "date"): row[name] for name in columns} for row in days]


def as_csv(rows, delimiter=","):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def resaved(rows):
    """By a German Excel, with the columns reversed and one added."""

    def date(written):
        at = datetime.fromisoformat(written)
        return at.strftime("%d.%m.%Y %H:%M" if len(written) > 10 else "%d.%m.%Y")

    changes = {"id": int, "date": date, "amount": lambda cell: cell[:-1].replace(".", ",")}
    saved = [
        {name: changes.get(name, str)(row[name]) for name in reversed(row)} | {"checked": "x"}
        for row in rows
    ]
    return as_csv(saved, ";").encode("cp1252", "replace")


def texts(rows):
    return Counter(row["text"] for row in rows)


def stored_texts(api, corpus_id):
    return texts(documents_of(api, corpus_id))
