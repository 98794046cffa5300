"""Markup that may hold spaces or words: HTML, BBCode, Markdown, wiki and Jira.

Each pattern starts with a fixed character, which the search skips to, and ends at the next opener
of its own kind or within a bound, which keeps unclosed markup linear.
"""

import re

from app.text.clean.edits import Edit

_FLAGS = re.IGNORECASE | re.VERBOSE

_TAG = r"""
    <(?: (script|style)\b[^<>]*+> (?:[^<]++|<(?!/?(?:script|style)\b))*+ </\1\s*+>
       | !-- (?:[^<-]++|<(?!!--)|-(?!->))*+ -->
       | (?:!doctype|\?xml)\b[^<>]*+>
       | /?[a-z][a-z0-9:-]*+ (?:\s[^<>=]*+=[^<>]*+|\s*+/?) > )
"""
_ESCAPED_TAG = r"&lt;/?[a-z][a-z0-9]*+ (?:\s[^<>=&]*+=(?:[^<>&]++|&(?![lg]t;))*+|\s*+/?) &gt;"

HTML = Edit(("<", "&lt;"), re.compile(f"{_TAG}|{_ESCAPED_TAG}", _FLAGS), takes="tag")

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
    Edit(("![", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".bmp"), re.compile(_IMAGE, _FLAGS)),
    Edit(("[",), re.compile(_BRACKETS, _FLAGS)),
    Edit(("](",), re.compile(_LINK_TARGET, _FLAGS)),
    Edit(("{",), re.compile(_BRACES, _FLAGS)),
    Edit(("```",), re.compile(_FENCE, _FLAGS)),
    Edit((":",), re.compile(_EMOJI, _FLAGS)),
    Edit(("_x000",), re.compile("_x000[9AD]_")),  # how Excel saves a control character
    Edit(_BLOCK_CUES, re.compile(rf"\n{_BLOCK}")),
    Edit(_BLOCK_CUES, re.compile(_BLOCK), reach=-1),
)
