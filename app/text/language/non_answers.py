"""What people and programs write in place of an answer."""

from collections.abc import Callable
from functools import cache
from itertools import product

from app.text.language.service_phrases import PLEASANTRIES
from app.text.versions import words_of

# A text is a non-answer if it consists of these alone: "No, nothing to add at this time, thanks".
# So none may say anything together with another. "Good" and "bad" are answers.
_PHRASES = {
    "placeholders": """n/a, na, n.a., n/d, n.d., nan, nat, null, nil, blank, empty, undefined,
        unknown, unspecified, unanswered, tbd, tba, tbc, xx, xxx, xxxx, asdf, skip, skipped,
        left blank, intentionally left blank, respondent skipped this question, question skipped""",
    "en": """no, nope, nah, none, nothing, nothing else, nothing more, nothing further,
        not really, not at all, not applicable, does not apply, doesn't apply, not available,
        not provided, not given, not specified, not stated, not answered, not entered, not set,
        not sure, unsure, i'm not sure, im not sure, idk, dk, dunno, don't know, dont know,
        do not know, no idea, no clue, can't say, cant say, prefer not to say,
        prefer not to answer, rather not say, can't think of anything, cant think of anything,
        cannot think of anything, can't think of any, all good, all fine, all ok,
        it's all good, that's all, thats all, that's it, see above, same as above, as above,
        ditto, to add, to say, to report, to mention, to note, comes to mind,
        that i can think of, i can think of, in particular, specific, special, at this time,
        at the moment, at present, at all, right now, for now, so far, really, thanks,
        thank you, sorry, i, i have, ok, okay, yes, yeah, yep, hi, hello, hey, bye, goodbye, thx,
        not much, nothing much, not that i can think of, not that i know of, that i know of,
        don't have any, do not have any, don't have one, maybe, same, as before, um, uh, hmm""",
    "de": """ja, hallo, nein, nichts, nix, keine, kein kommentar, keine angabe, keine angaben, k.a.,
        ka, k a, keine ahnung, keine anmerkung, keine anmerkungen, keine antwort, keine meinung,
        entfällt, weiß nicht, weiß ich nicht, ich weiß es nicht, ich weiß nicht, nicht zutreffend,
        leer, trifft nicht zu, alles gut, alles ok, passt, hinzuzufügen, weiter, danke,
        siehe oben""",
    "fr": """oui, bonjour, non, rien, aucun, aucune, néant, ras, r.a.s., nsp, à signaler, à ajouter,
        à dire, sans objet, sans avis, sans commentaire, sans commentaires, pas de commentaire,
        pas de commentaires, aucun commentaire, aucune remarque, aucune idée, pas d'avis,
        ne sais pas, je ne sais pas, je sais pas, non applicable, non renseigné, non concerné,
        de plus, merci""",
    "es": """sí, hola, nada, ninguno, ninguna, ningún comentario, sin comentario, sin comentarios,
        no aplica, no aplicable, no sé, no se, no lo sé, ns/nc, ns, nc, no sabe, no contesta,
        sin respuesta, ni idea, que añadir, que agregar, que decir, nada más, todo bien, por ahora,
        gracias""",
    "pt": """sim, olá, não, nao, nenhum, nenhuma, sem comentário, sem comentários,
        nenhum comentário, não sei, nao sei, não se aplica, não informado, sem resposta, a declarar,
        a acrescentar, tudo bem, tudo certo, obrigado, obrigada""",
    "it": """sì, ciao, niente, nulla, nessuno, nessuna, nessun commento, nessuna risposta, non so,
        non lo so, non saprei, non applicabile, da aggiungere, da dire, da segnalare, tutto bene,
        tutto ok, grazie""",
    "nl": """nee, niets, niks, geen, geen commentaar, geen opmerking, geen opmerkingen, geen idee,
        geen mening, nvt, n.v.t., niet van toepassing, weet niet, weet ik niet, toe te voegen""",
    "sv": "nej, inget, ingenting, ingen kommentar, inga kommentarer, vet ej, vet inte",
    "da": "intet, ingen, ingen kommentarer, ved ikke, nei, vet ikke, ikke relevant",
    "pl": "nie, nic, brak, brak uwag, brak komentarza, bez komentarza, nie wiem, nie dotyczy",
    "tr": "yok, hayır, yorum yok, fikrim yok, bilmiyorum, hiçbiri",
    "ru": """нет, ничего, без комментариев, нет комментариев, нет ответа, нет данных, не знаю, н/д,
        затрудняюсь ответить, не указано, нечего добавить, всё хорошо, спасибо""",
    "ar": "لا, لا يوجد, لا شيء, لا تعليق, لا أعرف",
    "hi": "नहीं, कुछ नहीं, पता नहीं, कोई टिप्पणी नहीं",
    "id": "tidak, tidak ada, tidak tahu, tidak ada komentar",
    "vi": "không, không có, không có gì, không biết, không ý kiến, không có ý kiến",
    "th": "ไม่มี, ไม่มีค่ะ, ไม่มีครับ, ไม่ทราบ, ไม่มีความคิดเห็น",
    "zh": """无, 無, 没有, 沒有, 没有了, 暂无, 不知道, 不清楚, 无意见, 没意见, 没有意见, 无评论,
        不适用""",
    "ja": """なし, 無し, ない, ないです, 特になし, 特に無し, 特にない, 特にないです, 特にありません,
        ありません, わからない, わかりません, 該当なし""",
    "ko": "없음, 없다, 없어요, 없습니다, 모름, 모르겠습니다, 해당 없음, 의견 없음, 딱히",
}  # fmt: skip
_LACKING = """comment, comments, answer, response, feedback, suggestion, suggestions, remarks,
    notes, opinion, description, subject, text, content, message, body, data, details, reason,
    value, positive, negative, abstract, summary, title"""


@cache
def _phrases() -> frozenset[tuple[str, ...]]:
    ways = product(
        ("no", "no further", "no other", "no additional", "no more"), _LACKING.split(",")
    )
    listed = [*",".join(_PHRASES.values()).split(","), *map(" ".join, ways)]
    listed += ["provided", "given", "entered"]
    listed += [f"no {what} available" for what in _LACKING.split(",")]
    return frozenset(tuple(words_of(phrase)) for phrase in listed)


def non_answers(form: Callable[[str], str]) -> list[str]:
    """Each is its words' forms, with spaces between. A survey has them in any language."""
    return sorted({" ".join(map(form, words)) for words in _phrases()})


def pleasantries(form: Callable[[str], str]) -> list[str]:
    """The non-answers that chats have besides."""
    return [" ".join(map(form, words_of(phrase))) for phrase in PLEASANTRIES.split(",")]


def is_listed(words: list[str]) -> bool:
    return tuple(map(str.lower, words)) in _phrases()
