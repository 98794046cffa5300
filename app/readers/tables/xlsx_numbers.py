"""A spreadsheet's number as text: as its format shows it, where that loses nothing."""

import re
from datetime import datetime, timedelta
from functools import lru_cache

from app.readers.dates.spellings import SPREADSHEET_EPOCH

BUILT_IN_FORMATS = {
    "1": "0",
    "2": "0.00",
    "9": "0%",
    "10": "0.00%",
    "46": "[h]:mm:ss",
    **{str(n): "yyyy-mm-dd" for n in (*range(14, 18), 22, *range(27, 32), 36, *range(50, 59))},
    **{str(n): "h:mm:ss" for n in (*range(18, 22), *range(32, 36), 45, 47)},
}
_DAYS_TO_1904 = 1462
_FIRST_TRUE_DAY = 61  # spreadsheets count a 29 February 1900 that never was
_LITERALS = re.compile(r'"[^"]*"|\\.|[_*].|\[(?![hms]+\])[^\]]*\]|general')
_FIXED = re.compile(r"(0+)(?:\.(0+))?(%?)")
_CODE = re.compile(r"0+(?:-0+)+")  # such as a postcode or a telephone number


def shown(digits: str, number_format: str, *, counts_from_1904: bool) -> str:
    code = _significant(number_format[:255])
    try:
        number = float(digits)
        if re.search("[dy]|mmm", code):
            return _as_date(number + _DAYS_TO_1904 * counts_from_1904)
        if re.search("[hs]", code):
            minutes, seconds = divmod(round(number * 86_400), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    except (ValueError, OverflowError):
        return digits
    mask, whole = re.sub(r'["\\]', "", number_format[:255]), digits.removesuffix(".0")
    if _CODE.fullmatch(mask) and whole.isdigit() and len(whole) <= mask.count("0"):
        padded = iter(whole.zfill(mask.count("0")))
        return re.sub("0", lambda _: next(padded), mask)
    if fixed := _FIXED.fullmatch(code):
        scaled, decimals = number * (100 if fixed[3] else 1), len(fixed[2] or "")
        text = f"{scaled:0{len(fixed[1]) + decimals + bool(decimals)}.{decimals}f}"
        if float(text) == float(f"{scaled:.15g}"):
            return text + fixed[3]
    if code.endswith("%"):  # every cell of its column is then in one unit
        return f"{100 * number:.15g}%"
    if number.is_integer() and abs(number) < 1e21:
        return digits if digits.isdigit() else str(int(number))
    return f"{number:.15g}"  # the digits that a spreadsheet keeps


@lru_cache(maxsize=256)
def _significant(number_format: str) -> str:
    return _LITERALS.sub("", number_format.lower()).partition(";")[0]


def _as_date(days: float) -> str:
    days += 0 < days < _FIRST_TRUE_DAY - 1
    moment = (SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86_400))).replace(tzinfo=None)
    is_midnight = moment.time() == datetime.min.time()
    return moment.date().isoformat() if is_midnight else moment.isoformat(" ")
