"""Small words that change the meaning of a neighbour, by language."""

from app.text.stored import Role

_DENY_THE_NEXT = {
    "ar": "لا لم لن ليس ليست",
    "bg": "не няма без",
    "ca": "no mai sense",
    "da": "ingen intet uden",
    "de": "kein keine keinen keinem keiner keines ohne",
    "el": "δεν δε μην χωρίς",
    "en": "not no never cannot unable without ain't aren't can't couldn't didn't doesn't don't "
    "hadn't hasn't haven't isn't shouldn't wasn't weren't won't wouldn't aint arent cant couldnt "
    "didnt doesnt dont hadnt hasnt havent isnt shouldnt wasnt werent wont wouldnt",
    "es": "no nunca sin ningún ninguna tampoco",
    "fi": "ei en et emme ette eivät ilman",
    "fr": "aucun aucune sans",
    "he": "לא אין בלי",
    "hr": "ne nije nisam nisu nema bez",
    "hu": "nem nincs sem",
    "id": "tidak tak belum bukan tanpa nggak gak",
    "it": "non mai senza nessun nessuna",
    "ko": "안 못",
    "ms": "tidak tak belum bukan tanpa tiada",
    "nl": "geen zonder",
    "no": "ingen uten",
    "pl": "nie bez brak",
    "pt": "não nao nunca sem nenhum nenhuma",
    "ro": "nu fără",
    "ru": "не нет без",
    "sv": "ingen inget inga utan",
    "th": "ไม่ ไม่ได้",
    "tl": "hindi wala walang",
    "uk": "не немає без",
    "vi": "không chưa chẳng",
    "zh": "不 没 没有 还没 还没有 未 无法 不能 沒 沒有 還沒 還沒有 無法",
}
# "nicht angekommen", but also "funktioniert nicht"
_DENY_THE_NEXT_OR_PREVIOUS = {"de": "nicht nie", "hi": "नहीं", "nl": "niet nooit", "ur": "نہیں"}
# "marche pas bien", but also "n'ai pas reçu"
_DENY_THE_PREVIOUS_OR_NEXT = {
    "da": "ikke aldrig",
    "fr": "pas jamais",
    "no": "ikke aldri",
    "sv": "inte ej aldrig",
    "tr": "değil yok",
}
_DETERMINERS = {"en": "the my our your his her their this these"}

# The only stop words that may end a phrase: "top up", but not "need to" or "cancel it".
_PARTICLES = {
    "da": "ind ud op ned af tilbage",
    "en": "up down in out on off over back away through",
    "nl": "in uit op af terug",
    "no": "inn ut opp ned av tilbake",
    "sv": "in ut upp ner av tillbaka",
}


def negators(language: str) -> dict[str, Role]:
    """Return each negator's role. There are none where verbs take negation, as in Japanese."""
    tables: dict[Role, dict[str, str]] = {
        "next": _DENY_THE_NEXT,
        "next_or_previous": _DENY_THE_NEXT_OR_PREVIOUS,
        "previous_or_next": _DENY_THE_PREVIOUS_OR_NEXT,
        "determiner": _DETERMINERS,
    }
    return {word: role for role, of in tables.items() for word in of.get(language, "").split()}


def particles(language: str) -> list[str]:
    return _PARTICLES.get(language, "").split()
