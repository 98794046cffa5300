from tests.support.api import ok
from tests.support.edits import edit
from tests.support.tickets import TICKETS

EXAMPLES = ["Can I buy bitcoin", "My bitcoin wallet is empty", "Send ethereum to my wallet"]


def test_a_retraining_warns_of_a_topic_that_an_erasure_cost_its_words(sqlite_api):
    api, corpus_id = sqlite_api, sqlite_api.upload(TICKETS)
    added = {"op": "add_topic", "name": "Coins", "examples": EXAMPLES}
    base = edit(api, api.train(corpus_id, 3), added)

    def warnings():
        model = ok(api.get(f"/v1/models/{api.train(corpus_id, None, base_model_id=base)}"))
        return [text for text in model["warnings"] if "erased" in text]

    assert not warnings()
    ok(api.delete(f"/v1/corpora/{corpus_id}/documents/billing-0"))
    (warning,) = warnings()
    assert "many of their words: 3." in warning
