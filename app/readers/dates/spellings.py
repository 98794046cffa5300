"""Dates as people and programs spell them, to `2024-03-31` or RFC 3339 in UTC."""

import re
import unicodedata
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from itertools import product
from zoneinfo import ZoneInfo, available_timezones

from babel.core import Locale, get_global
from babel.dates import format_time, get_timezone_name

from app.readers.options import DateOrder

SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)

# Where two languages spell different months alike, the first one wins.
_LANGUAGES = (
    *("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "ru", "sv", "da", "pl", "tr"),
    *("nb", "fi", "cs", "ro", "hu", "el", "uk", "id"),
)
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
# ISO 8601's basic format. Read as Unix times, its digits would be far in the future or the past.
_COMPACT = re.compile(
    r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])[t _-]?([01]\d|2[0-3]):?([0-5]\d)?:?([0-5]\d)?"
    r"(?:\.\d+)?(?!\d)"
)
_UNIX_TIME = re.compile(r"(?:/date\()?(\d{9,10})(?:\d{3}){0,3}(?:\.\d+|(?:[+-]\d{4})?\)/)?")
_WEEKDAY = re.compile(r"^([^\W\d]+)(?:-feira)?\.?,? |(?:\(\w\)|\w曜日|星期\w|\w요일)$")
_NUMERIC = re.compile(
    r"(\d{1,4}) ?[-/.年년 ] ?(\d{1,2}) ?[-/.月월 ] ?(\d{1,4})[.日일]?(?: ?[гr]\.)?"
)
_YEAR_MONTH = re.compile(r"(?P<y>\d{4})(?:(?:[-/]|[年년] ?)(?P<m>\d\d?)[月월]?)?")
_MONTH_YEAR = re.compile(r"(?P<m>\d\d?)[-/](?P<y>\d{4})")
_FILLERS = {"st", "nd", "rd", "th", "of", "the", "de", "del", "den", "le", "er", "º", "г", "r", "р"}
_MAX_CHARS = 100

# The locales whose short names of zones are read, each with the country of those zones.
_ZONE_LOCALES = ("de_DE", "ja_JP", "en_US", "en_GB", "en_DE", "en_FI", "en_IN", "en_AU", "en_NZ")
_OFFSETS = {
    get_timezone_name(moment, "short", locale=locale).lower(): moment.utcoffset() or timedelta()
    for locale in _ZONE_LOCALES
    for zone in get_global("territory_zones")[locale[-2:]]
    for moment in (datetime(2024, month, 1, tzinfo=ZoneInfo(zone)) for month in (1, 7))
} | {
    name: timedelta(hours=hours)
    for name, hours in {"z": 0, "utc": 0, "msk": 3, "sgt": 8, "hkt": 8, "kst": 9, "brt": -3}.items()
}
_ZONES = "|".join(sorted(filter(str.isalpha, _OFFSETS), key=len, reverse=True))
_AT = r"at|um|à|às|a las?|alle(?: ore)?|om|kl\.?|klo|v|o|godz\.?|в|о|pukul|saat"
_CLOCK = re.compile(
    rf"""(?: (?<=\d)[t_] | (?<=\d{{4}}):
        | (?:(?<!\w)(?:{_AT.replace(" ", "[ ]")})[ ]|-[ ])?(?<!\d) )
    (?P<hour>\d{{1,2}})
    (?: (?::|[ ]?[h時时시点][ ]?) (?P<minute>\d\d?)
        (?:(?::|[分분][ ]?|[ ]min[ ])(?P<second>\d\d?)(?:[.,]\d+|[ ]s\b)?)? [分분秒초]?
        | (?=[ ]?(?:[ap]\.?[ ]?m\b|uhr)) )
    \s* (?:(?P<half>[ap])\.?[ ]?m\b\.?)? \s* (?:(?:uhr|uur|hrs?|h)\b\.?)?
    \s* (?P<zone>(?:{_ZONES})\b)?
    \s* (?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?
    \s* (?: [\[(]?(?P<place>[a-z]+(?:/[\w+-]+){{1,2}})[\])]? | \((?P<remark>[^()]+)\) | \[utc\]
        | (?<=\d\d[ ])(?:{_ZONES})\b )?""",
    re.VERBOSE,
)
# With dots, a clock looks like a day. It is known by the whole date that comes before it.
_DOTTED = re.compile(
    r"(\d+\W{1,2}\w+\W{1,2}\d{2,4}\b\.?[^\d+]{0,9}?[ t]\d\d?)\.(\d\d)(?:\.(\d\d))?(?!\d)"
)
_HALVES = {
    **dict.fromkeys(
        ("午前", "上午", "凌晨", "清晨", "早上", "오전", "ص", "vorm.", "öö", "π.μ."), "am"
    ),
    **dict.fromkeys(
        ("午後", "下午", "中午", "傍晚", "晚上", "오후", "م", "nachm.", "ös", "μ.μ."), "pm"
    ),
}
_DAY_PERIOD = re.compile(r"(?<![\d:])(\d\d?)((?::\d\d){1,2}) (\D{4,})$")
_HALF = re.compile(  # before the clock, or after it
    rf"(?<![a-zà-ÿ\u0600-\u06ff])({'|'.join(map(re.escape, _HALVES))})(?![a-z\u0600-\u06ff])"
    r" ?(\d[\d:]*(?:[時时시点][\d 分분秒초]*)?)?"
)


