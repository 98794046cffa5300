import pytest

from tests.readers.support import read, refusal

ZOOM = """WEBVTT

1
00:00:01.000 --> 00:00:04.000
Ann Lee: The parcel
is late & torn.

2
00:00:05.000 --> 00:00:09.000
Bo: Note: it is lost.
"""
TEAMS = """WEBVTT - a meeting

NOTE made by a machine

3f2a/17-0
00:00:01.000 --> 00:00:04.000 align:start
<v Ann Lee>The <i>parcel</i>
is late &amp; torn.</v>

3f2a/18-0
00:00:05.000 --> 00:00:09.000
<v.loud Bo>Note: it is <00:00:06.000>lost.</v>"""
SUBRIP = ZOOM.removeprefix("WEBVTT\n\n").replace(".000", ",000").replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.vtt", ZOOM), ("a.vtt", TEAMS), ("a.srt", SUBRIP), ("a.txt", SUBRIP), ("a", TEAMS)],
)
def test_each_cue_is_a_document_with_its_speaker_and_times(name, data):
    result = read(name, data)
    assert result.each("text") == ["The parcel is late & torn.", "Note: it is lost."]
    assert result.each("metadata") == [
        {"file": name, "start": "00:00:01.000", "end": "00:00:04.000", "speaker": "Ann Lee"},
        {"file": name, "start": "00:00:05.000", "end": "00:00:09.000", "speaker": "Bo"},
    ]


def test_a_rare_colon_names_no_speaker():
    texts = ["It is late", "One thing: call me", "It is lost", "It is torn"]
    data = "".join(f"{n}\n00:0{n},000 --> 00:09,000\n{text}\n\n" for n, text in enumerate(texts))
    assert read("a.srt", data).each("text") == texts


@pytest.mark.parametrize(
    "turn",
    [
        "[{who}] {when}\n{said}\n\n",
        "{when} From {who} to Everyone:\n\t{said}\n",
        "{when}\t From  {who} : {said}\n",
        "{who}   {when}\n{said}\n\n",
    ],
)
def test_a_plain_transcript_has_a_document_for_each_turn(turn):
    turns = [("Ann Lee", "10:01:00", "It came late"), ("Bo", "10:01:07", "Note: at 10:30")]
    result = read("a.txt", "".join(turn.format(who=a, when=b, said=c) for a, b, c in turns))
    found = [(d.metadata["speaker"], d.metadata["start"], d.text) for d in result.documents]
    assert found == turns


def captions(name, *cues):
    blocks = [
        f"{n}\n00:00:{n:02}.000 --> 00:00:{n + 1:02}.000\n{cue}\n" for n, cue in enumerate(cues)
    ]
    return read(name, "\n".join(["WEBVTT\n"] * name.endswith("vtt") + blocks))


@pytest.mark.parametrize("name", ["a.vtt", "a.srt"])
@pytest.mark.parametrize(
    "cues",
    [
        [" \nit<00:00:00.400><c> is</c>", "it is\n ", "it is\nno no", "no no\n ", "no no\nno no"],
        ["it is", "it is\nno no", "it is\nno no\nno no"],
        ["it", "it is", "it is\nno", "it is\nno no", "no no\nno no"],
    ],
)
def test_rolling_captions_give_each_line_once(name, cues):
    assert captions(name, *cues).each("text") == ["it is", "no no", "no no"]


def test_a_line_that_is_said_twice_stays():
    said = ["Is it late?", "Yes.", "Yes.", "Yes. It is.", "Call me", "I will"]
    assert captions("a.vtt", *said).each("text") == said


def test_each_voice_in_a_cue_is_a_document():
    result = captions(
        "a.vtt",
        "- <v.loud\tAnn Lee>Is it late?</v>\n- <v Bo &amp; Co>It is.",
        "<ruby>荷物<rt>にもつ</rt></ruby> <x>1 &lt; 2</x>",
    )
    assert [(each.metadata["speaker"], each.text) for each in result.documents] == [
        ("Ann Lee", "Is it late?"),
        ("Bo & Co", "It is."),
        ("", "荷物 1 < 2"),
    ]
    named = captions("a.srt", "- Ann: Is it late?\n- Bo: It is.\n\nVery.")
    assert [(each.metadata["speaker"], each.text) for each in named.documents] == [
        ("Ann", "Is it late?"),
        ("Bo", "It is. Very."),
    ]


def test_a_cues_times_may_have_tabs_and_are_refused_if_broken():
    data = "WEBVTT\n\nSTYLE\n::cue {}\n\n00:01.000\t-->\t100:00:02.000\tline:0\nIt is late\n"
    assert read("a.vtt", data).each("text") == ["It is late"]
    assert "line 6" in refusal("a.vtt", data.replace("100:00:02.000", "soon")).detail
