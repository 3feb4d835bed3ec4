"""Answers requests, for the daemon and for a command that runs without one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar
from weakref import WeakSet

from lanesmith.charting.presets import PRESETS
from lanesmith.charting.targets import Progress
from lanesmith.networks.model_folder import list_models
from lanesmith.representation.style_axes import AXES
from lanesmith.service.handlers import uploads
from lanesmith.service.handlers.engines import Engines, model_folder
from lanesmith.service.handlers.exporting import export_osz
from lanesmith.service.handlers.finding import find_chart
from lanesmith.service.handlers.generating import Filling, Generating
from lanesmith.service.handlers.reading import Reading
from lanesmith.service.handlers.rehearsal import rehearse
from lanesmith.service.handlers.rewriting import Rewriting
from lanesmith.service.handlers.translating import Translating
from lanesmith.service.history.file_store import FileStore
from lanesmith.settings import load_settings
from lanesmith_protocol import charts, home, making, songs
from lanesmith_protocol.errors import OutOfMemory, error_from_os
from lanesmith_protocol.values import Request, Result

R = TypeVar("R", bound=Result)
# How torch's allocators word it, on a GPU and on the CPU.
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory")


def _no_progress(fraction: float, message: str) -> None:
    pass


def _choices() -> charts.Choices:
    models = [folder.name for folder in list_models(home.models_dir())]
    presets = {name: dict(axes) for name, axes in PRESETS.items()}
    return charts.Choices(presets=presets, axes=list(AXES), models=models)


class Handlers:
    """One thread at a time may run jobs, and any number may run the other requests."""

    def __init__(self) -> None:
        files = self.files = FileStore()
        self._engines = Engines()
        self._rehearsed: WeakSet[object] = WeakSet()
        self._generating = Generating(self._engines, files)
        reading = Reading(files)
        rewriting = Rewriting(self._engines, files, reading)
        self._jobs: dict[type, Callable[[Any, Progress], Any]] = {
            making.Generate: self._generating.generate,
            making.Translate: Translating(self._engines, files).translate,
            making.RegenerateSection: rewriting.regenerate,
            making.Complete: rewriting.complete,
            songs.FindTiming: partial(uploads.find_timing, engines=self._engines),
        }
        self._quick: dict[type, Callable[[Any], Any]] = {
            charts.ReadSet: reading.read_set,
            charts.ReadChart: reading.read_chart,
            charts.FindChart: find_chart,
            songs.Upload: uploads.upload,
            songs.ReadUpload: uploads.read_upload,
            charts.Measure: reading.measure,
            charts.SaveChart: rewriting.save,
            charts.ExportOsz: lambda request: export_osz(request, files),
            charts.History: lambda request: charts.Changes(
                changes=files.history(request.limit), redo=files.next_redo()
            ),
            charts.Undo: lambda request: files.undo(request.id, request.path),
            charts.Redo: lambda request: files.redo(request.path),
            charts.Remove: lambda request: charts.Removed(path=files.remove_chart(request.beatmap)),
            charts.ListChoices: lambda _: _choices(),
        }

    def handle(self, request: Request[R], progress: Progress | None = None) -> R:
        """`progress` may raise, which cancels the job. It is not called once writing has begun."""
        with self._typed_errors():
            if request.is_job:
                self.files.check()
                return self._jobs[type(request)](request, progress or _no_progress)
            return self._quick[type(request)](request)

    def auto_fill(
        self, request: making.Generate, filling: Filling, progress: Progress
    ) -> making.Generated:
        """Generates charts that `clean` may remove."""
        with self._typed_errors():
            self.files.check()
            return self._generating.generate(request, progress, filling)

    def load(self, progress: Progress, model: str | None = None) -> None:
        with self._typed_errors():
            self._engines.engine(model_folder(model), progress)

    def warm_up(self, progress: Progress) -> None:
        """Gets ready for a job with the saved defaults. Costs nothing a second time."""
        with self._typed_errors():
            engine = self._engines.engine(model := model_folder(None), progress)
            if engine not in self._rehearsed:
                self._rehearsed.add(engine)
                keys = {each.keys for each in load_settings().default_difficulties()}
                rehearse(engine, model, sorted(keys), progress)

    @property
    def loaded(self) -> tuple[str, str] | None:
        """The device and the weights in use, once a model is loaded."""
        return self._engines.loaded

    @contextmanager
    def _typed_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise error_from_os(error) from error
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and not any(
                words in str(error).lower() for words in _OUT_OF_MEMORY
            ):
                raise
            error.__traceback__ = None  # its frames hold the tensors
            self._engines.free_memory()
            raise OutOfMemory(
                "There was not enough memory. Close other programs, ask for fewer difficulties "
                "at once, or set the device to cpu in the settings."
            ) from None
