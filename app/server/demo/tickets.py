"""A year of support tickets to a made-up shop, drawn from the templates of `shop.toml`."""

import re
import tomllib
from calendar import monthrange
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from random import Random

_YEAR = 2025
_TICKETS_BY_MONTH = (215, 170, 190, 175, 180, 175, 205, 180, 190, 225, 285, 310)
_CHANNELS = ("email", "chat", "web form")

_NON_ANSWER_SHARE = 0.012
_TYPO_SHARE = 0.12

_SLOT = re.compile(r"<(\w+)>")
_INNERMOST_CHOICE = re.compile(r"\{([^{}]*)\}")
_SENTENCE_START = re.compile(r"(?:^|(?<=[.?!] ))[a-z]")
_LONG_WORD = re.compile(r"[a-z]{6,}")


@dataclass(frozen=True)
class Subject:
    name: str
    by_month: list[float]
    by_channel: list[float]
    plus_share: float
    satisfaction: float
    openings: list[str]
    details: list[str]
    is_complaint: bool = True
    compliments: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Ticket:
    date: date
    text: str
    channel: str
    plan: str
    satisfaction: int  # 1 to 5
    subjects: tuple[str, ...]  # none for a non-answer


_SHOP = tomllib.loads(Path(__file__).with_name("shop.toml").read_text("utf-8"))
SUBJECTS = [Subject(**subject) for subject in _SHOP["subjects"]]


def make_tickets(complaints: float = 0.28, compliments: float = 0.2) -> list[Ticket]:
    """Return the same tickets every time, in order of date. The arguments are the chances that a
    ticket adds a complaint, or else a compliment, on another subject."""
    chance = Random(0)
    days = [
        date(_YEAR, month, chance.randint(1, monthrange(_YEAR, month)[1]))
        for month, n_tickets in enumerate(_TICKETS_BY_MONTH, 1)
        for _ in range(n_tickets)
    ]
    return [_ticket(chance, day, complaints, compliments) for day in sorted(days)]


def _ticket(chance: Random, day: date, complaints: float, compliments: float) -> Ticket:
    first, second = chance.choices(SUBJECTS, [s.by_month[day.month - 1] for s in SUBJECTS], k=2)
    [channel] = chance.choices(_CHANNELS, first.by_channel)
    plan = "Plus" if chance.random() < first.plus_share else "Standard"
    if chance.random() < _NON_ANSWER_SHARE:
        return Ticket(day, _fill(chance, "<non_answer>"), channel, plan, chance.randint(2, 4), ())
    subjects = [first]
    praised, can_join = [], second is not first and first.is_complaint
    if can_join and second.is_complaint and chance.random() < complaints:
        subjects.append(second)
    elif can_join and compliments and second.compliments and chance.random() < compliments:
        praised.append(second)
    mood = chance.gauss(min(subject.satisfaction for subject in subjects) + len(praised) / 2, 0.9)
    template = _template(chance, subjects, praised, channel)
    text = _as_typed(chance, _fill(chance, template), channel)
    names = tuple(subject.name for subject in subjects + praised)
    return Ticket(day, text, channel, plan, min(max(round(mood), 1), 5), names)


def _template(chance: Random, subjects: list[Subject], praised: list[Subject], channel: str) -> str:
    """Emails are longer and more polite than chats."""
    first, *others = subjects
    wordiness = {"email": 0.7, "web form": 0.45, "chat": 0.25}[channel]
    parts = ["<greeting>"] if chance.random() < wordiness * 0.7 else []
    parts += [f"{chance.choice(other.compliments)}<but>" for other in praised]
    parts.append(chance.choice(first.openings))
    parts += [detail for detail in chance.sample(first.details, 2) if chance.random() < wordiness]
    parts += [f"<also> {chance.choice(other.openings)}" for other in others]
    if first.is_complaint and chance.random() < wordiness * 0.6:
        parts.append("<closing>")
    return " ".join(parts)


def _fill(chance: Random, template: str) -> str:
    text, n_replaced = template, 1
    while n_replaced:
        text, n_replaced = _SLOT.subn(lambda slot: f"{{{_SHOP['slots'][slot[1]]}}}", text)
    while "{" in text:
        text = _INNERMOST_CHOICE.sub(lambda choice: chance.choice(choice[1].split("|")), text)
    text = re.sub("#", lambda _: str(chance.randrange(10_000, 100_000)), text)
    return _SENTENCE_START.sub(lambda start: start[0].upper(), " ".join(text.split()))


def _as_typed(chance: Random, text: str, channel: str) -> str:
    if chance.random() < _TYPO_SHARE and (words := list(_LONG_WORD.finditer(text))):
        word = chance.choice(words)
        at = chance.randrange(word.start() + 1, word.end() - 1)
        swapped_or_dropped = chance.choice([text[at + 1] + text[at], text[at + 1]])
        text = text[:at] + swapped_or_dropped + text[at + 2 :]
    if channel == "chat" and chance.random() < 0.4:
        text = text.lower().rstrip(".")
    return text
