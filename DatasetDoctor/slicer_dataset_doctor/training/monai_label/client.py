"""MONAI Label's REST interface. It uses no proxy and follows no redirect: data goes to the named server alone."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...formats.reading import ending_of
from ...model.errors import DatasetDoctorError

_TIMEOUT_SECONDS = 120


class NoAnswerError(DatasetDoctorError):
    """The server is not there, or not yet."""


@dataclass(frozen=True)
class Client:
    url: str
    timeout: float = _TIMEOUT_SECONDS

    def get(self, route: str, kind: type = dict, **query: Any) -> Any:
        return self._parsed(route, self.send("GET", route, query), kind)

    def post(self, route: str, document: dict[str, Any]) -> Any:
        return self._parsed(route, self.send("POST", route, {}, json=document), dict)

    def put_file(self, route: str, field: str, file: Path, notes: dict[str, Any] | None = None, **query: Any) -> None:
        # The server takes every suffix of this name for the file's ending, so the id travels apart.
        files = {field: (f"volume{ending_of(file.name)}", file.read_bytes())}
        self._parsed(route, self.send("PUT", route, query, files=files, data={"params": json.dumps(notes or {})}), dict)

    def send(self, method: str, route: str, query: dict[str, Any], **body: Any) -> bytes | None:
        """The answer, or None for "not found". `body` is requests' `json`, `data` or `files`."""
        import ssl

        import requests

        try:
            with requests.Session() as session:
                session.trust_env = False
                if self.url.startswith("https"):  # a hospital's certificates are in the system's store
                    adapter: Any = session.get_adapter(self.url)
                    adapter.init_poolmanager(1, 1, ssl_context=ssl.create_default_context())
                request = requests.Request(method, self.url + route, params=query, **body).prepare()
                if isinstance(request.body, bytes):  # or the timeout would hold for the upload as a whole
                    request.body = io.BytesIO(request.body)
                response = session.send(request, timeout=self.timeout, allow_redirects=False)
        except (OSError, ValueError) as error:
            raise NoAnswerError(f"{self.url}: it does not answer ({_reason(error)}).") from error
        status = response.status_code
        if status in (200, 404):
            return response.content if status == 200 else None
        if status in (401, 403):
            raise DatasetDoctorError(f"{self.url}: it asks for a login, which handoff cannot give.")
        if status // 100 == 3:
            target = response.headers.get("Location")
            raise DatasetDoctorError(f"{self.url}: it redirects to {target}. Name that server, if you mean it.")
        detail = " ".join(response.content[:200].decode(errors="replace").split())
        raise DatasetDoctorError(f"{self.url}: it refused {method} {route} with status {status}: {detail}")

    def _parsed(self, route: str, answer: bytes | None, kind: type) -> Any:
        try:
            document = json.loads(answer or b"")
        except ValueError:
            document = None
        if not isinstance(document, kind):
            raise DatasetDoctorError(f"{self.url}: its answer to {route} is not that of a MONAI Label server.")
        return document


def _reason(error: BaseException) -> str:
    """The system's own words, from under the libraries' wrappers."""
    while type(error).__module__.startswith(("requests", "urllib3")) and error.__context__:
        error = error.__context__
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
