"""PgBouncer in transaction mode, in front of the tests' Postgres."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import make_url

from tests.support.processes import free_port, wait_until


@contextmanager
def pgbouncer(database_url):
    """Yields its URL, and the folder of its socket."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if program is None:
        pytest.skip("pgbouncer is not installed")
    server, port = make_url(database_url), free_port()
    url = f"postgresql://{server.username}@127.0.0.1:{port}/slda"
    password = f"password={server.password}" if server.password else ""
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\nslda = host={server.host} port={server.port or 5432} "
            f"dbname={server.database} user={server.username} {password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            f"unix_socket_dir = {folder}\nauth_type = any\npool_mode = transaction\n"
            # Each transaction gets another connection, so that nothing works by luck.
            "default_pool_size = 8\nserver_round_robin = 1\n"
        )
        with subprocess.Popen([program, "--quiet", settings], user=user) as process:

            def answers():
                assert process.poll() is None
                with suppress(psycopg.OperationalError), psycopg.connect(url):
                    return True

            try:
                wait_until(answers)
                yield url, folder
            finally:
                process.kill()
