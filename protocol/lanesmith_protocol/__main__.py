"""Prints the protocol's JSON Schema."""

import json

from lanesmith_protocol.messages import json_schema

print(json.dumps(json_schema(), indent=2))
