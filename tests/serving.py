"""Servers on loopback: a real llama-server, and a scripted one for what that never does."""

import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from systems import WINDOWS

_SCRIPT = Path(__file__).resolve().parents[1] / "scripts" / "llama_server.sh"


@contextmanager
def real_server(model, folder, *options):
    program = _llama_server()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    place = ["--model", model, "--host", "127.0.0.1", "--port", str(port)]
    size = ["--threads", "1", "--ctx-size", "2048", "--parallel", "4", "--kv-unified"]
    log = folder / "llama-server.log"
    with log.open("w") as out:
        server = subprocess.Popen([program, *place, *size, *options], stdout=out, stderr=out)
    try:
        deadline = time.monotonic() + 180
        while not _healthy(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-2000:]
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def _llama_server():
    if WINDOWS:
        return shutil.which("llama-server") or pytest.skip("there is no llama-server.exe on PATH")
    return subprocess.check_output([_SCRIPT], text=True).strip()


def _healthy(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


def completion(text, finish="stop", tokens=None):
    """`tokens` is a list of {spelling: log-probability}, the chosen spelling first."""
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    if tokens:
        tops = [[{"token": t, "logprob": p} for t, p in it.items()] for it in tokens]
        choice["logprobs"] = {"content": [{**top[0], "top_logprobs": top} for top in tops]}
    return 200, {"choices": [choice]}


@contextmanager
def scripted_server(answer, owner="someone", get=None, routes=None):
    """`answer(body)` gives a status, a JSON value or bytes, and perhaps headers.

    `get(request)` does the same for a GET; without it, that lists one model.
    `routes` has such answers by path, for a POST to anything but chat completions.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            listing = 200, {"data": [{"id": "scripted", "owned_by": owner}]}
            self.reply(*(get(self) if get else listing))

        do_HEAD = do_GET

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path == "/v1/chat/completions":
                server.bodies.append(body)
                self.reply(*answer(body))
            elif self.path in (routes or {}):
                self.reply(*routes[self.path](body))
            else:
                self.reply(404, {"detail": "Not Found"})

        def reply(self, status, value, headers=()):
            server.keys.append(self.headers["Authorization"])
            data = value if isinstance(value, bytes) else json.dumps(value).encode()
            with suppress(OSError):
                self.send_response(status)
                for header in {"Content-Length": len(data), **dict(headers)}.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.keys = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
