"""MONAI Label's server, closed to web pages. As it comes, any page in the user's browser could read the scans."""

from __future__ import annotations

from typing import Any
from urllib.parse import urlsplit

import monailabel.app
from monailabel.config import settings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse

_ALLOWED = settings.MONAI_LABEL_APP_CONF.get("origins", "").split()
_HOSTS = {"127.0.0.1", "localhost", "::1", *(urlsplit(origin).hostname for origin in _ALLOWED)}
_REFUSAL = PlainTextResponse("This server answers no web page but those that handoff --allow-origin names.", 403)

monailabel.app.origins[:] = _ALLOWED  # its own setting cannot be empty, and spoils each origin with a slash


async def app(scope: dict[str, Any], receive: Any, send: Any) -> None:
    welcome = scope["type"] != "http" or _is_welcome(Headers(scope=scope))
    await (monailabel.app.app if welcome else _REFUSAL)(scope, receive, send)


def _is_welcome(headers: Any) -> bool:
    """A browser only hides the answer from another origin, and a page can point its own name at this computer."""
    own = f"http://{headers.get('host', 'localhost')}"
    return urlsplit(own).hostname in _HOSTS and headers.get("origin", own) in (own, *_ALLOWED)
