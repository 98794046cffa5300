import subprocess
from pathlib import Path

from app.core.storage.backup import copy_sqlite
from tests.support.postgres import postgres_program


def stored_bytes(api, folder):
    """A new backup, and on SQLite the live files too."""
    url = api.context.db.url
    if url.get_backend_name() == "postgresql":
        address = url.set(drivername="postgresql").render_as_string(hide_password=False)
        return subprocess.check_output([postgres_program("pg_dump"), address])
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
