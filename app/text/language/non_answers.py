"""Phrases that say nothing about a subject: non-answers, pleasantries and service talk."""

import re
from collections.abc import Callable
from functools import cache
from itertools import product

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

# What only a help desk says. A sentence with one of these is stock text if it recurs.
SERVICE_TALK = re.compile(
    r"""(?ix) \b(?:
      how\ (?:can|may)\ (?:i|we)\ (?:help|assist) | what\ can\ (?:i|we)\ (?:help|do\ for)
    | anything\ (?:else|more)\ (?:that\ )?(?:(?:i|we)\ can|you\ need)
    | (?:i\ am|i['’]m)\ [^.!?\n]{0,30}?(?:assistant|bot)
    | (?:joined|left)\ the\ (?:chat|conversation|session) | you(?:\ are|['’]re)\ (?:now\ )?
        (?:chatting|connected|number\ \d++\ in) | (?:connect|transferr?)(?:ing)?\ you
    | (?:chat|conversation|session)\ (?:has\ |was\ |is\ |been\ )*+
        (?:ended|started|closed|transferred)
    | rate\ (?:this|our|your)\ (?:chat|conversation|experience|support) | will\ be\ with\ you
    | thanks?(?:\ you)?\ for\ (?:contacting|reaching\ out|chatting|waiting|holding|your\ patience)
    | thanks?(?:\ you)?\ for\ getting\ in\ touch | (?:could|can|please)\ (?:you\ )?rephrase
    | your\ (?:ticket|case|reference)\ (?:number|id)\ is | did\ (?:this|that)\ (?:help|answer)
    | let\ me\ (?:check|look|take\ a\ look) | sorry\ to\ hear | one\ moment | bear\ with\ me
    | happy\ to\ (?:help|assist)\ you | have\ a\ (?:great|nice|good|lovely)\ day
    | wie\ kann\ ich\ (?:ihnen|dir)\ [^.!?\n]{0,20}?helfen | dem\ chat\ beigetreten
    | einen\ moment\ bitte | comment\ puis-je\ vous\ aider
    | a\ rejoint\ (?:le\ chat|la\ conversation)
    | (?:en\ qué|cómo)\ puedo\ ayudar\w* | se\ ha\ unido\ al?\ (?:la\ )?(?:chat|conversación)
    | como\ posso\ (?:te\ )?ajudar | come\ posso\ aiutar\w* | hoe\ kan\ ik\ (?:je|u)\ helpen
    )\b"""
)

# In a chat these only acknowledge a message. In a survey, "great" is an answer.
PLEASANTRIES = """great, perfect, sure, cool, fine, good, awesome, brilliant, lovely, excellent,
    nice, alright, right, understood, got it, i see, will do, sounds good, that works, that helps,
    that worked, no problem, no worries, please, very much, so much, a lot, for your help,
    for the help, appreciate it, much appreciated, you too, you're welcome, welcome, cheers, super,
    prima, gut, alles klar, gerne, parfait, d'accord, vale, perfecto, claro, perfeito, perfetto"""

# Words about getting in touch, of which an opening can be made whatever the subject.
CONTACT_WORDS = """customer client caller member user patient guest called calling calls phoned
    rang contact contacted contacting emailed emailing writing written message messaging reaching
    touch states stated reports reported report reporting advised advises explained explaining
    mentioned complains complained complaining regarding concerning inform enquire inquire reason
    today name support team service department"""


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
    """Return the non-answers of all languages, each as its forms with spaces between."""
    return sorted({" ".join(map(form, words)) for words in _phrases()})


def pleasantries(form: Callable[[str], str]) -> list[str]:
    """Return the phrases that are non-answers only in a chat, such as "got it"."""
    return [" ".join(map(form, words_of(phrase))) for phrase in PLEASANTRIES.split(",")]


def is_listed(words: list[str]) -> bool:
    return tuple(map(str.lower, words)) in _phrases()
