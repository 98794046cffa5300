import hashlib
from unicodedata import ucd_3_2_0

import pytest

from app.corpora.search.query import matches, parse_query
from app.corpora.search.terms import terms_of
from tests.corpora.search.support import found

# A language, what is typed, the texts that it finds, and some that it must not find.
CASES = [
    ("id", "pembayaran", "pembayaran|Pembayarannya|dibayar|bayar", "pembelian|pemberian"),
    ("nl", "geleverd", "geleverd|geleverde", "gelezen|geleden"),
    ("de", "Karten,", "Die Karte fehlt|Kartenzahlung|EC-Karte", "Kartoffel|Karton"),
    ("de", "bezahlen", "bezahlt|Bezahlung", "Bezirk"),
    ("de", "die", "Die Karte fehlt", "Diebe"),
    ("de", "karte fehlen", "Die Karte fehlt", "Kartoffel fehlt"),
    ("ru", "картой", "мои карты|картой", "картина"),
    ("ru", "Иванову", "Иванов|Ивановым", "Ивашов"),
    ("es", "pagos", "pago|pagar", "pagoda|página"),
    ("pt", "reclamações", "reclamação|reclamacao|reclamacoes", "recluso"),
    ("tr", "kartı", "kart|kartım", "kartal"),
    ("ar", "الحساب", "حساب|بالحساب", "الحسن"),
    ("ko", "결제", "결제가 안돼요", "결과"),
    ("en", "홍길동", "홍길동님이", "홍길순"),
    ("und", "refund", "refunded", "refuse"),
    ("en", "500", "₹500|500₽|Rs500|500²|\u0665\u0660\u0660", "₹5000|1500"),
    ("en", "₹500", "₹ 500|₹500", "₹50"),
    ("en", '"iPhone 15"', "iPhone™ 15|iPhone® 15|iPhone15", "iPhone™ 150"),
    ("en", "iPhone™", "iPhone|iPhone™", "iPad™"),
    ("en", "smith", "Smith¹|Smith℠|smith85@example.org|Smith⁉|Smith⭐|Smith⏰", "Smithson"),
    ("en", "priya", "@\u2068Priya\u2069|hi\u2066Priya\u2069ok|Pri\u200eya|Pri\u2060ya", "Priyanka"),
    ("en", "O'Brien", "O\u02bcBrien|O\u2019Brien", "Brien O"),
    ("en", "kowal*", "\U0001d40aowalski|KOWALČÍK", "Kowel"),
    ("en", "バス", "バス停|ﾊﾞｽ", "バズ|パス"),
]
TEXTS = sorted({text for *_, hits, others in CASES for text in f"{hits}|{others}".split("|")})


def test_the_index_finds_a_words_forms_and_no_other_words(api):
    corpus_id = api.upload(TEXTS)
    for language, words, hits, others in CASES:
        texts = {TEXTS[serial] for serial in found(api.context.db, corpus_id, words, language)}
        assert texts >= set(hits.split("|")), words
        assert texts.isdisjoint(others.split("|")), words
        query = parse_query(words, language)
        assert texts == {text for text in TEXTS if matches(query, text)}, words


@pytest.mark.parametrize("language", ["en", "de", "ar", "und"])
def test_every_character_finds_itself(language):
    for code in range(0x80, 0x1FB00, 37):
        text = f"x{chr(code)}"
        assert matches(parse_query(text, language), f"so {text}."), hex(code)


def test_the_terms_of_a_text_never_change():
    """Or searches would miss rows that are already indexed. A change needs a migration."""
    codes = (*range(0x3500), *range(0x3500, 0x21000, 7))
    in_every_python = [chr(code) for code in codes if ucd_3_2_0.category(chr(code)) != "Cn"]
    terms = terms_of(" ".join(f"a{each}b" for each in in_every_python) + " C++ c# #x").split()
    assert hashlib.sha256(" ".join(terms).encode()).hexdigest()[:16] == "c96fde0d99c2d7c1"
