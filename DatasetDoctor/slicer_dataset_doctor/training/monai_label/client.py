"""MONAI Label's REST interface. It uses no proxy and follows no redirect: data goes to the named server alone."""

from __future__ import annotations

import http.client
import json
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from ...formats.reading import ending_of
from ...model.errors import DatasetDoctorError

_TIMEOUT_SECONDS = 120


class NoAnswerError(DatasetDoctorError):
    """The server is not there, or not yet."""


def server_url(value: Any) -> str:
    """Read the option. Raises ValueError."""
    text = str(value).strip()
    parts = urlsplit(text if "://" in text else f"http://{text}")
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.query or "@" in text:
        raise ValueError("should look like http://127.0.0.1:8000")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}"


@dataclass(frozen=True)
class Client:
    url: str
    timeout: float = _TIMEOUT_SECONDS

    def get(self, route: str, **query: Any) -> dict[str, Any]:
        return self._object(route, self.send("GET", route, query))

    def post(self, route: str, document: dict[str, Any]) -> dict[str, Any]:
        body = json.dumps(document).encode()
        headers = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        return self._object(route, self.send("POST", route, {}, [body], headers))

    def put_file(self, route: str, field: str, file: Path, **query: Any) -> None:
        boundary = uuid.uuid4().hex
        # The server takes every suffix of this name for the file's ending, so the id travels apart.
        name = f"volume{ending_of(file.name)}"
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{field}"; filename="{name}"\r\n\r\n'.encode()
        tail = f"\r\n--{boundary}--\r\n".encode()
        headers = {
            "Content-Type": f"multipart/form-data; boundary={boundary}",
            "Content-Length": str(len(head) + file.stat().st_size + len(tail)),
        }
        self._object(route, self.send("PUT", route, query, _between(head, file, tail), headers))

    def send(
        self,
        method: str,
        route: str,
        query: dict[str, Any],
        body: Iterable[bytes] | None = None,
        headers: dict[str, str] | None = None,
    ) -> bytes | None:
        """The answer, or None for "not found"."""
        parts = urlsplit(self.url)
        kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        try:
            connection = kind(parts.netloc, timeout=self.timeout)
            try:
                connection.request(method, f"{parts.path}{route}?{urlencode(query)}", body, headers or {})
                response = connection.getresponse()
                answer = response.read()
            finally:
                connection.close()
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
            raise NoAnswerError(f"{self.url}: it does not answer ({reason}).") from error
        if response.status in (200, 404):
            return answer if response.status == 200 else None
        if response.status in (401, 403):
            raise DatasetDoctorError(f"{self.url}: it asks for a login, which handoff cannot give.")
        if response.status // 100 == 3:
            raise DatasetDoctorError(
                f"{self.url}: it redirects to {response.getheader('Location')}. Name that server, if you mean it."
            )
        detail = " ".join(answer[:200].decode(errors="replace").split())
        raise DatasetDoctorError(f"{self.url}: it refused {method} {route} with status {response.status}: {detail}")

    def parsed(self, route: str, answer: bytes | None, kind: type) -> Any:
        try:
            document = json.loads(answer or b"")
        except ValueError:
            document = None
        if not isinstance(document, kind):
            raise DatasetDoctorError(f"{self.url}: its answer to {route} is not that of a MONAI Label server.")
        return document

    def _object(self, route: str, answer: bytes | None) -> dict[str, Any]:
        return dict(self.parsed(route, answer, dict))


def _between(head: bytes, file: Path, tail: bytes) -> Iterator[bytes]:
    yield head
    with file.open("rb") as stream:
        yield from iter(lambda: stream.read(1 << 20), b"")
    yield tail
