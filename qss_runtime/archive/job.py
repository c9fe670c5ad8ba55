"""What to do with each file, and which model does it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from qss_runtime.read import check_summarisable, rename
from qss_runtime.render.formats import Format, render
from qss_runtime.request import Device, Options, Request
from qss_runtime.results import Result
from qss_runtime.turns import Turn

if TYPE_CHECKING:
    from qss_runtime.summarizer import Summarizer


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """Everything but the model and the file that decides what is written."""

    k: int | None = None
    questions: tuple[str, ...] = ()
    overview: bool = False
    options: Options = field(default_factory=Options)
    names: Mapping[str, str] = field(default_factory=dict)
    """New names for speakers."""
    format: Format = "text"

    def __post_init__(self) -> None:
        self._request((), "")  # raises UsageError now, and not once for each file

    def request(self, turns: Sequence[Turn], source: str) -> Request:
        """Raises InputError for a document that cannot be summarised, without needing the model."""
        turns = rename(turns, self.names)
        check_summarisable(turns)
        return self._request(turns, source)

    def render(self, results: Sequence[Result]) -> str:
        return render(results, self.format)

    def _request(self, turns: Sequence[Turn], source: str) -> Request:
        return Request(
            turns,
            k=self.k,
            questions=self.questions,
            overview=self.overview,
            options=self.options,
            source=source,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelChoice:
    """A `Summarizer` that is not open yet, and so can be put off or sent to another machine."""

    model: Path | None = None
    device: Device = "auto"
    threads: int | None = None

    def weights(self) -> str:
        """What tells two models of one name apart: a folder's manifest has a checksum for each file."""
        from qss_export.catalog import BUILDS
        from qss_runtime.model.manifest import MANIFEST

        return sha256((self.model / MANIFEST).read_bytes()).hexdigest() if self.model else str(BUILDS)

    def open(self, *, progress: bool = False) -> "Summarizer":
        from qss_runtime.summarizer import Summarizer

        return Summarizer(self.model, device=self.device, threads=self.threads, progress=progress)
