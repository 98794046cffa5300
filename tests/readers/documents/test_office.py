import pptx
import pytest

from tests.readers.support import as_pdf, as_zip, read, saved, unzipped

USUAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*runs):
    return f"<w:p>{''.join(runs)}</w:p>"


def word_text(body, notes="", space=USUAL):
    parts = {"word/document.xml": body, "word/footnotes.xml": notes}
    parts = {name: f'<w:a xmlns:w="{space}">{xml}</w:a>' for name, xml in parts.items()}
    return read("a.docm", as_zip({"[Content_Types].xml": ""} | parts)).documents[0].text


BOX = f"<w:txbxContent>{paragraph(run('Aside'))}</w:txbxContent>"
END_REMOVED = "<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>"


@pytest.mark.parametrize("space", [USUAL, STRICT])
@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (
            paragraph(
                f"<w:moveFrom>{run('two ')}</w:moveFrom><w:ins>{run('one ')}</w:ins>",
                f"<w:del><w:r><w:br/></w:r></w:del><w:moveTo>{run('two')}</w:moveTo>",
            ),
            "one two",
        ),
        (paragraph(END_REMOVED, run("par")) + paragraph(run("cel")), "parcel"),
        (
            paragraph(run("one "), BOX, f"<w:Fallback>{BOX}</w:Fallback>", run("two")),
            "Aside\none two",
        ),
        (paragraph(run("secret", "<w:vanish/>"), run("plain", '<w:vanish w:val="0"/>')), "plain"),
    ],
)
def test_a_word_file_reads_as_word_shows_it(body, shown, space):
    assert word_text(body, space=space) == shown


def test_footnotes_follow_the_text_unless_their_mark_was_removed():
    marks = '<w:footnoteReference w:id="1"/><w:del><w:footnoteReference w:id="2"/></w:del>'
    notes = "".join(
        f'<w:footnote w:id="{number}">{paragraph(run(text))}</w:footnote>'
        for number, text in enumerate(["rule", "kept", "removed"])
    )
    assert word_text(paragraph(run("Body"), marks), notes) == "Body\nkept"


def test_slides_give_their_shapes_tables_and_notes():
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    first.shapes.title.text = "Late\vparcels"
    first.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "In a group"
    first.notes_slide.notes_text_frame.text = "Say sorry"
    second.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "In a table"
    expected = "Late\nparcels\nIn a group\nSay sorry\n\nIn a table"
    assert read("a.pptx", saved(deck)).each("text") == [expected]


def test_words_cut_at_a_pdfs_line_ends_are_joined():
    data = as_pdf("The ship-\nment, an e-mail, an e-\nmail, Anglo-\nSaxon -\nyes")
    assert read("a.pdf", data).each("text") == [
        "The shipment, an e-mail, an e-mail, Anglo-Saxon -\nyes"
    ]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.ppsx", "openxmlformats-officedocument.presentationml.slideshow"),
        ("a.potx", "openxmlformats-officedocument.presentationml.template"),
        ("a.pptm", "ms-powerpoint.presentation.macroEnabled"),
        ("a.ppsm", "ms-powerpoint.slideshow.macroEnabled"),
        ("a.potm", "ms-powerpoint.template.macroEnabled"),
    ],
)
def test_slide_shows_and_templates_read_as_decks(name, kind):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "Late parcels"
    parts = unzipped(saved(deck))
    usual = b"openxmlformats-officedocument.presentationml.presentation.main"
    types = parts["[Content_Types].xml"].replace(usual, f"{kind}.main".encode())
    assert types != parts["[Content_Types].xml"]
    assert read(name, as_zip(parts | {"[Content_Types].xml": types})).each("text") == [
        "Late parcels"
    ]
