"""A scripted provider, whose replies have every field that the SDKs' types require."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def pieces(arguments):
    text = json.dumps(arguments, ensure_ascii=False)
    return [text[at : at + 9] for at in range(0, len(text), 9)]


def chat(text, calls):
    head = {"id": "chatcmpl-1", "created": 1, "model": "m"}
    finish = "tool_calls" if calls else "stop"
    whole = [
        {"id": f"c{at}", "type": "function", "function": {"name": name, "arguments": "".join(pieces(arguments))}}
        for at, (name, arguments) in enumerate(calls)
    ]
    deltas = [{"role": "assistant", "content": text}]
    for at, (name, arguments) in enumerate(calls):
        deltas.append({"tool_calls": [{**whole[at], "index": at, "function": {"name": name, "arguments": ""}}]})
        deltas += [{"tool_calls": [{"index": at, "function": {"arguments": piece}}]} for piece in pieces(arguments)]
    choices = [{"index": 0, "delta": delta} for delta in deltas] + [{"index": 0, "delta": {}, "finish_reason": finish}]
    events = [{**head, "object": "chat.completion.chunk", "choices": [choice]} for choice in choices]
    message = {"role": "assistant", "content": text, "tool_calls": whole or None}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return {**head, "object": "chat.completion", "choices": [choice]}, [*events, "[DONE]"]


def responses(text, calls):
    part = {"type": "output_text", "text": text, "annotations": []}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "output": [], "access_programs": None}
    head |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    within = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    events = [
        ("created", {"response": {**head, "status": "in_progress"}}),
        ("output_item.added", {"output_index": 0, "item": {**message, "content": []}}),
        ("content_part.added", {**within, "part": {**part, "text": ""}}),
        ("output_text.delta", {**within, "delta": text, "logprobs": []}),
        ("output_item.done", {"output_index": 0, "item": message}),
    ]
    output = [message]
    for at, (name, arguments) in enumerate(calls):
        item = {"type": "function_call", "id": f"fc_{at}", "call_id": f"c{at}", "name": name, "arguments": ""}
        output.append({**item, "arguments": "".join(pieces(arguments))})
        within = {"item_id": item["id"], "output_index": at + 1}
        events.append(("output_item.added", {"output_index": at + 1, "item": item}))
        events += [("function_call_arguments.delta", {**within, "delta": piece}) for piece in pieces(arguments)]
        events.append(("output_item.done", {"output_index": at + 1, "item": output[-1]}))
    whole = {**head, "status": "completed", "output": output}
    events.append(("completed", {"response": whole}))
    return whole, [
        {"type": f"response.{kind}", "sequence_number": at, **rest} for at, (kind, rest) in enumerate(events)
    ]


def messages(text, calls):
    usage, stop = {"input_tokens": 1, "output_tokens": 1}, "tool_use" if calls else "end_turn"
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    blocks = [({"type": "text", "text": text}, {"text": ""}, [{"type": "text_delta", "text": text}])]
    for at, (name, arguments) in enumerate(calls):
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(arguments)]
        blocks.append(({"type": "tool_use", "id": f"c{at}", "name": name, "input": arguments}, {"input": {}}, deltas))
    events = [{"type": "message_start", "message": head}]
    for index, (block, blank, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block | blank})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}, {"type": "message_stop"}]
    return {**head, "content": [block for block, _, _ in blocks], "stop_reason": stop}, events


def gemini(text, calls):
    def reply(parts, **rest):
        return {"candidates": [{"content": {"role": "model", "parts": parts}, **rest}]}

    parts = [{"text": text}] + [{"functionCall": {"name": name, "args": arguments}} for name, arguments in calls]
    events = [reply([part]) for part in parts[:-1]] + [reply(parts[-1:], finishReason="STOP")]
    return reply(parts, finishReason="STOP"), events


class Provider(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests, self.text, self.calls = [], "Sure.", []
        # Seconds over which a stream drips, and how many of its last events never come.
        self.drip, self.missing = 0, 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, provider = self.rfile.read(int(self.headers["content-length"])).decode(), self.server
        provider.requests.append(body)
        formats = {"completions": chat, "responses": responses, "messages": messages}
        whole, events = formats.get(self.path.split("/")[-1], gemini)(provider.text, provider.calls)
        is_stream = json.loads(body).get("stream") or "alt=sse" in self.path
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
        self.end_headers()
        if not is_stream:
            self.wfile.write(json.dumps(whole).encode())
            return
        for event in events[: len(events) - provider.missing]:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {event if event == '[DONE]' else json.dumps(event)}\n\n".encode())
            time.sleep(provider.drip / len(events))

    def log_message(self, *_):
        pass
