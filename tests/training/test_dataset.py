from app.jobs.queue import Attempt
from app.jobs.tables import Job
from app.models.schemas import TrainingOptions
from app.training.dataset import prepare
from tests.support.api import ok
from tests.support.tickets import TICKETS


def test_a_dataset_says_which_corpus_rows_its_documents_are(sqlite_api):
    distinct = [ticket["text"] for ticket in TICKETS]
    texts = [*distinct[5:8], *distinct, *(f" {text} " for text in distinct)]
    corpus = sqlite_api.upload([{"text": text} for text in texts])
    version = ok(sqlite_api.get(f"/v1/corpora/{corpus}"))["version"]
    dataset = prepare(
        Attempt(sqlite_api.context, Job()), corpus, version, TrainingOptions(), min_to_hold_out=10
    )
    training, held_out = dataset.training_index, dataset.held_out_index
    assert dataset.n_documents == len(texts)
    assert (len(training.rows), len(held_out.rows)) == (54, 6)
    assert ((training.documents < 0) != (held_out.documents < 0)).all()

    n_words, stripped = len(dataset.pipeline.words), [text.strip() for text in texts]
    every_row = dataset.pipeline.count(texts).bags.to_matrix(n_words)
    parts = (training, dataset.counts), (held_out, dataset.held_out.bags.to_matrix(n_words))
    for index, counts in parts:
        used = index.documents >= 0
        assert (counts[index.documents[used]] != every_row[used]).nnz == 0
        firsts = [stripped.index(text) for text, take in zip(stripped, used, strict=True) if take]
        assert index.rows[index.documents[used]].tolist() == firsts