def parse_date(value: str, order: DateOrder | None = None, zone: str | None = None) -> str | None:
    """Return a date in ISO form, or None if it is none or needs an `order`, as 01/02/2024 does.

    `zone` is assumed for a time that names none.
    """
    if _ISO_DAY.fullmatch(value):  # the usual case, quickly
        with suppress(ValueError):
            return date.fromisoformat(value).isoformat()
        return None
    if order is None and needs_order(value):
        readings = {parse_date(value, "dmy", zone), parse_date(value, "mdy", zone)} - {None}
        return readings.pop() if len(readings) == 1 else None
    text = _tidied(value)
    try:
        if unix := _UNIX_TIME.fullmatch(text):
            return format_moment(datetime.fromtimestamp(int(unix[1]), UTC))
        if re.fullmatch(r"\d{5,}(?:\.\d+)?", text):
            return _from_number(text)
        clock = _CLOCK.search(text)
        day = _day(_without(clock, text), order)
        if day is None:
            return None
        return _at_time(day, _time_of(clock), zone) if clock else day.isoformat()
    except (ValueError, OverflowError):
        return None


def needs_order(value: str) -> bool:
    """Whether the day and the month are both numbers, ahead of the year."""
    text = _tidied(value)
    parts = _NUMERIC.fullmatch(_without(_CLOCK.search(text), text))
    return parts is not None and len(parts[1]) <= 2


def written_zone(value: str) -> tzinfo | None:
    """The zone that a date itself states. A Unix time is in UTC."""
    text = _tidied(value)
    if clock := _CLOCK.search(text):
        with suppress(ValueError):
            return _time_of(clock).tzinfo
    return UTC if _UNIX_TIME.fullmatch(text) else None


def format_moment(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _tidied(value: str) -> str:
    if len(value) > _MAX_CHARS:
        return ""
    text = (value if value.isascii() else "".join(map(_plain, value))).lower().strip(" '")
    if compact := _COMPACT.match(text):
        text = "{}-{}-{} {}:{}:{}".format(*compact.groups("00")) + text[compact.end() :]
    return " ".join(_with_usual_clock(" ".join(text.split())).split())


def _plain(character: str) -> str:
    """Turn digits and punctuation into ASCII, and drop marks of direction."""
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) == "Cf":
        return ""
    return {"−": "-", "–": "-", "،": ",", "：": ":", "／": "/"}.get(character, character)


def _without(clock: re.Match[str] | None, text: str) -> str:
    """Return the date alone, without its clock and its weekday."""
    rest = (f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text).strip(" ,")
    if (weekday := _WEEKDAY.search(rest)) and (not weekday[1] or weekday[1] in _weekdays()):
        shorter = rest.replace(weekday[0], "", 1).strip()
        # `mar` is a Tuesday in Spanish, but a month if nothing else is.
        if weekday[1] not in _month_numbers() or re.search(r"[^\W\d]{3}|/", shorter):
            return shorter
    return rest


