"""Takes `vllm serve MODEL --port N`, and answers every question with the model's name."""

import json
import os
import sys
from pathlib import Path

from support.servers import Model

server = Model(int(sys.argv[sys.argv.index("--port") + 1]))
server.cards = [{"id": sys.argv[2], "owned_by": "vllm"}]
if "--enable-lora" in sys.argv:
    assert sys.argv[2] == "own/big" and sys.argv[sys.argv.index("--max-lora-rank") + 1] == "16"
    adapter = json.loads(sys.argv[sys.argv.index("--lora-modules") + 1])
    server.cards.append({"id": adapter["name"], "owned_by": "vllm", "root": adapter["path"], "parent": sys.argv[2]})
server.script = lambda body: f"Answer: {body['model']}"
server.key = os.environ["VLLM_API_KEY"]
Path("vllm.pid").write_text(str(os.getpid()))
server.closing.wait()
