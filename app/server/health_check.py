"""The image's health check, which exits with 0 if the service in this container is ready.

It imports only the standard library, since it runs every few seconds.
"""

import os
import sys
from http.client import HTTPConnection, HTTPException


def is_ready() -> bool:
    connection = HTTPConnection("127.0.0.1", int(os.environ.get("SLDA_PORT") or 8000), timeout=8)
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


if __name__ == "__main__":
    sys.exit(0 if is_ready() else 1)
