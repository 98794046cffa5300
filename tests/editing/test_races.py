"""Several people work on one model at once, through two replicas."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from slda_client import ApiError, Client
from tests.support.edits import assign, tags
from tests.support.tickets import TICKETS

N_PEOPLE, N_ROUNDS = 4, 3
# So many edits in one request are made by a job.
SLOW = [{"op": "add_word", "word": "tax", "topic": 0}] * 21


def insist(client, send, model_id, refusals):
    """Follows each 409's way forward. Everyone else's edits are finite, and so are the tries."""
    for _ in range(10 * N_PEOPLE * N_ROUNDS):
        try:
            made = send(model_id)
        except ApiError as error:
            assert error.code in ("conflict", "not_found"), error
            refusals.append(error.problem)
            if error.problem.job_id:
                client.jobs.wait(error.problem.job_id)
            model_id = error.problem.current_model_id
        else:
            client.jobs.wait(made.job_id)
            return made
    pytest.fail("never got a turn")


@pytest.mark.slow
def test_whatever_is_acknowledged_is_in_the_current_version(start_server):
    replicas = [start_server(kept_versions=3) for _ in range(2)]
    with Client(replicas[0].url) as client:
        corpus = client.corpora.create(TICKETS)
        first = client.wait(client.models.create(corpus.id, N_PEOPLE, embedding=None)).id
    made, refusals = {}, []

    def work(person):
        with Client(replicas[person % 2].url) as client:
            seen = first
            for turn in range(N_ROUNDS):
                row = f"login-{person * N_ROUNDS + turn}"
                edits = [assign(person, row), *(SLOW if person == turn else ())]
                send = partial(client.models.edit, edits=edits)
                seen = insist(client, send, seen, refusals).id
                made[seen] = row, person
                client.models.change_topic(first, person, name=f"By {person}, {turn}")
                client.models.change_topic(first, (person + 1) % N_PEOPLE, theme=f"Turn {turn}")
            if person == 0:
                insist(client, lambda _: client.models.undo(seen), seen, refusals)
                del made[seen]

    with ThreadPoolExecutor(N_PEOPLE) as pool:
        list(pool.map(work, range(N_PEOPLE)))

    assert any(each.job_id for each in refusals) and any(not each.job_id for each in refusals)
    for replica in replicas:
        with Client(replica.url) as client:
            current = client.models.get(first).current_model_id
            history = client.models.history(current).items
            topics = client.models.topics(current).items
        assert {step.model_id for step in history if step.op != "undo"} == made.keys()
        assert tags(replica.client, current).items() >= {*made.values()}
        names = [(f"By {person}, 2", "Turn 2") for person in range(N_PEOPLE)]
        assert [(topic.name, topic.theme) for topic in topics] == names
