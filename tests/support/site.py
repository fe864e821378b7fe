"""Configurable HTTP servers on loopback that record their requests."""

import json
import mimetypes
import socket
import struct
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
import requests


@dataclass
class StubResponse:
    body: object = ""  # text, bytes, or an iterator of bytes that is streamed
    status: int | None = 200  # None sends the body alone, with no status line or headers
    headers: dict = field(default_factory=dict)


RESET = StubResponse()


@dataclass
class RecordedRequest:
    method: str
    target: str
    headers: Message
    body: bytes
    received_at: float

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def values(self):
        return dict(parse_qsl(urlsplit(self.target).query))


def build_json_response(value, status=200, **headers):
    return StubResponse(json.dumps(value), status, {"Content-Type": "application/json", **headers})


def build_redirect(url):
    return StubResponse(status=302, headers={"Location": url})


def build_page(text, *links):
    return f"<p>{text}</p>" + "".join(f'<a href="{link}"></a>' for link in links)


def respond_in_sequence(*responses):
    """Return a route that gives each response once, and then repeats the last."""
    pending = list(responses)
    return lambda request: pending.pop(0) if len(pending) > 1 else pending[0]


def proxy_to(url):
    """Return a route that proxies to `url`, for recording requests and injecting faults."""

    def handle_request(request):
        headers = {"Content-Type": request.headers["Content-Type"]}
        options = {"data": request.body, "headers": headers, "allow_redirects": False}
        upstream = requests.request(request.method, url + request.target, **options)
        upstream_headers = {
            n: upstream.headers[n] for n in ("Content-Type", "Location") if n in upstream.headers
        }
        return StubResponse(upstream.content, upstream.status_code, upstream_headers)

    return handle_request


def inject_transient_faults(every=5):
    """A `fault`: one distinct request in `every` first gets a 429, a 503 or a reset."""
    faults = cycle([StubResponse(status=429), StubResponse(status=503), RESET])
    seen, lock = set(), threading.Lock()

    def inject_fault(request):
        with lock:
            is_new = (request.target, request.body) not in seen
            seen.add((request.target, request.body))
            return next(faults) if is_new and len(seen) % every == 1 else None

    return inject_fault


def serve_directory(directory):
    def handle_request(request):
        path = directory / (request.path.lstrip("/") + "index.html" * request.path.endswith("/"))
        if not path.is_file():
            return StubResponse(status=404)
        media_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
        return StubResponse(path.read_bytes(), headers={"Content-Type": media_type})

    return handle_request


class StubServer(ThreadingHTTPServer):
    """`routes` maps a path, or "*", to HTML, a `StubResponse`, or a function that returns one."""

    request_queue_size = 128

    def __init__(self, routes=(), host="127.0.0.1", latency=0, tls=None):
        super().__init__((host, 0), _Handler)
        self.routes = dict(routes)
        self.latency = latency
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://{host}:{self.server_address[1]}"
        self.requests = []
        self.fault = lambda request: None  # may override the route's response
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_bind(self):
        self.socket.bind(self.server_address)  # without looking up the host's name
        self.server_address = self.socket.getsockname()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def get_response(self, request):
        self.requests.append(request)
        time.sleep(self.latency)
        route = self.fault(request) or self.routes.get(request.path, self.routes.get("*"))
        response = route(request) if callable(route) else route
        return (
            StubResponse(response)
            if isinstance(response, str)
            else response or StubResponse(status=404)
        )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # the client disconnected
            super().handle()

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.get_response(
            RecordedRequest(self.command, self.path, self.headers, body, time.time())
        )
        if response is RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True
            return
        body = response.body.encode() if isinstance(response.body, str) else response.body
        has_length = isinstance(body, bytes)
        if response.status:
            self.send_response(response.status)
            length = {"Content-Length": len(body)} if has_length else {"Connection": "close"}
            default_headers = {"Content-Type": "text/html; charset=utf-8", **length}
            for name, value in (default_headers | response.headers).items():
                self.send_header(name, value)
            self.end_headers()
        for chunk in [body] if has_length else body:
            self.wfile.write(chunk)

    do_POST = do_PUT = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *arguments):
        pass


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("relsets.web.client.FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr("relsets.backends.mojeek.MIN_INTERVAL_SECONDS", 0)
    monkeypatch.setattr("relsets.backends.infinigram.MIN_INTERVAL_SECONDS", 0)


@pytest.fixture
def serve():
    """Start a `StubServer` that lasts until the test ends."""
    with ExitStack() as sites:
        yield lambda *arguments, **options: sites.enter_context(StubServer(*arguments, **options))
