"""Column names that give away a column's role."""

import re
import unicodedata
from functools import lru_cache

from app.core.errors import quoted

_MAX_LISTED = 30
_QUESTION_WORDS = 5


def _names(words: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in words.split())


TEXT = _names("text full_text texte texto testo tekst текст 文本 正文 本文 tokens")
LIKELY_TEXT = TEXT | _names(
    "body content contents message description comment comments review abstract document "
    "article feedback tweet post transcript narrative response answer verbatim "
    "beschreibung inhalt nachricht kommentar commentaire contenu comentario descripción "
    "mensaje описание сообщение комментарий 内容 bewertung rezension avis reseña opinión "
    "comentário commento recensione opmerking отзыв 评论 コメント"
)
_KINDS_OF_TEXT = _names("text body content comment comments feedback")
# A form's open questions, as short headers have them.
_OPEN_ANSWERS = _names(
    "likes dislikes liked disliked pros cons positives negatives positive_review negative_review "
    "strengths weaknesses suggestions improvements advantages disadvantages vorteile nachteile "
    "avantages inconvénients ventajas desventajas достоинства недостатки"
)
_ASKING = _names("what why how was warum pourquoi qué")
_FACTS = _names("name title role job occupation company employer city town country address email")
_REPLY = _names("reply replies replied resolution solution")
# These are a reply only from such a sender, or beside what they answer.
_RESPONSE = _names("response answer antwort réponse respuesta resposta risposta reactie ответ 回复")
_OWN_SIDE = _names(
    "developer dev owner company business agent seller vendor merchant store management manager "
    "support staff host brand admin our internal inhabers entwicklers händlers verkäufers "
    "propriétaire développeur vendeur propietario desarrollador vendedor proprietário "
    "desenvolvedor proprietario sviluppatore eigenaar владельца разработчика продавца"
)
HEADING = _names(
    "subject title headline summary short_description ticket_subject email_subject review_title "
    "article_title betreff titel objet sujet titre asunto título assunto oggetto titolo onderwerp "
    "тема заголовок 标题 件名"
)
ID = _names("id doc_id docid document_id docname")
LIKELY_ID = ID | _names("key uuid guid identifier number nr no ref reference ticket")
DATE = _names("date datum fecha дата 日期 datetime timestamp")
LIKELY_DATE = DATE | _names(
    "created created_at created_on published published_at posted sent opened submitted time day "
    "opened_at posted_at received_at sent_at submitted_at"
)
YEAR = _names("year publication_year jahr année año")
# Words that tell when a row came about, and words that tell of some other day.
_BEGINNING = _names("created creation start started submitted opened received sent posted")
_OTHER_DAY = _names("due birth updated modified closed resolved solved end expiry last")
_KINDS_OF_ROW = LIKELY_TEXT | _names("ticket case issue record row complaint respondent submission")
# These run to many words, but are not what a row says.
CREDITS = _names(
    "author authors author_full_names authors_with_affiliations affiliations address addresses "
    "correspondence_address citation references cited_references journal journal_book source_title"
)
_PAPER_IDS = _names("pmid eid")
_NUMBER_OF = re.compile(
    r"(?:n|no|nr|id|num[eé]ro|número) (?:d[aeiou]l? \w+|ticket)|\w+nummer|[^ -~]+(?:id|番号|编号)"
)
_REQUEST = re.compile(r"(?:q?\d+ )?(?:please )?(?:tell us|describe|explain|share|let us know)\b")
_FIRST_PERSON = _names(
    "i me my ich mein meine mir je j mon ma mes mi mis mio mia meu minha ik mijn"
)
KNOWN = LIKELY_TEXT | ID | DATE


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def plain(name: str) -> str:
    """Return a key under which `Created_At`, `createdAt` and ` CREATED AT ` are one name."""
    return _plain(name[:200])


def is_likely_text(name: str) -> bool:
    return plain(name) in LIKELY_TEXT or plain(name).rpartition(" ")[2] in _KINDS_OF_TEXT


def is_reply(name: str) -> bool:
    """Whether it holds what the business wrote back, as `Developer Reply Text` does."""
    words = set(plain(name).split())
    if is_question(name) and not is_likely_date(name):
        return False
    is_own = words & _OWN_SIDE and words & (_RESPONSE | {"note", "notes", "comment", "comments"})
    return bool(words & _REPLY or is_own)


def is_response(name: str) -> bool:
    """Whether it may be a reply, which it is only beside the text that it answers."""
    return not (_RESPONSE.isdisjoint(plain(name).split()) or is_question(name))


def asks_a_fact(name: str) -> bool:
    """Whether it asks for a fact, as `What is your job title?` does."""
    return not _FACTS.isdisjoint(plain(name).split())


def is_open_answer(name: str) -> bool:
    words = plain(name).split() or [""]
    return is_question(name) or plain(name) in _OPEN_ANSWERS or words[0] in _ASKING


def is_likely_id(name: str, *, is_first: bool) -> bool:
    """Whether it names the row's id. Past the first column, `customer_id` is something else's."""
    owner, _, last = plain(name).rpartition(" ")
    if owner and last in ("id", "number", "key", "no"):
        return is_first or owner in _KINDS_OF_ROW
    is_likely = plain(name) in LIKELY_ID or bool(_NUMBER_OF.fullmatch(plain(name)))
    return (is_first and is_likely) or plain(name) in _PAPER_IDS


def is_likely_date(name: str) -> bool:
    return plain(name) in LIKELY_DATE or not DATE.isdisjoint(plain(name).split())


def is_beginning(name: str) -> bool:
    return not _BEGINNING.isdisjoint(plain(name).split())


def is_other_day(name: str) -> bool:
    return is_reply(name) or not _OTHER_DAY.isdisjoint(plain(name).split())


def is_question(name: str) -> bool:
    """Whether it is a question, or a request such as `Please tell us what went wrong.`"""
    return any(mark in name for mark in "?？؟") or len(name.split()) >= _QUESTION_WORDS


def is_prompt(cell: str) -> bool:
    """Whether a survey asks this, rather than a customer, who speaks of "my" parcel."""
    asks = cell.endswith(("?", "？", "؟", ":")) or "? (" in cell or _REQUEST.match(plain(cell))
    return bool(asks) and _FIRST_PERSON.isdisjoint(plain(cell).split())


def is_question_code(name: str) -> bool:
    return bool(re.fullmatch(r"[QV]\d[\w.]*", name))


def listed(columns: list[str]) -> str:
    shown = ", ".join(quoted(name) for name in columns[:_MAX_LISTED])
    return shown + (", …" if len(columns) > _MAX_LISTED else "")
