"""Reviews that come with a machine translation. Only that counts, since both say the same."""

import re

from app.text.clean.edits import Edit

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
_NOTE = re.compile(_BY_GOOGLE, re.VERBOSE)


def _is_one_review(text: str) -> bool:
    return len(_NOTE.findall(text)) == 1


# The original either follows its own heading, or stands before the translation's.
TRANSLATION = Edit(("Google)", "übersetzt)"), _TRANSLATED, applies=_is_one_review)
