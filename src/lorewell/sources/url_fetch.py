"""Fetching a URL within a time and size limit, and keeping agents off private networks."""

import http.client
import ipaddress
import socket
import threading
import urllib.request
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit

from lorewell import limits
from lorewell.errors import InvalidInput, LimitExceeded, LorewellError, Refused
from lorewell.sources.material import Raw

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class FetchFailed(LorewellError):
    """A URL didn't give its content."""

    code = "fetch_failed"


def is_public(address: str) -> bool:
    """Whether an IP address, or the IPv4 address that it carries, is on the open internet."""
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        carried = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or carried or ip
    return ip.is_global and not ip.is_multicast


def fetch(url: str, *, allow_private: bool) -> Raw:
    """Download a URL, following redirects. Raises `FetchFailed`, `Refused` or `LimitExceeded`."""
    connector = _Connector(allow_private=allow_private)
    # Socket timeouts apply to each read, so a server that drips bytes needs a clock of its own.
    clock = threading.Timer(limits.FETCH_SECONDS, connector.cut_off)
    clock.daemon = True
    clock.start()
    try:
        parts = urlsplit(url)
        _ = parts.port  # raises for one that is out of range
        if "@" in parts.netloc:
            raise InvalidInput("The URL holds a login.", "Download the file, and ingest that.")
        safe = parts._replace(
            netloc=parts.netloc.encode("idna").decode(),
            path=quote(parts.path, safe="/%:@!$&'()*+,;="),
            query=quote(parts.query, safe="/%:@!$&'()*+,;=?"),
        )
        with connector.opener().open(safe.geturl()) as reply:
            declared = int(reply.headers.get("Content-Length") or 0)
            data = b"" if declared > limits.FETCH_BYTES else reply.read(limits.FETCH_BYTES + 1)
            if max(declared, len(data)) > limits.FETCH_BYTES:
                raise LimitExceeded(f"{url} is over the limit of 100 MB.", "Ingest a part of it.")
            if connector.expired or len(data) < declared:
                raise http.client.HTTPException("the answer was cut short")
            name = unquote(parts.path.rstrip("/").rpartition("/")[2]) or f"{parts.hostname}.html"
            headers = reply.headers
            return Raw(url, name, data, headers.get_content_type(), headers.get_content_charset())
    except (OSError, http.client.HTTPException, ValueError) as error:
        why = str(getattr(error, "reason", error))
        if isinstance(error, HTTPError):
            why = f"the server answered {error.code} {error.reason}"
            error.close()
        if connector.expired:
            why = f"it took more than {limits.FETCH_SECONDS:g} seconds"
        raise FetchFailed(
            f"{url} can't be fetched: {why}.",
            "Check the address, or save the page and ingest the file.",
        ) from error
    finally:
        clock.cancel()
        connector.close()


class _Connector:
    """Checks the very address that it connects to, so neither a redirect nor DNS gets round it."""

    def __init__(self, *, allow_private: bool):
        self.expired = False
        self._allow_private = allow_private
        self._sockets: list[socket.socket] = []

    def opener(self) -> urllib.request.OpenerDirector:
        """An opener for HTTP and HTTPS alone, whose connections all go through `_connect`."""

        def connection(kind: Any, host: str, **options: Any) -> Any:
            made = kind(host, **options)
            made._create_connection = self._connect  # noqa: SLF001 (http.client's only hook)
            return made

        class Handler(urllib.request.HTTPSHandler):
            http_request = urllib.request.AbstractHTTPHandler.do_request_

            def http_open(self, req: Any) -> Any:
                return self.do_open(partial(connection, http.client.HTTPConnection), req)

            def https_open(self, req: Any) -> Any:
                return self.do_open(partial(connection, http.client.HTTPSConnection), req)

        opener = urllib.request.OpenerDirector()
        opener.addheaders = [("User-Agent", "Lorewell")]
        # Behind a proxy the true address can't be checked, so a guarded fetch uses none.
        opener.add_handler(urllib.request.ProxyHandler(None if self._allow_private else {}))
        opener.add_handler(Handler())
        opener.add_handler(urllib.request.UnknownHandler())
        opener.add_handler(urllib.request.HTTPRedirectHandler())
        opener.add_handler(urllib.request.HTTPDefaultErrorHandler())
        opener.add_handler(urllib.request.HTTPErrorProcessor())
        return opener

    def cut_off(self) -> None:
        """End every connection, since the time is up."""
        self.expired = True
        for connected in self._sockets:
            with suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        for connected in self._sockets:
            connected.close()

    def _connect(self, address: tuple[str, int], *unused: Any) -> socket.socket:
        host, port = address
        found = [
            str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        ]
        if not self._allow_private and not all(map(is_public, found)):
            raise Refused(
                f"{host} is a private or loopback address, which an agent may not fetch.",
                "The owner can allow it with `lorewell config set ingest.allow_private true`.",
                code="private_address",
            )
        failure = OSError("no address answered")
        for ip in found:
            if self.expired:
                break
            try:
                connected = socket.create_connection((ip, port), limits.FETCH_SECONDS)
            except OSError as error:
                failure = error
                continue
            self._sockets.append(connected.dup())  # TLS takes the original over
            return connected
        raise failure
