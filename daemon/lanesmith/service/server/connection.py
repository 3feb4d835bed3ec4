"""JSON-RPC 2.0 with one client."""

from __future__ import annotations

import asyncio
import json
import math
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from typing import Any

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from lanesmith.service.failures import as_protocol_error
from lanesmith.service.server.jobs import Job, JobQueue, Rank, Work
from lanesmith_protocol.daemon import Notification, Progress
from lanesmith_protocol.errors import Busy, InvalidRequest, ParseError, Unauthorized
from lanesmith_protocol.messages import parse_request
from lanesmith_protocol.values import Request, Result

HELLO_WITHIN_S = 10.0
MAX_HELLO_BYTES = 4096
MAX_OPEN_REQUESTS = 128
MAX_UNSENT_NOTIFICATIONS = 256
MAX_ID_LENGTH = 200
STALLED_AFTER_S = 30.0
NOTIFY_EVERY_S = 0.05
Json = dict[str, Any]
Dispatch = Callable[["Request[Any]", "Connection", object], Awaitable[Result]]


class Connection:
    def __init__(self, socket: ServerConnection, dispatch: Dispatch, jobs: JobQueue) -> None:
        self.greeted = False
        self._socket = socket
        self._dispatch = dispatch
        self._queue = jobs
        self._jobs: dict[Job, object] = {}  # to the id of the request that started it
        self._answering: set[asyncio.Task[None]] = set()
        self._open_requests = 0
        self._unsent: dict[Hashable, Json] = {}
        self._has_unsent = asyncio.Event()

    async def serve(self) -> None:
        """Until the client leaves, which cancels its jobs."""
        notifier = asyncio.create_task(self._send_notifications())
        try:
            with suppress(ConnectionClosed, TimeoutError):
                await self._greet()
                async for text in self._socket:
                    await self._accept(text)
        finally:
            for job in self._jobs:
                self._queue.cancel(job.number)
            for task in (notifier, *self._answering):
                task.cancel()

    async def run_job(self, request_id: object, label: str, work: Work, rank: Rank) -> Any:
        loop = asyncio.get_running_loop()

        def report(fraction: float, message: str) -> None:
            if job in self._jobs and request_id is not None:
                params = {"id": request_id, "fraction": fraction, "message": message}
                self._notify(job, Progress.method, params)

        def report_from_thread(fraction: float, message: str) -> None:
            loop.call_soon_threadsafe(report, fraction, message)

        job = self._queue.submit(label, work, rank, report_from_thread)
        self._jobs[job] = request_id
        try:
            return await asyncio.wrap_future(job.outcome)
        finally:
            job.on_progress = None  # it refers to the job, which would then wait for the collector
            del self._jobs[job]
            self._unsent.pop(job, None)

    def cancel(self, request_id: object) -> bool:
        numbers = [job.number for job, asked_by in self._jobs.items() if asked_by == request_id]
        return sum(map(self._queue.cancel, numbers)) > 0

    def notify(self, notification: Notification) -> None:
        params = notification.model_dump(mode="json")
        self._notify((notification.method, params.get("folder")), notification.method, params)

    async def finish_answers(self) -> None:
        if self._answering:
            await asyncio.wait(self._answering, timeout=1)

    def _notify(self, topic: Hashable, method: str, params: Json) -> None:
        """A slow reader gets only the latest on each topic."""
        if self.greeted and (topic in self._unsent or len(self._unsent) < MAX_UNSENT_NOTIFICATIONS):
            self._unsent[topic] = {"jsonrpc": "2.0", "method": method, "params": params}
            self._has_unsent.set()

    async def _send_notifications(self) -> None:
        while await self._has_unsent.wait():
            self._has_unsent.clear()
            while self._unsent:
                await self._send(self._unsent.pop(next(iter(self._unsent))))
            await asyncio.sleep(NOTIFY_EVERY_S)

    async def _greet(self) -> None:
        text = await asyncio.wait_for(self._socket.recv(), HELLO_WITHIN_S)
        try:
            reply = await self._reply(_parse(text) if len(text) <= MAX_HELLO_BYTES else None)
        except ParseError as error:
            reply = _failure(None, error)
        await self._send(reply)
        if not self.greeted:
            await self._socket.close(CloseCode.POLICY_VIOLATION, "hello with the token comes first")

    async def _accept(self, text: str | bytes) -> None:
        try:
            message = _parse(text)
        except ParseError as error:
            return await self._send(_failure(None, error))
        count = max(1, len(message)) if isinstance(message, list) else 1
        # Refusals are sent from here, so a client that floods us must read them to go on.
        if self._open_requests + count > MAX_OPEN_REQUESTS and not self._is_urgent(message):
            busy = Busy(f"A connection may have {MAX_OPEN_REQUESTS} requests open at once.")
            return await self._send(_failure(_id_of(message), busy))
        self._open_requests += count
        task = asyncio.create_task(self._answer(message, count))
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)
        await asyncio.sleep(0)  # lets it start, and gives other clients their turn

    def _is_urgent(self, message: object) -> bool:
        """A client with many jobs open must still be able to see and cancel them."""
        urgent = isinstance(message, dict) and message.get("method") in ("cancel", "status")
        return urgent and self._open_requests < 2 * MAX_OPEN_REQUESTS

    async def _answer(self, message: object, count: int) -> None:
        try:
            if isinstance(message, list) and message:
                replies = await asyncio.gather(*map(self._reply, message))
                await self._send([reply for reply in replies if reply])
            else:
                await self._send(await self._reply(message))
        finally:
            self._open_requests -= count

    async def _reply(self, message: Any) -> Json | None:
        request_id = _id_of(message)
        if not _is_request(message):
            problem = 'A request is {"jsonrpc": "2.0", "id": ..., "method": ..., "params": {...}}.'
            return _failure(request_id, InvalidRequest(problem))
        try:
            if not self.greeted and message["method"] != "hello":
                raise Unauthorized("Send hello with the token first.")
            request = parse_request(message["method"], message.get("params"))
            result = (await self._dispatch(request, self, request_id)).model_dump()
            reply = {"jsonrpc": "2.0", "id": request_id, "result": result}
        except Exception as error:  # noqa: BLE001 - a request's failure is its answer
            reply = _failure(request_id, error)
        return reply if "id" in message else None

    async def _send(self, message: Json | list[Json] | None) -> None:
        if not message:
            return
        try:
            async with asyncio.timeout(STALLED_AFTER_S):
                # Not pydantic's JSON, which refuses file names that aren't valid Unicode.
                await self._socket.send(json.dumps(message, default=str, separators=(",", ":")))
        except TimeoutError:
            self._socket.transport.abort()
        except ConnectionClosed:
            pass  # `serve` sees it too


def _parse(text: str | bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ParseError("The message is not JSON.") from None


def _id_of(message: object) -> str | float | None:
    found = message.get("id") if isinstance(message, dict) else None
    if isinstance(found, str):
        return found if len(found) <= MAX_ID_LENGTH else None
    return found if type(found) is int or (type(found) is float and math.isfinite(found)) else None


def _is_request(message: object) -> bool:
    return (
        isinstance(message, dict)
        and message.get("jsonrpc") == "2.0"
        and isinstance(message.get("method"), str)
        and message.get("id") == _id_of(message)
    )


def _failure(request_id: object, error: Exception) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "error": as_protocol_error(error).to_json()}
