"""Where the server listens, and under which names it answers."""

import re
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from rayal.errors import InputError, brief

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w./~%-]*)?", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    """The host and port to listen on, and the URL that annotators use if that is another, as behind a proxy."""

    host: str
    port: int
    url: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.port <= 65535:
            raise InputError("--port must be from 1 to 65535, or 0 for any free port.")
        if self.url is not None and not _URL.fullmatch(self.url):
            raise InputError(f"--url cannot be {self.url!r}. Write it in ASCII, like https://labels.example.org/.")
        if self.host in ("", "0.0.0.0", "::") and not self.url:
            raise InputError("To listen on every interface, also give --url, the address that annotators will open.")

    @property
    def base(self) -> str:
        """What comes before the secret in a link."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return (self.url or f"http://{host}:{self.port}").rstrip("/") + "/"

    @property
    def is_exposed(self) -> bool:
        """Whether links would cross a network unencrypted."""
        base = urlsplit(self.base)
        return base.scheme == "http" and base.hostname not in _LOOPBACK

    def admits(self, host: str, origin: str | None) -> bool:
        """Whether a request with these Host and Origin headers was meant for this server, and came from its page."""
        base = urlsplit(self.base.lower())
        default_port = ":443" if base.scheme == "https" else ":80"
        public_origin = f"{base.scheme}://{base.netloc}".removesuffix(default_port)
        try:
            hostname = urlsplit(f"//{host}").hostname
        except ValueError:
            return False
        is_for_us = hostname in (*_LOOPBACK, self.host.lower(), base.hostname)
        return is_for_us and origin in (None, public_origin, f"http://{host}")

    def listen(self) -> socket.socket:
        try:
            family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
            listener = socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            cause = f"Cannot listen on {self.host}, port {self.port} ({brief(error)})"
            raise InputError(f"{cause}. Stop what is using it, or give another --port or --host.") from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply's body waits 40 ms
        return listener
