"""Words that open a new clause, by language. Stored models' answers depend on these."""

# A comma parts the words. They start a new idea wherever they stand.
_CONTRASTS = {
    "ar": "لكن,ولكن",
    "bg": "но,обаче",
    "ca": "però,encara que",
    "cs": "ale,avšak",
    "da": "men,selvom",
    "de": "aber,obwohl,sondern",
    "el": "αλλά",
    "en": "but,however,although,even though,though,except,whereas",
    "es": "pero,aunque,sin embargo",
    "fi": "mutta,vaikka",
    "fr": "mais,cependant,par contre,bien que",
    "he": "אבל,אך",
    "hi": "लेकिन,मगर,परंतु",
    "hr": "ali,iako",
    "hu": "de,viszont",
    "id": "tapi,tetapi,namun",
    "it": "ma,però,anche se",
    "ko": "하지만,그런데,그러나",
    "ms": "tapi,tetapi,namun",
    "nl": "maar,hoewel",
    "no": "men,selv om",
    "pl": "ale,jednak,chociaż",
    "pt": "mas,porém,embora",
    "ro": "dar,însă,deși",
    "ru": "но,однако,хотя,зато",
    "sv": "men,fast",
    "tl": "pero,ngunit",
    "tr": "ama,fakat,ancak",
    "uk": "але,проте,хоча",
    "vi": "nhưng,tuy nhiên",
    "zh": "但是,不过,不過,可是,然而,而且",
}
# "and", and the words after which it most likely joins two clauses and not two nouns.
_ADDITIONS = {
    "da": ("og", "jeg,vi,de,det,den,der"),
    "de": ("und", "der,die,das,ich,wir,es,man,sie,er,auch"),
    "en": ("and", "the,i,we,it,they,there,our,my,he,she,you"),
    "es": ("y", "el,la,los,las,no,me,nos"),
    "fr": ("et", "le,la,les,l,je,j,nous,on,il,elle,ils,c"),
    "it": ("e", "il,lo,la,i,gli,le,l,non"),
    "nl": ("en", "de,het,ik,we,wij,er,ze"),
    "no": ("og", "jeg,vi,de,det,den"),
    "pt": ("e", "o,a,os,as,não,eu"),
    "ru": ("и", "я,мы,они,он,она"),
    "sv": ("och", "jag,vi,de,det,den"),
}


def contrasts(language: str) -> list[str]:
    return [*filter(None, _CONTRASTS.get(language, "").split(","))]


def clause_openers(language: str) -> list[str]:
    joint, subjects = _ADDITIONS.get(language, ("", ""))
    additions = [f"{joint} {subject}" for subject in subjects.split(",") if subject]
    return [*contrasts(language), *additions]
