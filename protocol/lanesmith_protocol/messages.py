"""Every method by name, the checking of params, and the JSON Schema."""

from __future__ import annotations

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from lanesmith_protocol import PROTOCOL_VERSION, charts, daemon, jobs, making, songs
from lanesmith_protocol.errors import ERRORS, InvalidParams, MethodNotFound, wire_name
from lanesmith_protocol.values import Request

M = TypeVar("M", bound=BaseModel)
_NAMED = [
    message
    for module in (making, charts, songs, daemon, jobs)
    for message in vars(module).values()
    if isinstance(message, type) and "method" in vars(message)
]
METHODS: dict[str, type[Request[Any]]] = {m.method: m for m in _NAMED if issubclass(m, Request)}
NOTIFICATIONS = {m.method: m for m in _NAMED if issubclass(m, daemon.Notification)}
_LONGEST_QUOTE = 60
_NOT_FIELDS = ("[key]", "constrained-", "list[")  # how pydantic marks keys and a union's members


def _describe(error: ErrorDetails) -> str:
    steps = [
        step for step in error["loc"] if not str(step).startswith(_NOT_FIELDS) and step != "int"
    ]
    place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in steps).lstrip(".")
    place = place[:_LONGEST_QUOTE] if place.isprintable() else ascii(place[:_LONGEST_QUOTE])
    if error["type"] == "extra_forbidden":
        return f"{place} is not a known field"
    if error["type"] == "missing":
        return f"{place} is missing"
    if error["type"] == "model_type":
        return f"{place or 'params'} should be an object"
    if error["type"] == "path_type":
        return f"{place} should be a path"
    reason = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not isinstance(error["input"], dict | list):
        reason += f" (got {repr(error['input'])[:_LONGEST_QUOTE]})"
    return f"{place}: {reason}" if place else reason


def _is_other_form(error: ErrorDetails) -> bool:
    is_member = str(error["loc"][-1:]).startswith(("('constrained-float", "('list["))
    is_list = isinstance(error["input"], list)
    return is_member and error["type"] == ("float_type" if is_list else "list_type")


def validate(model: type[M], value: object) -> M:
    """The value as that model. Raises InvalidParams, whose message names the fields."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        # Of a field that takes one value or a list, only the form that was meant is at fault.
        errors = [each for each in error.errors() if not _is_other_form(each)] or error.errors()
        raise InvalidParams("; ".join(map(_describe, errors[:3]))) from None


def parse_request(method: str, params: object) -> Request[Any]:
    if method not in METHODS:
        raise MethodNotFound(f"There is no method {method[:_LONGEST_QUOTE]!r}.")
    return validate(METHODS[method], {} if params is None else params)


def json_schema() -> dict[str, Any]:
    """One document for the whole protocol. Its methods and notifications refer to `$defs`."""
    from pydantic.json_schema import models_json_schema

    results = [request.result_type() for request in METHODS.values()]
    models = dict.fromkeys([*METHODS.values(), *results, *NOTIFICATIONS.values()])
    refs, schema = models_json_schema([(model, "validation") for model in models])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Lanesmith protocol",
        "version": PROTOCOL_VERSION,
        "methods": {
            name: {
                "params": refs[request, "validation"],
                "result": refs[request.result_type(), "validation"],
                "job": request.is_job,
            }
            for name, request in METHODS.items()
        },
        "notifications": {name: refs[model, "validation"] for name, model in NOTIFICATIONS.items()},
        "errors": {wire_name(code): code for code in ERRORS},
        **schema,
    }
