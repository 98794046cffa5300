import pytest

from app.text.contacts import covered, labelled, masked, masked_apart

ADDRESSES = """a.b+c@example.org; o'neil@mail.example.co.uk; jürgen@bücher.example; ann＠example.jp
ann (at) example (dot) org; ann[at]example.org; ann dot lee at example dot org; ann @ example.com
ann77 at gmail.com; ann@gmail; 07700900123@example.org"""
NUMBERS = """07700 900123; +44 (0)20 7946 0958; (202) 555-0143; 202.555.0143
1-800-555-0199; 555-0143
1.800.555.0199; 2025550143; +1 202 555 0143; 030/23125 123; 0171 - 39 200 12; 06 39 98 12 34
06.39.98.12.34; 01.02.03.04.05; 612 345 678; 8 (912) 345-12-11; 02/123 45 67; 32 12 34 56; 6123 4567
138-0013-8000; ０９０－１２３４－５６７８; ٠٥٠١٢٣٤٥٦٧; (11) 91234-5678; +683 4002; 98765 43210
020\u00a07946\u00a00958; 4111 1111 1111 1111; 4111-1111-1111-1112; 3782 822463 10005; 31926819
4111111111111111; 2019 2020 1111 1111; DE89 3704 0044 0532 0130 00; GB82WEST12345698765432
gb82 west 1234 5698 7654 32; FR14 2004 1010 0505 0001 3M02 606; 40-47-84 70872490; 123-45-6789"""
OTHERS = """$1,299.99; 1.299,00 €; 1 250 000 kr; £1200-1500; 12500000 dollars
1.250.000; 1,250,000,000
2024-03-15; 15.03.2024; 3/15/24; 15/03/2024 10:30; 2024-03-15T10:30:00; 01.03.2024-15.03.2024
20240315; 2018-2019
Feb 22 2015 10 times; 0900-1700; 10:30-11:45; 2/22 - 2/24; 5/5 10/10; 3.14159265
UA1234; flight 1234; flights 1234/5678; AA 2345 2/22/15; BA2490 1530; version 10.0.19045.3803
120.0.6099.109; v2.14.1; iOS 17.2.1; firmware 641574820; 737-800; +250 000; 19.99 - 24.99; 1080p
@united; .@united thanks; at amazon.com; 2 @ 4.99; 2024-W11; 1000-2000; $19.99 2024-03-15
Nov 18 - 25 2004; 07 / 03 / 2006; 4-6 7-6 (8-6) 6-4; 99.99999999%"""


def cases(text):
    return text.replace("\n", "; ").split("; ")


def test_contact_details_are_masked_whole():
    for label, details in (("[e-mail]", ADDRESSES), ("[number]", NUMBERS)):
        for frame in ("Try {} and ask.", "({})", "请联系{}谢谢", "Paid $20 on 3/15/2024, {}."):
            found = {each: masked(frame.format(each)) for each in cases(details)}
            assert found == dict.fromkeys(found, frame.format(label))


def test_prices_dates_flights_and_versions_stay():
    texts = [f"It was {each} again." for each in cases(OTHERS)]
    assert list(map(masked, texts)) == texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("account no. 482913, order 482913", "account no. [number], order 482913"),
        ("sort code 20-11-15", "sort code [number]"),
        ("on 2024-03-15 07700 900123", "on 2024-03-15 [number]"),
        ("$200 202-555-0143", "$200 [number]"),
        ("flight 1234 202 555 0143", "flight 1234 [number]"),
    ],
)
def test_the_words_beside_a_number_tell_what_it_is(text, expected):
    assert masked(text) == expected


def test_no_cut_of_a_covered_text_shows_a_part():
    text = covered("Ring 07700 900123, or ann@example.org")
    parts = [labelled(part) for cut in range(len(text)) for part in (text[:cut], text[cut:])]
    assert not set("".join(parts)) & set("0123456789@x")


def test_names_stay_apart():
    names = masked_apart(["ann@example.org", "North", "bob@example.org"])
    assert list(names.values()) == ["[e-mail] 1", "North", "[e-mail] 2"]
