"""The low workers that do background work, which are there only while there is some."""

from __future__ import annotations

from collections.abc import Callable

import psutil

from lanesmith.service import priority
from lanesmith.service.workers.worker import Worker

MOST_WORKERS = 4
BYTES_FOR_A_WORKER = 2**30  # with room for a long song, or for CUDA's libraries


class Crew:
    def __init__(self, game_runs: Callable[[], bool]) -> None:
        self.game_runs = game_runs
        self.workers = [Worker(is_low=True, game_runs=game_runs) for _ in range(MOST_WORKERS)]

    def affordable(self) -> list[Worker]:
        """One for each core, as far as the free memory goes."""
        running = sum(worker.is_loaded for worker in self.workers)
        room = running + psutil.virtual_memory().available // BYTES_FOR_A_WORKER
        return self.workers[: max(1, min(priority.core_count(), room))]

    def end_if_idle(self, for_s: float = 0) -> None:
        for worker in self.workers:
            worker.end_if_idle(for_s)

    def close(self) -> None:
        for worker in self.workers:
            worker.close()
