"""`qss-export`."""

import sys
from pathlib import Path
from typing import Any

import click

from qss_runtime.command import SETTINGS, Command, reporting_errors, require_extra, say

_ROLES = {
    "generator": "A fine-tuned BART or LED.",
    "query-generator": 'A second BART or LED, for the queries. "default" is the shipped LED.',
    "questioner": "A BART that heads a summary and asks what it answers.",
    "locator": "The turn filter: a LongformerForTokenClassification.",
    "ranker": "A BERT cross-encoder, for --ask.",
    "entailment": "A RoBERTa entailment classifier, for the checks.",
}
_SOURCES = """\b
SOURCE is a folder or hub name (a transformers checkpoint or a peft adapter,
in safetensors), an adapter file for the default base, "default" or "none".
"""


def _role_options(command: Command) -> Command:
    for role, what in reversed(_ROLES.items()):
        if role.endswith("generator"):
            hint = "What it was trained to do, if it has no opening words. Repeatable."
            command = click.option(
                f"--{role}-task", f"{role.replace('-', '_')}_tasks", multiple=True, metavar="TASK", help=hint
            )(command)
        default = "none" if role == "query-generator" else "default"
        command = click.option(f"--{role}", default=default, metavar="SOURCE", help=what)(command)
    return command


@click.command(context_settings=SETTINGS, epilog=_SOURCES)
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), metavar="DIR")
@click.option(
    "--precision",
    type=click.Choice(["int8", "float16", "float32"]),
    default="int8",
    show_default=True,
    help="int8 is for CPUs, float16 for CUDA.",
)
@_role_options
@click.option("--name", help="What results call this model.")
@click.option("--verify", is_flag=True, help="Compare the graphs with transformers. Needs the export extra.")
def main(*, output: Path, precision: Any, name: str | None, verify: bool, **roles: Any) -> None:
    """Write a self-contained model folder, for qss-run --model DIR."""
    with reporting_errors():
        from qss_export import Sources, export

        if verify:
            with require_extra("export"):
                from qss_export.verify import compare
        roles.update({role: None for role, source in roles.items() if source == "none"})
        sources = Sources(**roles)
        export(output, sources, precision, name=name, progress=sys.stderr.isatty())
        say(f"Wrote {output}.")
        if verify:
            for graph, error in compare(output, sources):
                click.echo(f"{graph}: relative error {error:.2e}")
