"""Runs an agent host against a scripted model, in a network that has only loopback.

    unshare --net python host_api.py LOG SCRIPT COMMAND...

SCRIPT is a JSON list of the model's turns, each `{"tool": ..., "args": ...}` or, for Codex,
`{"code": ...}`. A turn's `tokens` is how full it says the context is. LOG gets the body of each
request that offered tools, a line each.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

URL = "http://127.0.0.1:8765"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def anthropic(turn, number):
    message = {"id": f"m{number}", "type": "message", "role": "assistant", "model": "m"}
    usage = {"input_tokens": turn.get("tokens", 1), "output_tokens": 1}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": turn["text"]})]
    if "tool" in turn:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": turn["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn["args"])}
        blocks.append((block, delta))
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if "tool" in turn else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def responses(turn, number):
    content = [{"type": "output_text", "text": turn["text"]}]
    items = [{"type": "message", "role": "assistant", "id": f"m{number}", "content": content}]
    if "code" in turn:
        call = {"type": "custom_tool_call", "call_id": f"c{number}", "name": "exec"}
        items.append(call | {"namespace": "functions", "input": turn["code"]})
    yield {"type": "response.created", "response": {"id": f"r{number}"}}
    yield from ({"type": "response.output_item.done", "item": item} for item in items)
    tokens = turn.get("tokens", 1)
    usage = {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
    yield {"type": "response.completed", "response": {"id": f"r{number}", "usage": usage}}


def gemini(turn, number):
    parts = [{"text": turn["text"]}]
    if "tool" in turn:
        parts.append({"functionCall": {"name": turn["tool"], "args": turn["args"]}})
    yield {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


def chat(turn, number):
    delta = {"role": "assistant", "content": turn["text"]}
    if "tool" in turn:
        function = {"name": turn["tool"], "arguments": json.dumps(turn["args"])}
        delta["tool_calls"] = [
            {"index": 0, "id": f"c{number}", "type": "function", "function": function}
        ]
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if "tool" in turn else "stop"}
    choices = ({"index": 0, "delta": delta}, last)
    usage = {"prompt_tokens": turn.get("tokens", 1), "completion_tokens": 1}
    return [{"id": f"r{number}", "model": "m", "choices": [c], "usage": usage} for c in choices]


FORMATS = {
    "/messages": anthropic,
    "/responses": responses,
    ":streamGenerateContent": gemini,
    "/chat/completions": chat,
}


def serve(turns, log):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            path = self.path.partition("?")[0]
            events = next((each for end, each in FORMATS.items() if path.endswith(end)), None)
            if events is None:
                return self.send_error(404)
            turn = {"text": "Done."}  # also for side requests, such as for a title
            if body.get("tools") or events is responses:
                print(json.dumps(body), file=log, flush=True)
                turn = {"text": f"{len(turns)} steps are left."} | turns.pop(0) if turns else turn
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events(turn, log.tell()):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            return None

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", int(URL.rpartition(":")[2])), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()


if __name__ == "__main__":
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))
    with open(sys.argv[1], "w", encoding="utf-8") as requests:
        serve(json.loads(sys.argv[2]), requests)
        sys.exit(subprocess.run(sys.argv[3:], timeout=240).returncode)
