"""Stop lists: our own for English, and stopwords-iso's, with corrections, for the rest."""

from functools import cache

import stopwordsiso

from app.text.language.stop_list_fixes import ADDITIONS, CONTENT_WORDS, REPLACEMENTS, VERDICTS

ENGLISH = frozenset(
    """
    a about above according across actually after afterwards again against ago ain't aint all
    almost alone along already also although always am among amongst an and another any anybody
    anyhow anyone anything anyway anywhere are aren aren't arent around as ask asked asking asks at
    away b/c be became because become becomes becoming been before behind being below beside
    besides between beyond both but by came can can't cannot cant come comes could couldn couldn't
    couldnt couldve dear did didn didn't didnt do does doesn doesn't doesnt doing don't done dont
    dunno during e.g. each eg eight either else elsewhere enough etc even ever every everybody
    everyone everything everywhere except few five for four from further gave get gets getting
    gimme give given gives giving go goes going gone gonna got gotta gotten had hadn hadn't hadnt
    has hasn hasn't hasnt have haven't havent having he he'd he'll hello hence her here hereby
    herein heres hers herself hes hey hi him himself his how however i i'd i'll i'm i've i.e. idk
    ie if im in include included includes including indeed instead into is isn isn't isnt it it'd
    it'll itll its itself ive just kinda knew know knowing known knows last least lemme less let
    like ll look looked looking looks made make makes many may maybe me meanwhile might mightn't
    more moreover most mostly mr mrs ms much must mustn't mustnt mustve my myself n/a namely
    needn't neither never nevertheless next nine no nobody none nor not nothing now nowhere of off
    often oh ok okay on once one ones only onto or other others otherwise ought our ours ourselves
    out over own per perhaps please pls plz put puts putting quite rather re really regards rt said
    same say saying says see seeing seem seemed seems seen sees seven several shall shan't she
    she'd she'll shes should shouldn shouldn't shouldnt shouldve since sincerely six so some
    somebody somehow someone something sometimes somewhat somewhere soon still such take taken
    takes taking tell telling tells ten than thank thanks that that'll thats the their theirs them
    themselves then there thereby therefore therein thereof theres these they they'd they'll
    they're they've theyd theyll theyre theyve thing things think thinking thinks this those though
    thought three through throughout thus thx till to together told too took toward towards tried
    tries try trying two under unless until unto up upon ur us use used uses using ve very via vs
    w/o wanna want wanted wanting wants was wasn wasn't wasnt way ways we we'd we'll we're we've
    well went were weren weren't werent weve what whatever whats when whenever where whereas
    whereby wheres wherever whether which while whilst who whoever whom whos whose why will with
    within without won't wont would wouldn wouldn't wouldve writes wrote y'all yall yeah yes yet
    you you'd you'll you're you've youd youll your youre yours yourself yourselves youve
    """.split()  # noqa: SIM905
)

# English turns up in text of every language. These are nobody else's content words.
ENGLISH_CORE = frozenset({"the", "of", "and", "with", "this", "that", "you", "from", "to", "is"})

# Stop words that are the whole point of a text with no other word: "I like it", "Never again".
TELLING = """again alone always anything anywhere enough ever everybody everyone everything
    everywhere few going gone least less like look looked looking looks many more most much never
    nobody nowhere often over rather soon too tried trying use used uses using want wanted wants
    well"""

# Too short to clean a text, or never checked against one. They are used, but not relied on.
_UNCHECKED = frozenset({"ha", "la", "so", "st", "yo", "zu"})
# "And", "that" and the like are written onto the next word.
_PREFIXES = {"ar": "وف", "he": "וש"}
_TAKE_PREFIXES = {
    "ar": "لا لم لن ما هذا هذه ذلك أنا نحن إن أن إذا قد لقد كان كانت ليس على عن بعد لكن كل هل",
    "he": "לא אני אנחנו הוא היא הם אין יש זה גם אם על כל עדיין היה אתם",
}
# In a short transcript, these are too few for the spike to know them by their spread.
_HESITATIONS = {
    "de": "äh ähm öhm hm hmm mhm",
    "en": "ah erm hm hmm hmmm huh mhm mm mmm uh uhh uhm um umm",
    "es": "eh ehm mmm",
    "fr": "euh heu hum",
    "it": "eh ehm mmm",
    "nl": "eh ehm uh uhm",
}
_SERBIAN = str.maketrans("abcčćdđefghijklmnoprsštuvzž", "абцчћдђефгхијклмнопрсштувзж")


def has_stop_list(language: str) -> bool:
    return language not in _UNCHECKED and bool(stop_list(language))


@cache
def stop_list(language: str) -> frozenset[str]:
    """Empty for a language that has none."""
    hesitations = set(_HESITATIONS.get(language, "").split())
    if language == "en":
        return ENGLISH | hesitations
    listed = _published(language) | set(ADDITIONS.get(language, "").split()) | hesitations
    joined = _TAKE_PREFIXES.get(language, "").split()
    listed |= {prefix + word for prefix in _PREFIXES.get(language, "") for word in joined}
    words = listed - {
        w for table in (CONTENT_WORDS, VERDICTS) for w in table.get(language, "").split()
    }
    return frozenset(word for word in words if " " not in word and any(map(str.isalpha, word)))


def _published(language: str) -> set[str]:
    words: set[str] = set(REPLACEMENTS.get(language, "").split()) or stopwordsiso.stopwords(
        language
    )
    if language == "lt":  # it was saved through the wrong code page
        return {word.encode("cp1252").decode("cp1257") for word in words}
    if language == "sr":
        return words | {word.translate(_SERBIAN) for word in words}
    return words
