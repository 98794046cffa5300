"""Edits that remove a mail's headers, greeting, sign-off and footer. Quoted text is kept."""

import re
from collections.abc import Sequence
from itertools import product

from app.text.clean.edits import TextEdit

_CAPITAL = f"[{''.join(filter(str.isupper, map(chr, range(0x530))))}]"
# A tag has left "<>" and a line break behind.
_INDENT = r"(?:[ \t>*_]|<>\n){0,40}+"
_END = r"(?=[ \t\r*_]{0,40}+(?:<>)?(?:\n|\Z))"
_BREAK = rf"[ \t\r]{{0,40}}+(?:<>)?\n{_INDENT}"
_ANY = r"(?:<>\n|[^\n])"  # within a line
_NAME = rf"{_CAPITAL}[\w'’.-]{{0,30}}+"


class _Either:
    """Any of some comma-separated phrases, in any case. It formats as a pattern."""

    def __init__(self, phrases: str) -> None:
        listed = (" ".join(phrase.split()) for phrase in phrases.split(","))
        self._phrases = sorted(listed, key=len, reverse=True)

    def __str__(self) -> str:
        initials = "".join(sorted({phrase[0] for phrase in self._phrases}))
        return f"(?=[{initials}{initials.upper()}])(?i:{'|'.join(map(re.escape, self._phrases))})"

    def cues(self, openers: str = "\n", endings: Sequence[str] = ("",)) -> list[str]:
        """Return the first two words of each phrase, in each case and after each opener."""
        starts = {" ".join(phrase.split()[:2]) for phrase in self._phrases}
        cases = {case for start in starts for case in (start.capitalize(), start.upper())}
        return ["".join(parts) for parts in product(openers, sorted(starts | cases), endings)]


_FROM = _Either("from, von, de, da, van, från, fra, od, от, от кого, 发件人, 差出人")
_SUBJECT = _Either(
    "subject, betreff, objet, asunto, assunto, oggetto, onderwerp, ämne, emne, temat, тема, "
    "主题, 件名"
)
_FIELD = _Either(
    """sent, date, to, cc, bcc, reply-to, importance, attachments, gesendet, datum, an, envoyé, à,
    enviado, enviado el, enviada, enviada em, enviado em, fecha, data, para, inviato, a, verzonden,
    aan, skickat, sendt, till, til, wysłano, do, отправлено, дата, кому, копия, 发送时间, 收件人,
    抄送, 送信日時, 宛先"""
)
_COLON = r"[ \xa0]?[:：]"
_COLON_CUES = (":", " :", "\xa0:", "：")
_REPLY_MARK = rf"(?:{_Either('re, fw, fwd, aw, wg, tr, rv, enc, sv, antw, odp')}{_COLON}[ ]*+)"
_SUBJECT_LABEL = rf"{_SUBJECT}{_COLON}{_INDENT}{_REPLY_MARK}{{0,9}}"
_FIELD_LINE = rf"{_BREAK}{_FIELD}{_COLON}{_INDENT}{_ANY}{{0,1000}}?{_END}"
# The subject is the writer's own, so only its label goes. "From: Oslo, To: Rome" is no header.
_HEADER = rf"""
    {_FROM}{_COLON}{_INDENT}
    (?: (?=[^\n]{{0,200}}@) {_ANY}{{0,300}}?{_END} (?:{_FIELD_LINE}){{0,8}}
      | {_ANY}{{0,300}}?{_END} (?:{_FIELD_LINE}){{2,8}} )
    (?:{_BREAK}{_SUBJECT_LABEL})?
"""
_DIVIDER = _Either(
    """original message, forwarded message, begin forwarded message, reply above this line,
    please type your reply above this line, please reply above this line, ursprüngliche nachricht,
    weitergeleitete nachricht, message d'origine, message transféré, mensaje original,
    mensaje reenviado, mensagem original, mensagem encaminhada, messaggio originale,
    messaggio inoltrato, oorspronkelijk bericht, doorgestuurd bericht, исходное сообщение,
    пересылаемое сообщение, 原始邮件"""
)
_DATED = r"(?=[^\n]{0,60}?(?:\d{4}|\d:\d\d|\d[/.]\d\d?[/.]\d))"
_WROTE = "wrote|schrieb|a[ ]écrit|escribió|escreveu|ha[ ]scritto|schreef|skrev|napisał|napsal"
_ATTRIBUTION = rf"""
      (?:On|Am|Le|El|Em|No[ ]dia|Il|Op|Den|W[ ]dniu|Dne)[ ]{_DATED} {_ANY}{{1,160}}?
        (?:\n[^\n]{{0,80}}?)?? (?:{_WROTE}) {_ANY}{{0,100}}? :{_END}
    | (?:In[ ]article[ ][^\n]{{0,160}}? | (?:{_NAME}[ ]){{1,4}}+ (?:<[^\s>]{{1,80}}+>[ ])? )
        (?:wrote|writes):{_END}
    | (?:\w\w,[ ])? \d\d?[ ]\w{{3,9}}+\.?[ ]\d{{4}}[ ]г\.[^\n]{{0,160}}? :{_END}
    | 在[ ]?\d{{4}}[^\n]{{0,160}}?写道[:：]
"""
_HELLO = _Either(
    """hi, hello, hey, dear, good morning, good afternoon, good evening, greetings, hallo, liebe,
    lieber, sehr geehrte, sehr geehrter, guten tag, guten morgen, bonjour, bonsoir, cher, chère,
    salut, hola, estimado, estimada, estimados, buenos días, buenas tardes, olá, prezado, prezada,
    prezados, bom dia, boa tarde, ciao, gentile, buongiorno, salve, beste, geachte, hoi, hej, hei,
    dzień dobry, здравствуйте, добрый день, уважаемый, уважаемая"""
)
_ADDRESSEE = rf"(?:{_NAME}|team|support|all|there|sir|madam|or|and|und|heer|mevrouw|zusammen)"
_GREETING = rf"{_HELLO} (?:,?[ /]{_ADDRESSEE}(?!\w)){{0,4}} (?:[ ]?[,!:]|(?=[ \r]*+(?:<>)?\n))"

