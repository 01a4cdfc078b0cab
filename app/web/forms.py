"""What the page's routes share: strict bodies, and replies that no cache keeps."""

import json

from fastapi import Response
from pydantic import BaseModel, ConfigDict

PRIVATE = {"Cache-Control": "no-store"}


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid")


def private_json(value: object) -> Response:
    return Response(json.dumps(value), headers=PRIVATE, media_type="application/json")
