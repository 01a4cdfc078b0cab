"""Takes `vllm serve MODEL --port N`, and answers every question with the model's name."""

import os
import sys
from pathlib import Path

from support.servers import Model

server = Model(int(sys.argv[sys.argv.index("--port") + 1]))
server.cards = [{"id": sys.argv[2], "owned_by": "vllm"}]
server.script = lambda body: f"Answer: {body['model']}"
server.key = os.environ["VLLM_API_KEY"]
Path("vllm.pid").write_text(str(os.getpid()))
server.closing.wait()
