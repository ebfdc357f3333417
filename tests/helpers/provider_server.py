"""A stand-in for a language model's API on loopback, in OpenAI's, Anthropic's or Gemini's format.

    with provider_server(lambda prompt: {"title": "Frost"}) as server:
        run("digest", "notes", "--model", server.name)
        assert "frost" in server.prompts[0]

`answer` gets the last message's text. It returns the model's text, a dict to send as JSON text, an
HTTP status, `Calls` for tool calls, or `Raw` for a whole response.
"""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 11, 7


class Calls(list):
    """Pairs of a tool's name and its arguments."""


@dataclass
class Raw:
    status: int
    body: object = "refused by the mock"
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict


@dataclass
class Server:
    url: str
    prompts: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    @property
    def name(self):
        return f"{self.url}/v1#mock"


def in_turn(*answers):
    """Give these answers in order, and then the last one again."""
    left = list(answers)
    return lambda prompt: left.pop(0) if len(left) > 1 else left[0]


@contextmanager
def provider_server(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            headers = {name.lower(): value for name, value in self.headers.items()}
            server.requests.append(Request(self.path, headers, body))
            prompt = _text((body.get("messages") or body.get("input") or body["contents"])[-1])
            server.prompts.append(prompt)
            try:
                reply = _response(self.path, answer(prompt))
            except Exception as error:  # noqa: BLE001 (raised again when the server stops)
                failures.append(error)
                reply = _response(self.path, 401)
            data = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
            self.send_response(reply.status)
            for name, value in ({"Content-Type": "application/json"} | reply.headers).items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *arguments):
            pass

    failures = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.handle_error = lambda *arguments: None  # a client may have been killed
        server = Server(f"http://127.0.0.1:{http.server_port}")
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            http.shutdown()
            if failures:
                raise failures[0]


def _text(value):
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    if isinstance(value, dict):
        inner = value.get("content") or value.get("parts") or value.get("text")
        return _text(inner) if inner else json.dumps(value)
    return value


def _response(path, answer):
    if isinstance(answer, Raw):
        return answer
    if isinstance(answer, int):
        # With no wait asked for, a test of retries takes no time.
        error = {"code": answer, "message": "refused by the mock"}
        return Raw(answer, {"error": error}, {"Retry-After": "0"})
    calls = answer if isinstance(answer, Calls) else []
    text = "" if calls else answer if isinstance(answer, str) else json.dumps(answer)
    shapes = {":generate": _gemini, "/messages": _anthropic, "/responses": _openai_responses}
    shape = next((shape for mark, shape in shapes.items() if mark in path), _openai)
    return Raw(200, shape(text, calls))


def _openai(text, calls):
    message = {"role": "assistant", "content": None if calls else text}
    for number, (name, given) in enumerate(calls):
        function = {
            "name": name,
            "arguments": given if isinstance(given, str) else json.dumps(given),
        }
        call = {"id": f"call_{number}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    about = {"id": "1", "object": "chat.completion", "created": 1, "model": "mock"}
    return about | {"choices": [choice], "usage": usage}


def _openai_responses(text, calls):
    items = [
        {
            "type": "function_call",
            "call_id": f"call_{number}",
            "name": name,
            "arguments": json.dumps(given),
        }
        for number, (name, given) in enumerate(calls)
    ]
    content = [{"type": "output_text", "text": text, "annotations": []}]
    said = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
    about = {
        "id": "1",
        "object": "response",
        "created_at": 1,
        "model": "mock",
        "status": "completed",
    }
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    return about | {"output": items or [said], "usage": usage}


def _anthropic(text, calls):
    blocks = [
        {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": given}
        for number, (name, given) in enumerate(calls)
    ]
    return {"id": "1", "type": "message", "role": "assistant", "model": "mock"} | {
        "content": blocks or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _gemini(text, calls):
    parts = [{"functionCall": {"name": name, "args": given}} for name, given in calls]
    content = {"role": "model", "parts": parts or [{"text": text}]}
    return {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS},
        "modelVersion": "mock",
    }
