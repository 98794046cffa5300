"""The time of day in a date, and its zone. Texts are in lower case."""

import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from babel.core import get_global
from babel.dates import get_timezone_name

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
CLOCK = re.compile(
    rf"""(?: (?<=\d)[t_] | (?<=\d{{4}}):
        | (?:(?<!\w)(?:{_AT.replace(" ", "[ ]")})[ ]|-[ ])?(?<!\d) )
    (?P<hour>\d{{1,2}})
    (?: (?::|[ ]?[h時时시点][ ]?) (?P<minute>\d\d?)
        (?:(?::|[分분][ ]?)(?P<second>\d\d?)(?:[.,]\d+)?)? [分분秒초]?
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
_HALF = re.compile(  # before the clock, or after it
    rf"(?<![a-zà-ÿ\u0600-\u06ff])({'|'.join(map(re.escape, _HALVES))})(?![a-z\u0600-\u06ff])"
    r" ?(\d[\d:]*(?:[時时시点][\d 分분秒초]*)?)?"
)


def with_usual_clock(text: str) -> str:
    """`10.30` as `10:30`, and other languages' halves of the day as `am` and `pm`."""
    if "." in text and ":" not in text.partition("+")[0]:
        text = _DOTTED.sub(lambda clock: ":".join(filter(None, clock.groups())), text, count=1)
    if not text.isascii() or "m." in text:
        text = _HALF.sub(lambda half: f" {half[2] or ''} {_HALVES[half[1]]} ", text)
    return text


def time_of(clock: re.Match[str]) -> time:
    """Raises `ValueError` if there is no such time or zone."""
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
