"""The image's health check, which exits with 0 if the service in this container is ready.

It imports only the standard library, since it runs every few seconds.
"""

import os
import sys
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

if __name__ == "__main__":
    connection = HTTPConnection("127.0.0.1", int(os.environ.get("SLDA_PORT") or 8000), timeout=8)
    with suppress(OSError, HTTPException), closing(connection):
        connection.request("GET", "/readyz")
        sys.exit(connection.getresponse().status != 200)
    sys.exit(1)