_SIGN_OFF = _Either(
    """regards, best regards, kind regards, warm regards, warmest regards, with regards, rgds,
    with kind regards, with best regards, thanks and regards, thanks & regards, best wishes,
    all the best, sincerely, yours sincerely, sincerely yours, yours faithfully, yours truly,
    respectfully, cheers, thanks, many thanks, thank you, thanks again, thanks in advance,
    thank you in advance, mit freundlichen grüßen, mit freundlichen grüssen, freundliche grüße,
    freundliche grüsse, viele grüße, beste grüße, liebe grüße, schöne grüße, herzliche grüße, gruß,
    grüße, mfg, vielen dank, danke, cordialement, bien cordialement, bien à vous, salutations,
    sincères salutations, meilleures salutations, merci, merci d'avance, saludos, un saludo,
    saludos cordiales, atentamente, cordialmente, gracias, muchas gracias, atenciosamente,
    cumprimentos, obrigado, obrigada, abraços, cordiali saluti, distinti saluti, saluti, grazie,
    met vriendelijke groet, met vriendelijke groeten, vriendelijke groet, groeten, mvg, mvh,
    med vänliga hälsningar, med vänlig hälsning, med venlig hilsen, med vennlig hilsen, pozdrawiam,
    z poważaniem, с уважением"""
)
# These also open sentences and names, so they need a comma or the line to themselves.
_BARE_SIGN_OFF = _Either("best, yours, warmly, br, lg, vg")
_PIECE = rf"""(?: [\w.+-]{{1,60}}+@[\w.-]{{1,60}}+ | (?:https?://|www\.)\S{{1,200}}+
    | (?i:tel|phone|mobile|fax|e-?mail|[tmefp])\.?: | {_NAME} | [+(]?\d[\d()./-]{{0,20}}+ )"""
