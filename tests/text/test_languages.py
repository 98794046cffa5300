import pytest

from app.text.language.languages import NAMES
from app.text.learn.learning import preview_tokens
from app.text.options import Preprocessing
from tests.text.support import GERMAN, TEXTS, known, learn


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        ("password", "en", "password"),
        ("Die Rechnung für das Paket ist nicht da", "de", "Rechnung Paket"),
        ("Je n'ai pas l'argent pour le retour d'un colis", "fr", "argent retour colis"),
        ("No puedo entrar en mi cuenta con la contraseña", "es", "entrar cuenta contraseña"),
        ("Это деньги для России и для работы", "ru", "деньги России работы"),
        ("我的包裹还没有到", "zh", "包裹"),
        ("我的包裹還沒有到", "zh", "包裹"),
        ("荷物がまだ届いていません。返金してください。", "ja", "荷物 届 返金"),
        ("यह किताब पुस्तकालय में है", "hi", "किताब पुस्तकालय"),
        ("น้ำและข้าวของโรงเรียน", "th", "น้ำ ข้าว โรงเรียน"),
    ],
)
def test_one_text_is_enough_to_detect(text, language, words):
    (tokens,), settings = preview_tokens([text], Preprocessing())
    assert (settings.language, tokens) == (language, words.split())


def test_stems_follow_the_language():
    pipeline = learn(GERMAN).pipeline
    assert known(pipeline, "die RECHNUNGEN des Pakets") == ["Rechnung", "Paket"]


def test_turkish_case():
    pipeline = learn(["ılık ilik istanbul"], language="tr", stem=False).pipeline
    assert known(pipeline, "ILIK İLİK İstanbul'da") == ["ılık", "ilik", "istanbul"]
    assert pipeline.count(["ILIK"]).bags.words.tolist() == pipeline.word_ids("ılık")


def test_a_mixed_corpus_loses_the_function_words_of_each_language():
    learned = learn([*TEXTS, *GERMAN, *(f"The war is in its year {n}." for n in range(3))])
    assert learned.pipeline.settings.language == "en"
    assert known(learned.pipeline, "und das ist nicht the Paket war") == ["Paket", "war"]
    assert "English 93%, German 7%" in learned.warnings[0]


@pytest.mark.parametrize(
    ("given", "code"), [("German", "de"), ("pt_BR", "pt"), ("nb", "no"), ("auto", None)]
)
def test_ways_to_name_a_language(given, code):
    assert Preprocessing(language=given).language == code


@pytest.mark.parametrize("code", NAMES)
def test_every_language_can_be_set(code):
    pipeline = learn(["Zebra quartz"], language=code).pipeline
    assert (pipeline.settings.language, pipeline.words) == (code, ["Zebra", "quartz"])


def test_a_language_without_a_stop_list_is_reported():
    learned = learn(["ეს წიგნი ბიბლიოთეკაში არის და ძალიან საინტერესოა"])
    assert learned.pipeline.settings.language == "und"
    assert "no stop list" in learned.warnings[0]


@pytest.mark.parametrize(
    ("name", "language", "words", "function_words"),
    [
        ("german-news", "de", "Regierung Flüchtlinge", "der und nicht"),
        ("russian-news", "ru", "России президент", "который также"),
        ("chinese-headlines", "zh", "基金 高考 考研", "的 没有"),
    ],
)
def test_real_corpora(corpus_rows, name, language, words, function_words):
    learned = learn([row["text"] for row in corpus_rows(name)[::2]])
    assert (learned.pipeline.settings.language, learned.warnings) == (language, [])
    assert set(words.split()) <= set(learned.pipeline.words)
    assert known(learned.pipeline, function_words) == []
