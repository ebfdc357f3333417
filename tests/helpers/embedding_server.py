"""A stand-in for an OpenAI-compatible embeddings service, on loopback."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SYNONYMS = {"automobile": "car", "vehicle": "car"}


def vector(text):
    values = [0.0] * 256
    for word in text.lower().replace(".", " ").split():
        values[zlib.crc32(SYNONYMS.get(word, word).encode()) % 256] += 1
    return values


class EmbeddingServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.texts = []
        self.keys = set()
        self.answer = None  # (status, body), in place of a good answer
        self.limits = []  # a Retry-After, or None, for each of the next requests to get a 429
        self.good_answers = float("inf")
        self.is_asked, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *arguments):
        pass  # a client may have given up


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        server.keys.add(self.headers["Authorization"])
        server.is_asked.set()
        server.may_answer.wait()
        if server.limits:
            self.send_response(429)
            if told := server.limits.pop(0):
                self.send_header("Retry-After", told)
            self.end_headers()
            self.wfile.write(b'{"error": {"message": "Three requests a minute."}}')
            return
        server.good_answers -= 1
        if self.path != "/v1/embeddings" or server.good_answers < 0 or server.answer:
            status, body = server.answer or (503, "")
        else:
            server.texts += texts
            data = [{"index": n, "embedding": vector(text)} for n, text in enumerate(texts)]
            status, body = 200, json.dumps({"data": data[::-1]})
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service(workspace, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with EmbeddingServer() as server:
        workspace.configure("embedder", f"{server.url}#toy")
        workspace.models.pull(f"{server.url}#toy")
        server.texts.clear()
        yield server
        server.shutdown()