_LINK = r"(?:[ ,|&/–-]{1,4}+(?:(?:of|and|for|at|the|de|da|di|du|von|van|der)[ ]){0,2})"
_NAME_LINE = rf"(?:-{{1,2}}[ ]?)?{_PIECE}(?:{_LINK}{_PIECE}){{0,9}}+,?{_END}"
_SIGNATURE = rf"""
    (?:{_SIGN_OFF}|{_BARE_SIGN_OFF}(?=,|{_END})) (?:[,.!]?[ ]{{1,2}}{_NAME_LINE} | [,.!]?{_END})
    (?:(?:{_BREAK}){{1,2}}{_NAME_LINE} (?:{_BREAK}{_NAME_LINE}){{0,5}})?
"""
_AFTER_DASHES = r"--[ ]\r?(?:\n[^\n]{0,80}+){1,6}+(?=\s{0,9}\Z)"
_DEVICE = r"""(?i: iphone|ipad|android|samsung|galaxy|huawei|pixel|blackberry|outlook|yahoo|ios
    | (?:smart|cell[ ]?)?phone|mobile|tablet|windows|proton[ ]?mail|gmail )"""
_SENT_BY = _Either(
    """sent from, sent via, sent with, get outlook, von meinem, gesendet von, gesendet mit,
    envoyé de, envoyé depuis, envoyé à partir de, enviado desde, enviado do, enviado de,
    inviato da, inviato dal, verzonden vanaf, verstuurd vanaf, skickat från, sendt fra, wysłane z,
    отправлено с, отправлено из"""
)
_DEVICE_TAIL = rf"(?:[ ](?:{_NAME}|{_DEVICE}|\d\w*+|for|on|mail|device|gesendet)\b){{0,5}}\.?"
_FOOTER = rf"{_SENT_BY}(?:[ ][\w&-]{{1,12}}+){{0,3}}?[ ]{_DEVICE}\b{_DEVICE_TAIL}{_END}"

_OPENING = rf"""{_INDENT} (?: {_HEADER} | {_SUBJECT_LABEL} | {_ATTRIBUTION} | {_GREETING}
    | [-\#= ]{{0,40}}+{_DIVIDER}[-\#=: ]{{0,40}}+{_END} )"""
_OPENING_CUES = [
    *_FROM.cues(endings=_COLON_CUES),
    *_SUBJECT.cues(endings=_COLON_CUES),
    *_HELLO.cues(),
    *_DIVIDER.cues(),
    *_Either("am, le, el, em, no dia, il giorno, op, den, w dniu, dne").cues(),
    *("wrote:", "writes:", "г.", "写道"),
]
_LAST_CHARS = 120


def _edit(cues: Sequence[str], pattern: str) -> TextEdit:
    return TextEdit(cues, re.compile(pattern, re.VERBOSE))


def _closing(cues: Sequence[str], pattern: str) -> TextEdit:
    return _edit(cues, pattern)._replace(takes="closing")


def _closing_cues(openers: str) -> list[str]:
    return [cue for either in (_SIGN_OFF, _BARE_SIGN_OFF, _SENT_BY) for cue in either.cues(openers)]


MAIL = (
    _edit(_OPENING_CUES, _OPENING)._replace(reach=-1),
    _edit(_OPENING_CUES, rf"\n{_OPENING}"),
    _closing(("-- \n", "-- \r"), rf"\n{_AFTER_DASHES}"),
    _closing(_closing_cues("\n"), rf"\n{_INDENT}(?:{_FOOTER}|{_SIGNATURE})"),
    # These find the same things where an export has removed the line breaks.
    _edit(("wrote:",), rf"On[ ](?<!\wOn[ ]){_DATED}[^\n]{{1,160}}?[ ]wrote:"),
    _edit(("From:",), rf"From:(?>.{{1,160}}?[ ](?:Sent|Date):).{{1,300}}?[ ]{_SUBJECT_LABEL}"),
    _edit(("---",), rf"---[ ]?{_DIVIDER}[ ]?---"),
    _closing(("Sent from my",), rf"Sent[ ]from[ ]my[ ]{_DEVICE}\b(?![ ][a-z])"),
    _closing(
        _closing_cues(".!?"), rf"[.!?][ ]{{1,2}}(?:{_SIGNATURE}|{_FOOTER})(?=\s*+\Z)"
    )._replace(reach=_LAST_CHARS),
)
