"""Stock English headings, for subjects that rows speak of in many ways: "Waiting times"."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Heading(NamedTuple):
    text: str
    lean: int  # 1 if it praises, and -1 if it complains
    is_broad: bool


@cache
def headings() -> list[Heading]:
    lines = (files("app.codebook.naming") / "headings.txt").read_text("utf-8").splitlines()
    entries = [entry for line in lines if line and line[0] != "#" for entry in line.split(" | ")]
    return [Heading(e.lstrip("+-*"), (e[0] == "+") - (e[0] == "-"), e[0] == "*") for e in entries]


def from_rows(name: str) -> str:
    """A default name without its headings, which no row need ever have held."""
    stock = {heading.text.casefold() for heading in headings()}
    parts = [] if name.casefold() in stock else name.split(" and ")
    return " and ".join(part for part in parts if part.casefold() not in stock)
