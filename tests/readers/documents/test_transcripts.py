import pytest

from tests.readers.support import read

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
