"""The `qss-train` command."""

from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from qss_eval.qmsum import read_meetings
from qss_runtime.command import SETTINGS, reporting_errors, require_extra, say
from qss_runtime.errors import UsageError
from qss_runtime.request import Device
from qss_train.headed import SHIPPED_LABELS, read_headed
from qss_train.settings import Role, default_settings, shipped_adapter

_PATH = click.Path(path_type=Path)
_ROLES: dict[Role, str] = {
    "generator": "Train the BART that writes questions, headings and summaries.",
    "led": "Train an LED query generator, from an LED or made from a BART.",
    "questioner": "Train the small BART that heads a summary and asks what it answers.",
    "locator": "Train the turn filter, from a Longformer or made from a RoBERTa.",
    "ranker": "Train the BERT cross-encoder that finds the passages for --ask.",
}


@click.group(context_settings=SETTINGS)
@click.version_option(package_name="qss")
def main() -> None:
    """Train QSS's models on a folder of meetings in QMSum's format. Repeat a command to resume it."""


def _add_command(role: Role, summary: str) -> None:
    default, paper = default_settings(role), default_settings(role, full=True)

    @main.command(role, help=summary)
    @click.argument("meetings", type=_PATH)
    @click.option("-o", "--output", type=_PATH, required=True, help="The folder to write, for qss-export.")
    @click.option("--validation", type=_PATH, metavar="DIR", help="Meetings to report a loss on each epoch.")
    @click.option("--base", metavar="MODEL", help=f"A hub name or folder. [default: {default.base}]")
    @click.option("--revision", help="The base's commit on the hub.")
    @click.option("--base-copy", type=_PATH, metavar="DIR", help="Read the base from this copy of it.")
    @click.option("--from-shipped", is_flag=True, help="Start from the adapter that QSS ships.")
    @click.option("--full", is_flag=True, help="Train every weight, as the paper did, not an adapter.")
    @click.option("--rank", type=int, help=f"The adapter's rank. [default: {default.rank}]")
    @click.option("--rate", type=float, help=f"[default: {default.rate}; {paper.rate} with --full]")
    @click.option("--epochs", type=int, help=f"[default: {default.epochs}; {paper.epochs} with --full]")
    @click.option(
        "--time-limit", "seconds", type=float, metavar="SECONDS", help="Fit the schedule into this."
    )
    @click.option("--seed", type=click.IntRange(0, 2**32), help="[default: 0]")
    @click.option("--device", type=click.Choice(get_args(Device)), default="auto", show_default=True)
    @click.option("--low-memory", is_flag=True, help="Recompute activations: slower, and much smaller.")
    @click.option("--save-every", type=float, default=120, show_default=True, metavar="SECONDS")
    @reporting_errors()
    def command(
        *,
        meetings: Path,
        output: Path,
        validation: Path | None,
        base_copy: Path | None,
        from_shipped: bool,
        full: bool,
        device: Device,
        low_memory: bool,
        save_every: float,
        questions: Path | None = None,
        **options: Any,
    ) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        if full and "rank" in given:
            raise UsageError("--rank is for an adapter, and --full trains none")
        if validation and role == "questioner":
            raise UsageError("the questioner learns from --questions, so --validation has nothing to measure")
        if given.get("base", default.base) != default.base:
            given.setdefault("revision", None)
        start = shipped_adapter(role) if from_shipped else None
        settings = replace(paper if full else default, start=start, **given)
        training, held = read_meetings(meetings), read_meetings(validation) if validation else []
        headed = read_headed(questions or SHIPPED_LABELS, training) if role == "questioner" else []
        with require_extra("train"):
            from qss_train.training import train

        train(
            training,
            settings,
            output,
            validation=held,
            headed=headed,
            base_copy=base_copy,
            device=device,
            low_memory=low_memory,
            save_every=save_every,
            report=say,
        )
        say(f"Saved in {output}")

    if role == "questioner":
        meaning = "JSON lines of headings and questions. [default: QSS's own, for QMSum's training split]"
        command.params.append(click.Option(["--questions"], type=_PATH, metavar="FILE", help=meaning))
    extras = {
        "batch-tokens": (role != "ranker", "Source tokens in one pass.", default.batch_tokens),
        "window": (role in ("led", "locator"), "Attention's reach on each side.", default.window),
        "positions": (role in ("led", "locator"), "The longest input, in tokens.", default.positions),
    }
    for name, (applies, meaning, value) in extras.items():
        if applies:
            command.params.append(click.Option([f"--{name}"], default=value, show_default=True, help=meaning))


for _role, _summary in _ROLES.items():
    _add_command(_role, _summary)
