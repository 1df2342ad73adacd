"""Runs a coding agent's real client against a scripted model on loopback. Only ever started inside the test sandbox.

Usage: drive.py HOST CLIENT CALLS [CLIENT ARGUMENT ...]
CALLS is a JSON list of shell commands and [tool, input] pairs. Prints one JSON object.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = Any
HOST, CLIENT, CALLS = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
results: list[str] = []
requests: list[str] = []


def next_call(seen: list[Json], offers_tools: bool) -> Json:
    """Records the tool results so far, and gives the call that comes after them, if any."""
    if not offers_tools:
        return None
    results[:] = [json.dumps(result) for result in seen]
    return CALLS[len(seen)] if len(seen) < len(CALLS) else None


def tool_and_input(call: Json, shell: str, key: str) -> tuple[str, Json]:
    """A bare command goes to the tool named `shell`, under `key`."""
    return (shell, {key: call}) if isinstance(call, str) else (call[0], call[1])


def claude(request: Json) -> list[Json]:
    blocks = [block for message in request["messages"] if isinstance(message["content"], list) for block in message["content"]]
    call = next_call([block for block in blocks if block["type"] == "tool_result"], bool(request.get("tools")))
    start: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "done"}
    if call:
        name, arguments = tool_and_input(call, "Bash", "command")
        start = {"type": "tool_use", "id": f"call{len(results)}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{len(results)}", "role": "assistant", "model": request["model"], "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def codex(request: Json) -> list[Json]:
    call = next_call([item for item in request["input"] if item.get("type") == "function_call_output"], True)
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call:
        name, arguments = tool_and_input(call, "exec_command", "cmd")
        item = {"type": "function_call", "call_id": f"call{len(results)}", "name": name, "arguments": json.dumps(arguments)}
        if name.startswith("mcp__"):
            item["namespace"], item["name"] = name.rsplit("__", 1)
    return [{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": {"id": "r"}}]


def gemini(request: Json) -> list[Json]:
    parts = [part for content in request["contents"] for part in content["parts"]]
    call = next_call([part for part in parts if "functionResponse" in part], bool(request.get("tools")))
    part: Json = {"text": "done"}
    if call:
        name, arguments = tool_and_input(call, "run_shell_command", "command")
        part = {"functionCall": {"name": name, "args": arguments}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def chat(request: Json) -> list[Json]:
    call = next_call([message for message in request["messages"] if message["role"] == "tool"], bool(request.get("tools")))
    name, arguments = tool_and_input(call or "", "run_shell_command" if HOST == "qwen" else "bash", "command")
    function = {"name": name, "arguments": json.dumps({**arguments, "description": "a step"} if HOST == "copilot" else arguments)}
    calls = [{"index": 0, "id": f"call{len(results)}", "type": "function", "function": function}]
    delta = {"role": "assistant", **({"tool_calls": calls} if call else {"content": "done"})}
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
    return [{"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "mock", "choices": [choice]}]


MODELS: dict[str, tuple[str, Callable[[Json], list[Json]]]] = {
    "claude": ("/messages", claude),
    "codex": ("/responses", codex),
    "gemini": (":streamGenerateContent", gemini),
    **dict.fromkeys(["copilot", "opencode", "pi", "qwen"], ("/chat/completions", chat)),
}


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        endpoint, answer = MODELS[HOST]
        if not self.path.split("?")[0].endswith(endpoint):
            self.send_error(404)
            return
        requests.append(request.decode())
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in answer(json.loads(request)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def launch(url: str) -> tuple[list[str], dict[str, str]]:
    """The arguments and environment that point the client at `url` and let it run unattended."""
    if HOST == "claude":
        environment = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return ["-p", "go", "--output-format", "json"], environment
    if HOST == "codex":
        provider = f'model_providers.mock={{name="mock",base_url="{url}",wire_api="responses"}}'
        unattended = ["--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"]
        return ["exec", *unattended, "-c", provider, "-c", "model_provider=mock", "-m", "mock", "go"], {}
    if HOST == "gemini":
        file = Path.cwd() / ".gemini/settings.json"
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}))
        environment = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return ["--yolo", "-m", "gemini-2.5-pro", "-p", "go"], environment
    if HOST == "opencode":
        mock = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {"mock": {}}}
        config = {"provider": {"mock": mock}, "model": "mock/mock", "permission": "allow"}
        # It installs its plugins' types at start-up, and would wait for the network.
        offline = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"}
        return ["run", "go"], {"OPENCODE_CONFIG_CONTENT": json.dumps(config), **offline}
    if HOST == "pi":
        file = Path.home() / ".pi/agent/models.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        provider_of_pi = {"baseUrl": url, "api": "openai-completions", "apiKey": "none", "models": [{"id": "mock"}]}
        file.write_text(json.dumps({"providers": {"mock": provider_of_pi}}))
        return ["--provider", "mock", "--model", "mock", "-p", "go"], {"PI_OFFLINE": "1"}
    if HOST == "qwen":
        environment = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none", "OPENAI_MODEL": "mock"}
        return ["--auth-type", "openai", "--yolo", "-p", "go"], environment
    return ["--allow-all", "-p", "go"], {"COPILOT_PROVIDER_BASE_URL": url, "COPILOT_OFFLINE": "true", "COPILOT_MODEL": "mock"}


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    arguments, environment = launch(f"http://127.0.0.1:{server.server_port}")
    done = subprocess.run(
        [CLIENT, *arguments, *sys.argv[4:]],
        env={**os.environ, **environment}, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=240, check=False,
    )
    json.dump({"results": results, "read": max(requests, key=len, default=""), "stdout": done.stdout, "stderr": done.stderr}, sys.stdout)


if __name__ == "__main__":
    main()
