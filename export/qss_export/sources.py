"""Which checkpoint plays each role in a model folder."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import msgspec

from qss_export.catalog import DEFAULTS, Role
from qss_export.checkpoint import Checkpoint, open_adapter, open_checkpoint
from qss_export.hub import Location
from qss_runtime.errors import ModelError, UsageError
from qss_runtime.model.manifest import TASKS

DEFAULT = "default"
_KINDS: dict[Role, tuple[str, ...]] = {
    "generator": ("bart", "led"),
    "query_generator": ("bart", "led"),
    "questioner": ("bart",),
    "locator": ("longformer", "roberta"),
    "ranker": ("bert",),
    "entailment": ("roberta",),
}

Source = str | Path | None


@dataclass(frozen=True, kw_only=True)
class Sources:
    """Each is `"default"`, a folder, a hub name, an adapter file for the default base, or None for none."""

    generator: Source = DEFAULT
    query_generator: Source = None
    questioner: Source = DEFAULT
    locator: Source = DEFAULT
    ranker: Source = DEFAULT
    entailment: Source = DEFAULT
    generator_tasks: tuple[str, ...] = ()
    """What a generator with no opening words does. The default is `summary|query`."""
    query_generator_tasks: tuple[str, ...] = ()
    """The same for the query generator. The default is `query`."""

    def open(self, *, progress: bool = False) -> dict[Role, Checkpoint]:
        """Download what is missing and check that each checkpoint suits its role."""
        if not self.generator:
            raise UsageError("a model needs a generator")
        roles: list[Role] = [role for role in get_args(Role) if getattr(self, role)]
        opened = {role: _open(role, getattr(self, role), progress) for role in roles}
        writers: dict[Role, tuple[tuple[str, ...], str]] = {
            "generator": (self.generator_tasks, "summary|query"),
            "query_generator": (self.query_generator_tasks, "query"),
            "questioner": ((), "question"),
        }
        opened |= {
            role: _with_tasks(opened[role], *tasks) for role, tasks in writers.items() if role in opened
        }
        return opened


def _open(role: Role, source: str | Path, progress: bool) -> Checkpoint:
    base = DEFAULTS[role]
    if source == DEFAULT:
        checkpoint = open_adapter(base, base.adapter, progress=progress)
    elif Path(source).is_file():
        checkpoint = open_adapter(base, Path(source), progress=progress)
    else:
        checkpoint = open_checkpoint(Location(str(source), progress=progress))
    config = checkpoint.config
    if checkpoint.kind not in _KINDS[role]:
        wanted = " or ".join(_KINDS[role])
        raise ModelError(
            f"{source} is a {checkpoint.kind} model, but the {role.replace('_', ' ')} must be {wanted}"
        )
    activation = config.get("activation_function") or config.get("hidden_act", "gelu")
    if activation != "gelu":
        raise ModelError(f"{source} uses the {activation} activation; only gelu is supported")
    if role == "locator" and not checkpoint.reach:
        raise ModelError(f"{source} has no attention window; give `window` and `positions` in its qss.json")
    return checkpoint


def _with_tasks(checkpoint: Checkpoint, tasks: tuple[str, ...], usual: str) -> Checkpoint:
    openings = dict.fromkeys(tasks, "") or checkpoint.settings.openings or {usual: ""}
    if unknown := [task for task in openings if task not in TASKS]:
        raise ModelError(f"{unknown[0]!r} is not a task; the tasks are {', '.join(TASKS)}")
    return replace(checkpoint, settings=msgspec.structs.replace(checkpoint.settings, openings=openings))
