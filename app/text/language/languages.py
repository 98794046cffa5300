"""The languages that can be set or detected."""

import re

UNDETERMINED = "und"

# A name in lower case is also that of the Snowball stemmer, where there is one.
NAMES = {
    "af": "Afrikaans", "ar": "Arabic", "bg": "Bulgarian", "bn": "Bengali", "br": "Breton",
    "ca": "Catalan", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek",
    "en": "English", "eo": "Esperanto", "es": "Spanish", "et": "Estonian", "eu": "Basque",
    "fa": "Persian", "fi": "Finnish", "fr": "French", "ga": "Irish", "gl": "Galician",
    "gu": "Gujarati", "ha": "Hausa", "he": "Hebrew", "hi": "Hindi", "hr": "Croatian",
    "hu": "Hungarian", "hy": "Armenian", "id": "Indonesian", "it": "Italian", "ja": "Japanese",
    "ko": "Korean", "ku": "Kurdish", "la": "Latin", "lt": "Lithuanian", "lv": "Latvian",
    "mr": "Marathi", "ms": "Malay", "ne": "Nepali", "nl": "Dutch", "no": "Norwegian",
    "pl": "Polish", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sk": "Slovak",
    "sl": "Slovenian", "so": "Somali", "sr": "Serbian", "st": "Sesotho", "sv": "Swedish",
    "sw": "Swahili", "ta": "Tamil", "th": "Thai", "tl": "Tagalog", "tr": "Turkish",
    "uk": "Ukrainian", "ur": "Urdu", "vi": "Vietnamese", "yo": "Yoruba", "zh": "Chinese",
    "zu": "Zulu", UNDETERMINED: "undetermined",
}  # fmt: skip

# Close relatives, and other codes for the same language.
ALIASES = {
    "nb": "no", "nn": "no", "bs": "hr", "wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar",
    "pcm": "en", "none": UNDETERMINED,
}  # fmt: skip

_CODES = {name.lower(): code for code, name in NAMES.items()} | ALIASES


def language_code(value: str) -> str | None:
    """The code for a code, a tag such as `pt-BR` or an English name; None if it is unknown."""
    name = re.split("[-_]", value.strip().lower())[0]
    return name if name in NAMES else _CODES.get(name)
