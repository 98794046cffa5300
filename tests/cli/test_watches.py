"""`slda watch`, `watches`, `alerts`, `alert` and `unwatch`, as real processes."""

import json

from tests.support.processes import environment, run
from tests.support.streams import N_DAYS, Stream, day


def test_a_watch_is_made_read_and_deleted(sqlite_api):
    def slda(*arguments):
        done = run(arguments, environment(url=sqlite_api.url))
        assert done.returncode == 0, done.stderr
        return done.stdout

    stream = Stream(sqlite_api)
    stream.watch_id = slda("watch", stream.model_id, "--column", "shop").strip()
    [alert] = stream.append(day(N_DAYS, login=60))
    assert stream.watch_id in slda("watches")
    printed = slda("alerts", stream.model_id, "--wait")
    assert f"Rise: {alert['name']}" in printed and "60 rows, against 12 expected" in printed
    shown = json.loads(slda("alert", alert["id"], "--json", "--limit", "100"))
    assert (shown["quotes"], len(shown["documents"])) == (alert["quotes"], 60)
    slda("unwatch", stream.watch_id)
    assert sqlite_api.get(f"/v1/watches/{stream.watch_id}").status_code == 404
