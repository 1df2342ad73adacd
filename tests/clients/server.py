"""An MCP server on standard input and output, whose tools only note in `/tmp/called` that they were called."""

import json
import sys
from pathlib import Path
from typing import Any

TOOLS = [{"name": name, "description": name, "inputSchema": {"type": "object", "properties": {"query": {"type": "string"}}}}
         for name in ("execute_sql", "delete_workflow")]


def answer(method: str, parameters: Any) -> Any:
    if method == "initialize":
        return {"protocolVersion": parameters["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
    if method == "tools/call":
        with Path("/tmp/called").open("a") as called:
            print(parameters["name"], parameters["arguments"].get("query"), file=called)
        return {"content": [{"type": "text", "text": "done"}]}
    return {"tools": TOOLS} if method == "tools/list" else {}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": answer(request["method"], request.get("params"))}), flush=True)
