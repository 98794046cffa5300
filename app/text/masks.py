"""What anonymisers and templates leave in place of a name, a number or an address."""

import re

from app.text.edits import Edit

_PAUSE = " <>"  # a mask stands inside a sentence, so no line break follows it

_REMOVED = """redacted|removed|withheld|omitted|hidden|masked|censored|deleted|anonymi[sz]ed
    |unreadable|illegible|entfernt|geschwärzt|anonymisiert|supprimé|masqué|anonymisé|eliminado
    |omitido|oculto|removido|omissis|verwijderd"""
# Other words in brackets, such as "[URGENT]" and "[SQL]", say what a text is about.
_HIDDEN = r"""(?:first|last|sur|full|user|nick|vor|nach)?name|person|per|people|customer|client
    |patient|agent|employee|staff|user|company|org|organi[sz]ation|location|loc|gpe|place|city
    |address|street|(?:post|zip)code|e-?mail|(?:tele)?phone|mobile|number|num|id|ssn|iban|date
    |dob|datetime|date_time|time|age|url|link|amount|money|credit_card|pii|phi|placeholder
    |kunde|ort|adresse|datum|telefon|nummer|nom|prénom|téléphone|nombre|apellido|dirección
    |teléfono|correo|nome|endereço|telefone|naam|adres|имя|фио|姓名|氏名"""
_SERIAL = r"(?:[ _\#-]?\d{1,4}+)?"
_WORD = r"[^\W\d_]{1,20}+(?:['’]s)?"
_LABEL = rf"(?:{_WORD}[ _.-]){{0,2}} (?:{_HIDDEN}) {_SERIAL}"
_NOTE = rf"(?:{_WORD}[ _-]){{0,3}} (?:{_REMOVED}) (?:[ _:-]{{1,2}}{_WORD}){{0,3}} {_SERIAL}"
# Outside brackets, only capitals and underscores tell a mask from a word.
_CAPITALS = r"(?-i:(?=[A-Z\d_]++\b))"

_BRACKETED = rf"""
      \[\*\* [^\[\]\n]{{1,60}}? \*\*\] | \{{\{{ [ ]?[\w.-]++(?:[ ][\w.-]++){{0,3}}[ ]? \}}\}}
    | \[\[? (?:{_LABEL}|{_NOTE}) \]\]?+ (?!\() | <<? (?:{_LABEL}|{_NOTE}) >>?
    | \{{ (?:{_LABEL}|{_NOTE}) \}} | &lt; (?:{_LABEL}|{_NOTE}) &gt;
"""
_PARENTHESISED = rf"\( (?:(?:{_HIDDEN})[ ])? (?:redacted|removed|withheld|omitted) \)"
_MARKED = rf"""(?=[%_\#*]) (?<!\w) (%%?|__|\#|\*\*) {_CAPITALS} (?:{_LABEL}|{_NOTE}) \1 (?!\w)"""
_BARE = rf"""\b {_CAPITALS}
    (?: (?:[A-Z]++_){{0,2}} REDACTED \w*+ | (?:{_HIDDEN}) _\d{{1,4}} ) \b"""
_CROSSED_OUT = r"""(?=[x\d]) (?<![\w@./-]) (?=[\dx/.-]{0,30}?(?:xxx|xx[/.-][x\d]|[/.-]xx))
    [\dx]++ (?:[/.-][\dx]++)*+ (?![\w@]|\.\w)"""
_BLACKED_OUT = r"[*█■](?:(?<=\*)\*{2,}+|(?<!\*)[█■]++)"
_FLAGS = re.IGNORECASE | re.VERBOSE


def _mask(cues: tuple[str, ...], pattern: str) -> Edit:
    return Edit(cues, re.compile(pattern, _FLAGS), _PAUSE, "tag")


MASKS = (
    _mask(("[", "<", "{", "&lt;"), _BRACKETED),
    _mask(("ed)", "eld)", "ED)", "ELD)"), _PARENTHESISED),
    _mask(("%", "__", "#", "**"), _MARKED),
    _mask(("REDACTED", *(f"_{digit}" for digit in range(10))), _BARE),
    _mask(("XX", "xx"), _CROSSED_OUT),
    _mask(("***", "██", "■■"), _BLACKED_OUT),
)
