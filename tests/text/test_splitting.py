import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.text.split.splitting import ascii_words, icu_words
from app.text.versions import words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("किताब पुस्तकालय", "किताब पुस्तकालय"),
        ("ฉันชอบกินข้าว", "ฉัน ชอบ กิน ข้าว"),
        ("荷物が東京に", "荷物 が 東京 に"),
        ("Donaudampfschifffahrtsfahrt!", "Donaudampfschifffahrtsfahrt"),
        ("don't re-send,ok", "don't re send ok"),
        ("It ended.Then note:this U.S. one", "It ended Then note this U.S one"),
        ("see https://a.example/x?y=1&z=w, or www.example.de now", "see or now"),
        ("(bit.ly/abc) example.com/help example.org.", ""),
        ("请看https://example.com/a然后付款", "请看 然后 付款"),
        ("mail jo.o+x@mail.example.co.uk or <jörg@example.de> @support_1", "mail or"),
        ('<p class="a b">one<br/>two</p><!-- no -->', "one two"),
        ("<style>p { color: red }</style>text<script>if (a<b) go()</script>", "text"),
        ('&lt;A HREF="http://x.example/?a=1&amp;b=2"&gt;link&lt;/A&gt;', "link"),
        ("if a <b and c> d", "if a b and c d"),
        ("fish&nbsp;&amp;&#160;chips #39;s quot;hot", "fish chips s hot"),
        ("caf&eacute; don&#39;t &#39;quoted&#39;", "caf&eacute; don&#39;t quoted"),
        ("404 3.14 1,000 $900m 21st 1990s 12:30 ١٢٣", ""),
        ("mp3 5G 2FA #ebola", "mp3 5G 2FA ebola"),
        ("a" * 81, ""),
        ("begin " + "M(G9V=B8F+" * 6, "begin"),
        ("nul\0byte lone\ud800half", "nul byte lone half"),
    ],
)
def test_words(text, words):
    assert words_of(text) == words.split()


@pytest.mark.parametrize("text", ["我的包裹还没有到", "包裹送错地址了"])
def test_chinese_is_segmented(text):
    assert "包裹" in words_of(text)


@settings(max_examples=500)
@given(st.text("aB1_.:',;-", max_size=12) | st.text(string.printable + "\0\x7f", max_size=30))
def test_the_ascii_rules_are_icus(text):
    assert list(ascii_words(text)) == list(icu_words(text))


def test_a_run_longer_than_one_call_to_icu_loses_no_word():
    assert words_of("résumé," * 3_000) == ["résumé"] * 3_000
