"""Where an endpoint is, and which key from the environment is meant for it."""

import ipaddress
import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from steprail.domain.errors import SteprailError

OWN_KEY, OWN_KEY_URL = "STEPRAIL_API_KEY", "STEPRAIL_API_URL"


class Provider(NamedTuple):
    name: str
    key: str
    """The environment variable."""
    path: str = "/v1"


_PROVIDERS = {
    "https://api.openai.com": Provider("openai", "OPENAI_API_KEY"),
    "https://api.anthropic.com": Provider("anthropic", "ANTHROPIC_API_KEY"),
    "https://generativelanguage.googleapis.com": Provider(
        "gemini", "GEMINI_API_KEY", "/v1beta/openai"
    ),
}


class Address(NamedTuple):
    host: str
    origin: str
    path: str

    @property
    def url(self) -> str:
        return self.origin + self.path

    @property
    def on_this_machine(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def provider(self) -> str:
        return _PROVIDERS[self.origin].name if self.origin in _PROVIDERS else ""

    @property
    def key_variable(self) -> str:
        """The one variable whose key may be sent here, if any."""
        if self.origin in _PROVIDERS:
            return _PROVIDERS[self.origin].key
        if not (meant_for := os.environ.get(OWN_KEY_URL)):
            return OWN_KEY if self.on_this_machine else ""
        try:
            return OWN_KEY if parse(meant_for).origin == self.origin else ""
        except SteprailError as error:
            raise SteprailError(f"{OWN_KEY_URL}: {error}") from None

    @property
    def key_advice(self) -> str:
        if self.key_variable:
            return f"Its key is read from the environment variable {self.key_variable}."
        return f"To send it a key, set {OWN_KEY} and {OWN_KEY_URL}={self.origin}."

    def key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip() if self.key_variable else ""
        if not re.fullmatch(r"[!-~]*", key):
            raise SteprailError(f"{self.key_variable} holds a character that no key can have.")
        return key


class Remote(NamedTuple):
    """A model at an endpoint. Without a name, the only one that the server has."""

    url: str
    model: str = ""

    @property
    def name(self) -> str:
        return self.model or self.url


def parse(url: str) -> Address:
    """No error repeats the URL, in case a key was pasted into it."""
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https") or re.search(r"[^!-~]", url.strip()):
        raise SteprailError("An endpoint is a URL such as http://localhost:8080/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise SteprailError(
            "An endpoint's URL may not hold a name, a password or a query. "
            "Keys are read from the environment."
        )
    origin = f"{parts.scheme}://{f'[{host}]' if ':' in host else host}"
    if port not in (None, 443 if parts.scheme == "https" else 80):
        origin += f":{port}"
    usual = _PROVIDERS[origin].path if origin in _PROVIDERS else "/v1"
    return Address(host, origin, parts.path.rstrip("/").removesuffix("/chat/completions") or usual)
