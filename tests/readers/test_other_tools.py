import pytest

from tests.readers.support import as_zip, read, read_files, refusal

WORDS = "late\nparcel\ncard\nrefund\n"
BAGS = [["late", "late", "parcel"], [], ["card"]]
BANNER = "%%MatrixMarket matrix coordinate real general\n% a comment\n"
LDAC = "2 0:2 1:1\n0\n1 2:1\n"
UCI = "3\n4\n3\n1 1 2\n1 2 1\n3 3 1\n"


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (LDAC, "ldac"),
        (UCI, "uci"),
        (BANNER + "3 4 3\n1 1 2.0\n1 2 1e0\n3 3 1\n", "matrix_market"),
        (BANNER + "3 4 3\n3 3 1\n1 2 1\n1 1 2\n", "matrix_market"),
        (BANNER.replace("real", "unsigned-integer") + UCI.replace("\n", " ", 2), "matrix_market"),
        (BANNER + "4 3 3\n1 1 2\n2 1 1\n3 3 1\n", "matrix_market"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_counts_become_tokens_and_empty_documents_keep_their_place(data, name, line_end):
    data, words = data.replace("\n", line_end), WORDS.replace("\n", line_end)
    result = read("corpus.txt", data, vocabulary=words)
    assert (result.read_as.format, result.each("tokens")) == (name, BAGS)


def test_the_vocabulary_may_come_among_the_files():
    files = {"vocab.txt": WORDS, "docword.txt": UCI}
    assert read_files(files).each("tokens") == BAGS
    assert read("a.zip", as_zip(files)).each("tokens") == BAGS
    assert len(read_files({"vocab.txt": WORDS, "essay.txt": "late"}).documents) == 2


@pytest.mark.parametrize(
    ("data", "words", "cause"),
    [
        (LDAC, None, "as the file `vocabulary`"),
        (LDAC, "late\nparcel\n", "Line 3 of 'a.dat' needs a vocabulary of 3"),
        (LDAC, "late\n\nparcel\ncard\n", "Line 2 of 'words.txt'"),
        (LDAC + "3 1:1\n", WORDS, "Line 4"),
        (UCI[:-6], WORDS, "truncated"),
        (UCI.replace("3 3 1", "3 5 1"), WORDS, "Line 6 of 'a.dat' is out of range"),
        (BANNER + "3 4 1\n1 1 0.37\n", WORDS, "tf-idf"),
        (BANNER.replace("general", "symmetric") + "4 4 1\n2 1 1\n", WORDS, "must start with"),
    ],
)
def test_counts_that_do_not_add_up_are_refused(data, words, cause):
    assert cause in refusal("a.dat", data, vocabulary=words).detail


def test_mallet_lines_are_known_without_their_extension():
    result = read("a.txt", "d1 en late parcel\nd2 en lost card\nd3 en\n")
    assert result.each("id") == ["d1", "d2", "d3"]
    assert result.each("text") == ["late parcel", "lost card", ""]
    assert result.each("metadata") == [{"label": "en"}] * 3


def test_a_numbered_list_is_not_mallet():
    assert read("a.txt", "1. The box\n2. The card\n3. The bill\n").read_as.format == "lines"


@pytest.mark.parametrize(
    ("name", "vocabulary", "expected"),
    [
        ("ap.dat", "ap.vocab.txt", ("ldac", 2246, 10_473, 435_838)),
        ("docword.kos.txt.gz", "vocab.kos.txt", ("uci", 3430, 6906, 467_714)),
        ("testcorpus.mm", "testcorpus.uci.vocab", ("matrix_market", 9, 12, 29)),
        ("testcorpus.mallet", None, ("mallet", 9, 0, 0)),
        ("stackexchange-training.tsv", None, ("mallet", 200, 0, 0)),
        ("lee_background.cor", None, ("lines", 300, 0, 0)),
    ],
)
def test_files_as_other_tools_wrote_them(corpora_dir, name, vocabulary, expected):
    folder = corpora_dir / "formats"
    words = (folder / vocabulary).read_bytes() if vocabulary else None
    result = read(name, (folder / name).read_bytes(), vocabulary=words)
    tokens = [token for each in result.each("tokens") for token in each or ()]
    assert (result.read_as.format, len(result.documents), len(set(tokens)), len(tokens)) == expected
    ids = [each for each in result.each("id") if each]
    assert len(set(ids)) == len(ids)