def _from_number(digits: str) -> str | None:
    number, length = float(digits), len(digits.partition(".")[0])
    if length == 8:
        return date(int(digits[:4]), int(digits[4:6]), int(digits[6:8])).isoformat()
    if length == 5 and 20_000 <= number < 80_000:  # a spreadsheet's days, 1954 to 2119
        moment = SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
        return moment.date().isoformat() if number.is_integer() else format_moment(moment)
    return None


def _day(text: str, order: DateOrder | None) -> date | None:
    if parts := _NUMERIC.fullmatch(text):
        if (order := "ymd" if len(parts[1]) > 2 else order) is None:
            return None
        named = dict(zip(order, parts.groups(), strict=True))
        return date(_year(named["y"]), int(named["m"]), int(named["d"]))
    if parts := _YEAR_MONTH.fullmatch(text) or _MONTH_YEAR.fullmatch(text):
        return date(int(parts["y"]), int(parts["m"] or 1), 1)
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
    """Map each month's name to its number, and each unambiguous start of one, such as `Sept`."""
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


@cache
def _weekdays() -> set[str]:
    return {"tues", "thur", "thurs"} | {
        re.split(r"\W", name.lower())[0]
        for language in _LANGUAGES
        for width in ("wide", "abbreviated")
        for name in Locale.parse(language).days["format"][width].values()
    }


def _year(digits: str) -> int:
    if len(digits) == 2:  # as strptime has it
        return int(digits) + (1900 if int(digits) >= 69 else 2000)
    if len(digits) != 4:
        raise ValueError(digits)
    return int(digits)


def _at_time(day: date, clock: time, zone: str | None) -> str:
    moment = datetime.combine(day, clock)
    if moment.time() == time.min and not moment.utcoffset():  # how many tools write a plain day
        return day.isoformat()
    return format_moment(moment.replace(tzinfo=clock.tzinfo or (ZoneInfo(zone) if zone else UTC)))


def _with_usual_clock(text: str) -> str:
    """Rewrite `10.30` as `10:30`, and other languages' halves of the day as `am` and `pm`."""
    if "." in text and ":" not in text.partition("+")[0]:
        text = _DOTTED.sub(lambda clock: ":".join(filter(None, clock.groups())), text, count=1)
    if not text.isascii() or "m." in text:
        text = _HALF.sub(lambda half: f" {half[2] or ''} {_HALVES[half[1]]} ", text)
    return _DAY_PERIOD.sub(_on_24_hours, text)


def _on_24_hours(clock: re.Match[str]) -> str:
    """Rewrite `9:05 in the evening` or `9:05 da noite` as `21:05`."""
    if not (hours := _day_periods().get(clock[3])):
        return clock[0]
    both = int(clock[1]) % 12, int(clock[1]) % 12 + 12
    nearest = min(both, key=lambda hour: min(abs((hour - h + 12) % 24 - 12) for h in hours))
    return f"{nearest}{clock[2]}"


@cache
def _day_periods() -> dict[str, set[int]]:
    hours = defaultdict(set)
    for language, hour, minute in product(_LANGUAGES, range(24), (0, 30)):
        hours[format_time(time(hour, minute), "B", locale=language).lower()].add(hour)
    return hours


def _time_of(clock: re.Match[str]) -> time:
    """Read a match of `_CLOCK`. Raise `ValueError` if there is no such time or zone."""
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    return time(hour, minute, second, tzinfo=_zone_of(clock))


def _zone_of(clock: re.Match[str]) -> tzinfo | None:
    # An offset outranks a name beside it, which says the same again, as in `PST-08:00`.
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return timezone(-offset if clock["sign"] == "-" else offset)
    if clock["place"]:
        if clock["place"] not in _places():
            raise ValueError(clock["place"])
        return ZoneInfo(_places()[clock["place"]])
    named = _OFFSETS.get(clock["zone"] or clock["remark"])
    return None if named is None else timezone(named) if named else UTC


@cache
def _places() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
