import io
import subprocess
import zipfile
from pathlib import Path

from sqlalchemy import select, text, update

from app.core.storage.blobs import BlobChunk
from app.core.storage.disk import copy_sqlite
from app.models.erasing.tracking import ErasedRow
from app.server.worker.sweep import sweep
from tests.corpora.support import let_leases_lapse
from tests.support.api import ok
from tests.support.postgres import postgres_program
from tests.support.tickets import TICKETS

_SIGNED = (
    "Zebulon Quixby took the {} ferry, not wombat {} harbour timetable.\n\n"
    "Sent by Xanthe Vorlag of Plimsoll Yard"
)
PRIVATE = [
    {"id": f"private-{4 * i + j}", "text": _SIGNED.format(a, b), "metadata": {"theme": "ferry"}}
    for i, a in enumerate(("red", "slow", "night", "last", "old"))
    for j, b in enumerate(("north", "wet", "far", "busy"))
]
PRIVATE_IDS = [row["id"] for row in PRIVATE]
ROWS = [*TICKETS, *PRIVATE]
NAMES = ["zebulon", "quixby", "wombat", "xanthe", "plimsoll"]
_OF_A_MODEL = (
    *("", "/topics?top_n=0", "/background?top_n=0", "/history", "/metrics", "/map", "/export"),
    *("/topic-terms", "/documents", "/assignments", "/bundle", "/report", "/report?format=xlsx"),
)


def stored_bytes(api, folder):
    """A new backup, and on SQLite the live files too."""
    url = api.context.db.url
    if url.get_backend_name() == "postgresql":
        address = url.set(drivername="postgresql").render_as_string(hide_password=False)
        with api.context.db.reader.connect() as connection:
            own = text("SELECT s::text FROM pg_stats s WHERE schemaname = 'public'")
            samples = " ".join(connection.scalars(own)).encode()
        return subprocess.check_output([postgres_program("pg_dump"), address]) + samples
    copy_sqlite(url, backup := folder / "backup.db")
    live = list(Path(url.database).parent.glob("slda.db*"))
    # Closing one of them in this process would drop SQLite's locks on it.
    data = subprocess.check_output(["cat", backup, *live])
    backup.unlink()
    return data


def traces(api, folder, *secrets):
    """Those that are stored. A dump has blobs in hex, and an index has only a word's end."""
    data = stored_bytes(api, folder)
    ends = {secret: secret[3:].encode() for secret in secrets}
    return [secret for secret, end in ends.items() if end in data or end.hex().encode() in data]


def erase(api, corpus_id, *ids):
    return api.post(f"/v1/corpora/{corpus_id}/erasures", json={"document_ids": ids})


def unpacked(data):
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return b" ".join(unpacked(archive.read(name)) for name in archive.namelist())


def among(data, names):
    return [name for name in names if name.encode() in data.lower()]


def stored(api, folder, names=NAMES):
    """Those that are anywhere in the database, even inside a model's file."""
    with api.context.db.read() as session:
        blobs = b" ".join(map(unpacked, session.scalars(select(BlobChunk.data))))
    return among(stored_bytes(api, folder) + blobs, names)


def served(api, model_id, names=NAMES):
    """Those that are in any reply about the model, or in any of its downloads."""
    data = b""
    for route in _OF_A_MODEL:
        while (response := api.get(f"/v1/models/{model_id}{route}")).status_code == 202:
            api.run_jobs()
        assert response.is_success or response.json()["code"] == "corpus_deleted", response.text
        data += unpacked(response.content)
    return among(data, names)


def erase_private(api, corpus_id):
    assert ok(erase(api, corpus_id, *PRIVATE_IDS), 200)["is_finished"]


def let_a_worker_finish(api):
    """What a worker does by itself some seconds later."""
    let_leases_lapse(api)
    with api.context.db.write() as session:
        session.execute(update(ErasedRow).values(asked_at=0))
    sweep(api.context.db)
    api.run_jobs()
