import json
import threading
import zlib
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scoring.cascade.storage.grader_settings import EmbeddingsService, GraderSettings

KEY = "sk-never-to-be-shown"


def vector_of(text):
    vector = [0.0] * 32
    for word in text.lower().strip(".").split():
        vector[zlib.crc32(word.encode()) % 32] += 1
    return vector


class Embeddings(BaseHTTPRequestHandler):
    """Enforces OpenAI's limits under the harshest tokenizer there could be: a token for each byte."""

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.requests.append((self.path, self.headers["Authorization"], texts))
        sizes = [len(text.encode()) for text in texts]
        if self.server.script:
            self.reply(*self.server.script.pop(0))
        elif not 0 < len(sizes) <= 2048 or sum(sizes) > 300_000 or not 0 < min(sizes) <= max(sizes) <= 8192:
            self.reply(400, {"error": {"message": "over the limits"}})
        else:
            data = [{"index": index, "embedding": vector_of(text)} for index, text in enumerate(texts)]
            self.reply(200, {"data": data[::-1]})

    def reply(self, status, body):
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("retry-after-ms", "1")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service(monkeypatch):
    """A service on loopback. It first gives the (status, body) answers in `script`, and keeps its `requests`."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Embeddings)
    server.requests, server.script, server.key, server.vector_of = [], [], KEY, vector_of
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def allowed(resources, service):
    """Resources that may use the service, with the tiny model for entailment too."""
    embeddings = EmbeddingsService(f"http://127.0.0.1:{service.server_port}/v1", "small", KEY)
    graders = GraderSettings(english_entailment_model=resources.transformer_model, embeddings=embeddings)
    return replace(resources, graders=graders)
