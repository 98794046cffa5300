"""Dates as people and programs spell them, to `2024-03-31` or RFC 3339 in UTC."""

import re
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from functools import cache
from itertools import product
from zoneinfo import ZoneInfo

from babel.core import Locale, get_global
from babel.dates import get_timezone_name

from app.readers.options import DateOrder

SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)

# Where two languages spell different months alike, the first one wins.
_LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "ru", "sv", "da", "pl", "tr")
_ZONE_REGIONS = ("US", "GB", "DE", "FI", "IN", "AU", "NZ")
_ZONE_OFFSETS = {
    get_timezone_name(moment, "short", locale=f"en_{region}").lower(): moment.utcoffset()
    for region in _ZONE_REGIONS
    for zone in get_global("territory_zones")[region]
    for moment in (datetime(2024, month, 1, tzinfo=ZoneInfo(zone)) for month in (1, 7))
}
_ZONES = "|".join(filter(str.isalpha, _ZONE_OFFSETS))
_TIME = re.compile(
    r"(?:t|\bat |\b)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    rf"\s*(?:(?P<half>[ap])\.? ?m\b\.?)?\s*(?:uhr|(?P<zone>z\b|utc|{_ZONES}))?"
    r"\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?:\s*\([a-z ]+\))?"
)
_HALVES = dict.fromkeys(("午前", "上午", "오전"), "am") | dict.fromkeys(
    ("午後", "下午", "오후"), "pm"
)
_HALF = re.compile(rf"({'|'.join(_HALVES)}) ?(\d[\d:]+)?")  # before the clock, or after it
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_NUMERIC = re.compile(r"(\d{1,4})\s?[-/.年년 ]\s?(\d{1,2})\s?[-/.月월 ]\s?(\d{1,4})[.日일]?")
_YEAR_MONTH = re.compile(r"(\d{4})(?:[-/](\d\d))?")
_FILLERS = {"st", "nd", "rd", "th", "of", "de", "er", "г"}
_MAX_CHARS = 64


def parse_date(value: str, order: DateOrder | None = None, zone: str | None = None) -> str | None:
    """None if it is no date, or one like 01/02/2024 that takes an `order` to read.

    `zone` is that of a time which names none.
    """
    if _ISO_DAY.fullmatch(value):  # the usual case, quickly
        return value if _is_real_day(value) else None
    if order is None and needs_order(value):
        readings = {parse_date(value, "dmy", zone), parse_date(value, "mdy", zone)} - {None}
        return readings.pop() if len(readings) == 1 else None
    text = _tidied(value) if len(value) <= _MAX_CHARS else ""
    try:
        if re.fullmatch(r"\d{5,}(?:\.\d+)?", text):
            return _from_number(text)
        clock = _TIME.search(text)
        day = _day(_without(clock, text), order)
        if day is None:
            return None
        return _at_time(day, clock, zone) if clock else day.isoformat()
    except (ValueError, OverflowError):
        return None


def needs_order(value: str) -> bool:
    """Whether the day and the month are both numbers, ahead of the year."""
    text = _tidied(value[:_MAX_CHARS])
    parts = _NUMERIC.fullmatch(_without(_TIME.search(text), text))
    return parts is not None and len(parts[1]) <= 2


def format_moment(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _tidied(value: str) -> str:
    if not value.isascii():
        value = _HALF.sub(lambda half: f" {half[2] or ''} {_HALVES[half[1]]} ", value)
    return " ".join(value.lower().split())


def _is_real_day(iso: str) -> bool:
    try:
        date.fromisoformat(iso)
    except ValueError:
        return False
    return True


def _without(clock: re.Match[str] | None, text: str) -> str:
    rest = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
    return _WEEKDAY.sub("", rest.strip(" ,"))


def _from_number(digits: str) -> str | None:
    number, length = float(digits), len(digits.partition(".")[0])
    if length == 8:
        return date(int(digits[:4]), int(digits[4:6]), int(digits[6:8])).isoformat()
    if length == 5 and 20_000 <= number < 80_000:  # a spreadsheet's days, 1954 to 2119
        moment = SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
        return moment.date().isoformat() if number.is_integer() else format_moment(moment)
    if length in (9, 10, 12, 13):  # Unix time, in seconds or milliseconds
        return format_moment(datetime.fromtimestamp(number / (1000 if length > 10 else 1), UTC))
    return None


def _day(text: str, order: DateOrder | None) -> date | None:
    if parts := _NUMERIC.fullmatch(text):
        if (order := "ymd" if len(parts[1]) > 2 else order) is None:
            return None
        named = dict(zip(order, parts.groups(), strict=True))
        return date(_year(named["y"]), int(named["m"]), int(named["d"]))
    if parts := _YEAR_MONTH.fullmatch(text):
        return date(int(parts[1]), int(parts[2] or 1), 1)
    return _day_with_month_name(text)


def _day_with_month_name(text: str) -> date | None:
    words = [word for word in re.findall(r"[^\W\d]+", text) if word not in _FILLERS]
    numbers = re.findall(r"\d+", text)
    if len(words) != 1 or (month := _month_numbers().get(words[0])) is None:
        return None
    if len(numbers) == 1 and len(numbers[0]) == 4:
        return date(int(numbers[0]), month, 1)
    if len(numbers) != 2:
        return None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return date(_year(year), month, int(day))


@cache
def _month_numbers() -> dict[str, int]:
    """Each name, and each start of one that fits a single month, as `Sept` does."""
    numbers = {"mrz": 3}  # as German Excel writes it
    for language in reversed(_LANGUAGES):
        months = Locale.parse(language).months
        starts = {
            (name.lower()[:length], month)
            for use, width in product(("format", "stand-alone"), ("wide", "abbreviated"))
            for month, name in months[use][width].items()
            for length in range(3, len(name) + 1)
        }
        n_months = Counter(start for start, _ in starts)
        numbers |= {start: month for start, month in starts if n_months[start] == 1}
    return numbers


def _year(digits: str) -> int:
    if len(digits) == 2:  # as strptime has it
        return int(digits) + (1900 if int(digits) >= 69 else 2000)
    if len(digits) != 4:
        raise ValueError(digits)
    return int(digits)


def _at_time(day: date, clock: re.Match[str], zone: str | None) -> str:
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    offset = -offset if clock["sign"] == "-" else offset
    offset += _ZONE_OFFSETS.get(clock["zone"]) or timedelta()
    if not (hour or minute or second or offset):  # how many tools write a plain day
        return day.isoformat()
    moment = datetime(day.year, day.month, day.day, hour, minute, second, tzinfo=UTC)
    if zone and not (clock["zone"] or clock["sign"]):
        moment = moment.replace(tzinfo=ZoneInfo(zone))
    return format_moment(moment - offset)
