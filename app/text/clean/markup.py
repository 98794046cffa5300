"""What programs leave in a text: markup, an anonymiser's masks and machine translations.

Each pattern of markup (HTML, BBCode, Markdown, wiki and Jira) starts with a fixed character, which
the search skips to. It ends at the next opener of its own kind or within a bound, so that unclosed
markup takes linear time.
"""

import re

from app.text.clean.edits import TextEdit

_FLAGS = re.IGNORECASE | re.VERBOSE

_TAG = r"""
    <(?: (script|style)\b[^<>]*+> (?:[^<]++|<(?!/?(?:script|style)\b))*+ </\1\s*+>
       | !-- (?:[^<-]++|<(?!!--)|-(?!->))*+ -->
       | (?:!doctype|\?xml)\b[^<>]*+>
       | /?[a-z][a-z0-9:-]*+ (?:\s[^<>=]*+=[^<>]*+|\s*+/?) > )
"""
_ESCAPED_TAG = r"&lt;/?[a-z][a-z0-9]*+ (?:\s[^<>=&]*+=(?:[^<>&]++|&(?![lg]t;))*+|\s*+/?) &gt;"

HTML = TextEdit(("<", "&lt;"), re.compile(f"{_TAG}|{_ESCAPED_TAG}", _FLAGS), takes="tag")

_BBCODE = """
    b|i|u|s|url|email|quote|code|color|colour|size|font|list|li|ul|ol|center|left|right|spoiler
  | table|tr|td|th|h[1-6]|hr|sub|sup|strike|indent|align|highlight|user|mention|noparse|pre
"""
_BRACKETS = rf"""
    \[(?: (img|attach|attachment|youtube|video|media) (?:[=\ ][^\[\]\n]*+)?\] [^\[\]\s]*+ \[/\1\]
        | /?(?:{_BBCODE}) (?:(?:\ \w++)?=[^\[\]\n]*+)? \]
        | (?:[~^]|cid:|image:) [^\[\]\n]*+ \]  # a mention or an attachment
        | \[(?:file|image): [^\[\]\n]*+ \]\] | \[category:
        | (?: deleted|removed|redacted|blank|empty|image|attachment|edit|citation\ needed
            | inaudible|unintelligible|crosstalk|laughter|laughs|applause|silence ) \] (?!\() )
"""
_LINK_TARGET = r"""\]\( [^\s()\[\]]++ (?:\ "[^"\n\]]*+")? \)"""
_BRACES = r"""
    \{(?: (?:code|noformat|quote|color|panel|anchor|toc|info|note|warning|tip|expand|status)
          (?::[^{}\n]*+)? \}
        | \{ (?:cit(?:e|ation)\b|reflist|infobox\b|[\w\ -]{1,40}+\|) [^{}]*+ \}\}  # a template
        | \| [^{\n]*+ )  # the head of a table
"""
_IMAGE = r"""
    !(?: \[[^\[\]\n]*+\] \([^\s()\[\]]++ (?:\ "[^"\n\]]*+")? \)
       | [^\s!|]{1,200}? \.(?:png|jpe?g|gif|svg|bmp) (?:\|[^!\n]*+)? ! )
"""
_FENCE = r"```(?<!`{4}) [\w+\#-]{1,20}+ (?=[ \t]*+\r?\n)"
_EMOJI = r":(?<![^\s:]:) (?-i:[a-z][a-z0-9_+-]{1,30}+) : (?![^\s:.,!?])"
_BLOCK = r"(?:h[1-6]|bq)\.(?=[ ])"
_BLOCK_CUES = ["\nbq.", *(f"\nh{level}." for level in range(1, 7))]

# Code is kept, as it is in HTML: it says what a text is about.
LIGHT_MARKUP = (
    TextEdit(("![", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".bmp"), re.compile(_IMAGE, _FLAGS)),
    TextEdit(("[",), re.compile(_BRACKETS, _FLAGS)),
    TextEdit(("](",), re.compile(_LINK_TARGET, _FLAGS)),
    TextEdit(("{",), re.compile(_BRACES, _FLAGS)),
    TextEdit(("```",), re.compile(_FENCE, _FLAGS)),
    TextEdit((":",), re.compile(_EMOJI, _FLAGS)),
    TextEdit(("_x000",), re.compile("_x000[9AD]_")),  # how Excel saves a control character
    TextEdit(_BLOCK_CUES, re.compile(rf"\n{_BLOCK}")),
    TextEdit(_BLOCK_CUES, re.compile(_BLOCK), reach=-1),
)

# Masks are what anonymisers and templates leave in place of a name, a number or an address.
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

# Of a review with a machine translation, only the translation counts, since both say the same.
_BY_GOOGLE = r"""\( (?: (?:Translated[ ]by|Übersetzt[ ]von|Traduit[ ]par|Traducido[ ]por
    |Traducción[ ]de|Tradotto[ ]da|Traduzido[ ]pelo|Tradução[ ]do|Vertaald[ ]door)[ ]Google
    | Von[ ]Google[ ]übersetzt ) \)"""
_ORIGINAL = r"\( (?:Originale?|Origineel|Avis[ ]d['’]origine) \)"
_TRANSLATED = re.compile(
    rf"""
      {_BY_GOOGLE} | {_ORIGINAL} .*+
    | \A (?!\s*+{_BY_GOOGLE}) (?:(?!{_ORIGINAL}).)*? {_BY_GOOGLE} (?=\s*+\w) (?!.*?{_ORIGINAL})
    """,
    re.VERBOSE | re.DOTALL,
)
_TRANSLATION_NOTE = re.compile(_BY_GOOGLE, re.VERBOSE)


def _mask(cues: tuple[str, ...], pattern: str) -> TextEdit:
    return TextEdit(cues, re.compile(pattern, _FLAGS), _PAUSE, "tag")


MASKS = (
    _mask(("[", "<", "{", "&lt;"), _BRACKETED),
    _mask(("ed)", "eld)", "ED)", "ELD)"), _PARENTHESISED),
    _mask(("%", "__", "#", "$", "**"), _MARKED),
    _mask(("REDACTED", "HTTPURL", *(f"_{end}" for end in (*range(10), *_ENDS))), _BARE),
    _mask(_TYPES, _TYPE),
    _mask(("XX", "xx"), _CROSSED_OUT),
    _mask(("***", "██", "■■"), _BLACKED_OUT),
)


def _is_one_review(text: str) -> bool:
    return len(_TRANSLATION_NOTE.findall(text)) == 1


# The original either follows its own heading, or stands before the translation's.
TRANSLATION = TextEdit(("Google)", "übersetzt)"), _TRANSLATED, applies=_is_one_review)
