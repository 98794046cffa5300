"""What anonymisers and templates leave in place of a name, a number or an address."""

import re

from app.text.clean.edits import Edit

_PAUSE = " <>"  # a mask stands inside a sentence, so no line break follows it

_REMOVED = """redacted|removed|withheld|omitted|hidden|masked|censored|deleted|anonymi[sz]ed
    |unreadable|illegible|entfernt|geschwärzt|anonymisiert|supprimé|masqué|anonymisé|eliminado
    |omitido|oculto|removido|omissis|verwijderd"""
# Other words in brackets, such as "[URGENT]" and "[SQL]", say what a text is about.
_HIDDEN = r"""(?:first|last|sur|full|user|nick|vor|nach)?name|person|per|people|customer|client
    |patient|agent|employee|staff|user|company|org|organi[sz]ation|location|loc|gpe|place|city
    |address|street|(?:post|zip)code|e-?mail|(?:tele)?phone|mobile|number|num|id|ssn|iban|date
    |dob|datetime|date_time|time|age|url|link|amount|money|credit_card|pii|phi|placeholder
    |account|acct|mask|handle|mention
    |kunde|ort|adresse|datum|telefon|nummer|nom|prénom|téléphone|nombre|apellido|dirección
    |teléfono|correo|nome|endereço|telefone|naam|adres|имя|фио|姓名|氏名"""
_SERIAL = r"(?:[ _\#-]?\d{1,4}+)?"
_WORD = r"[^\W\d_]{1,20}+(?:['’]s)?"
_LABEL = rf"(?:{_WORD}[ _.-]){{0,2}} (?:{_HIDDEN}) {_SERIAL}"
_ENTITY = rf"(?-i:(?=[A-Z\d_]++[\]>}}])) (?:{_HIDDEN}|[A-Z]++(?=_\d)) (?:_[A-Z\d]++){{1,3}}"
_NOTE = rf"(?:{_WORD}[ _-]){{0,3}} (?:{_REMOVED}) (?:[ _:-]{{1,2}}{_WORD}){{0,3}} {_SERIAL}"
_MASK = rf"(?:{_LABEL}|{_NOTE}|{_ENTITY})"
# Outside brackets, only capitals and underscores tell a mask from a word.
_CAPITALS = r"(?-i:(?=[A-Z\d_]++\b))"

_BRACKETED = rf"""
      \[\*\* [^\[\]\n]{{1,60}}? \*\*\] | \{{\{{ [ ]?[\w.-]++(?:[ ][\w.-]++){{0,3}}[ ]? \}}\}}
    | \[\[? {_MASK} \]\]?+ (?!\() | <<? {_MASK} >>? | \$?\{{ {_MASK} \}} | &lt; {_MASK} &gt;
"""
_PARENTHESISED = rf"\( (?:(?:{_HIDDEN})[ ])? (?:redacted|removed|withheld|omitted) \)"
_MARKED = rf"""(?=[%_\#*$]) (?<!\w) (%%?|__|[\#$]|\*\*) {_CAPITALS} {_MASK} \1 (?!\w)"""
_ENDS = ("NAME", "ADDRESS", "NUMBER")
_BARE = rf"""\b {_CAPITALS}
    (?: (?:[A-Z]++_){{0,2}} REDACTED \w*+ | (?:{_HIDDEN}) _\d{{1,4}} | HTTPURL
      | (?:[A-Z]++_){{1,2}} (?:{"|".join(_ENDS)}) ) \b"""
# A name takes no article, unlike the stressed word of "a real PERSON", and is not part of a shout.
_TYPES = ("PERSON", "NAME", "LOC", "LOCATION", "ORG", "ORGANIZATION", "GPE")
_DETERMINERS = "a an the my your his her their our no one in real live actual wrong first last"
_NO_DETERMINER = "".join(rf"(?<!\b{word}[ ])" for word in _DETERMINERS.split())
_TYPE = rf"""(?-i: (?=[PNLOG]) (?<![\w./-]) (?<![A-Z]{{2}}[ ]) ) {_NO_DETERMINER}
    (?-i: (?:{"|".join(_TYPES)}) \b (?![ ][A-Z]{{2}}) )"""
_CROSSED_OUT = r"""(?=[x\d]) (?<![\w@./-]) (?=[\dx/.-]{0,30}?(?:xxx|xx[/.-][x\d]|[/.-]xx))
    [\dx]++ (?:[/.-][\dx]++)*+ (?![\w@]|\.\w)"""
_BLACKED_OUT = r"[*█■](?:(?<=\*)\*{2,}+|(?<!\*)[█■]++)"
_FLAGS = re.IGNORECASE | re.VERBOSE


def _mask(cues: tuple[str, ...], pattern: str) -> Edit:
    return Edit(cues, re.compile(pattern, _FLAGS), _PAUSE, "tag")


MASKS = (
    _mask(("[", "<", "{", "&lt;"), _BRACKETED),
    _mask(("ed)", "eld)", "ED)", "ELD)"), _PARENTHESISED),
    _mask(("%", "__", "#", "$", "**"), _MARKED),
    _mask(("REDACTED", "HTTPURL", *(f"_{end}" for end in (*range(10), *_ENDS))), _BARE),
    _mask(_TYPES, _TYPE),
    _mask(("XX", "xx"), _CROSSED_OUT),
    _mask(("***", "██", "■■"), _BLACKED_OUT),
)
