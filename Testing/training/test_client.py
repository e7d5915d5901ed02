"""The client against a small server on 127.0.0.1. test_handoff.py has the real one."""

import shutil
import socket
import ssl
import subprocess
import threading
import time
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from slicer_dataset_doctor import DatasetDoctorError
from slicer_dataset_doctor.api import handing_off
from slicer_dataset_doctor.training.monai_label import following
from slicer_dataset_doctor.training.monai_label.client import Client, NoAnswerError


class Handler(BaseHTTPRequestHandler):
    """Answers with the status that the route names."""

    def do_GET(self):
        body, size = bytearray(), int(self.headers.get("Content-Length", 0))
        while len(body) < size and (block := self.rfile.read(min(1 << 20, size - len(body)))):
            body += block
            time.sleep(self.server.pause)
        self.server.seen.append((self.path, self.headers, body))
        self.send_response(int(self.path[1:4]))
        self.send_header("Location", "/200")
        self.end_headers()
        self.wfile.write(b'{"detail":\n "why"}')

    do_PUT = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.pause, server.url = [], 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        yield taken


def url_of(port):
    return f"http://127.0.0.1:{port.getsockname()[1]}"


@pytest.mark.parametrize(
    ("route", "words"),
    [
        ("/307", "it redirects to /200. Name that server, if you mean it."),
        ("/401", "it asks for a login, which handoff cannot give."),
        ("/404", "its answer to /404 is not that of a MONAI Label server."),
        ("/500", 'it refused GET /500 with status 500: {"detail": "why"}'),
    ],
)
def test_an_answer_that_is_no_success_is_explained_and_not_followed(server, route, words):
    with pytest.raises(DatasetDoctorError) as raised:
        Client(server.url).get(route)
    assert (str(raised.value), len(server.seen)) == (f"{server.url}: {words}", 1)


def test_no_answer_is_told_in_the_systems_words(closed_port):
    with pytest.raises(NoAnswerError, match=r"does not answer \(Connection refused\)\.$"):
        Client(url_of(closed_port)).get("/200")
    closed_port.listen()
    with pytest.raises(NoAnswerError, match=r"does not answer \(timed out\)\.$"):
        Client(url_of(closed_port), timeout=0.1).get("/200")


def test_the_environment_adds_no_proxy_and_no_login(server, closed_port, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", url_of(closed_port))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert Client(server.url).get("/200") == {"detail": "why"}
    assert "Authorization" not in server.seen[0][1]


def test_an_upload_arrives_whole_under_a_plain_name(server, tmp_path):
    (tmp_path / "a.b.nii.gz").write_bytes(bytes(range(256)))
    Client(server.url).put_file("/200", "label", tmp_path / "a.b.nii.gz", image="ä 1")
    [(path, headers, body)] = server.seen
    _, part = message_from_bytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body).get_payload()
    assert (path, part["Content-Disposition"]) == (
        "/200?image=%C3%A4+1",
        'form-data; name="label"; filename="volume.nii.gz"',
    )
    assert part.get_payload(decode=True) == bytes(range(256))


def test_an_upload_that_moves_may_outlast_the_timeout(server, tmp_path):
    server.pause = 0.04
    (tmp_path / "a.nii").write_bytes(bytes(64 << 20))
    Client(server.url, timeout=1.5).put_file("/200", "file", tmp_path / "a.nii")
    assert len(server.seen[0][2]) > 64 << 20


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_the_systems_certificates_are_trusted_and_no_others(tmp_path, monkeypatch):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", "key", "-out", "cert"], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.socket = [], context.wrap_socket(server.socket, server_side=True)
        client = Client(f"https://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            with pytest.raises(NoAnswerError, match="CERTIFICATE_VERIFY_FAILED"):
                client.get("/200")
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
            assert client.get("/200") == {"detail": "why"}
        finally:
            server.shutdown()


def test_the_time_left_counts_from_the_first_step(monkeypatch):
    pace, clock = following._Pace(), iter([1000, 1060])
    monkeypatch.setattr(following.time, "monotonic", lambda: next(clock))
    assert [pace.time_left(done, 100) for done in (1, 1, 4, 4)] == ["", "", *[": about 32 minutes left"] * 2]


@pytest.mark.parametrize(
    ("device", "epochs", "warned"), [("CPU", 50, True), ("CPU", 1, False), ("RTX 4090", 50, False)]
)
def test_only_a_long_run_on_a_cpu_is_warned_of(monkeypatch, device, epochs, warned):
    monkeypatch.setattr(following, "device_of", lambda *_: device)
    monkeypatch.setattr(following, "train", lambda *_: (None, []))
    notices = []
    given = handing_off.HandoffArguments("copy", train=True, epochs=epochs, on_notice=notices.append)
    handing_off._trained(given, None, "segmentation", {}, 20, (96, 96, 96))
    assert (device in notices[0], "hours or days" in notices[-1]) == (True, warned)
