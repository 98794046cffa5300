"""Database URLs as libpq reads them. SQLAlchemy takes several hosts, or a socket, in the query."""

import re
from urllib.parse import unquote

from sqlalchemy import URL, make_url

_HOSTS = re.compile(r"[\w+]+://(?:[^:/]*(?::[^@]*)?@)?([^/?]*)")
_HOST_AND_PORT = re.compile(r"(?:\[([^\]@]+)\]|([^:@\[\]]*))(?::(\d*))?")


def postgres_url(text: str) -> URL:
    """Raises `ValueError` if it splits wrongly: the driver's messages would hold the password."""
    if (found := _HOSTS.match(text)) is None:
        raise ValueError("not a URL")
    if "," in found[1] or "%" in found[1]:
        hosts, ports = zip(*map(_host_and_port, found[1].split(",")), strict=True)
        url = make_url(text[: found.start(1)] + text[found.end(1) :])
        url = url.set(query={"host": ",".join(hosts), "port": ",".join(ports), **url.query})
    else:
        url = make_url(text)
    if "@" in (url.host or ""):
        raise ValueError("an @ in the host")
    return _with_a_port_for_each_host(url).set(drivername="postgresql+psycopg")


def _host_and_port(entry: str) -> tuple[str, str]:
    if (parts := _HOST_AND_PORT.fullmatch(entry)) is None:
        raise ValueError("not a host")
    return unquote(parts[1] or parts[2]), parts[3] or ""


def _with_a_port_for_each_host(url: URL) -> URL:
    hosts, ports = url.query.get("host"), url.query.get("port")
    if not (isinstance(hosts, str) and isinstance(ports, str)):
        return url
    each = ports.split(",") if "," in ports else [ports] * len(hosts.split(","))
    if len(each) != len(hosts.split(",")) or not all(map(str.isdecimal, filter(None, each))):
        raise ValueError("the ports do not fit the hosts")
    if not any(each):
        return url.difference_update_query(["port"])
    return url.update_query_dict({"port": ",".join(each)})
