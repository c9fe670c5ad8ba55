"""How far a model folder is from a float32 folder of the same weights. On a GPU, this checks the CUDA path.

python benchmarks/precision.py FOLDER FLOAT32_FOLDER TRANSCRIPT [--device cuda]
"""

from pathlib import Path

import click
import numpy as np

from qss_runtime import Options, Summarizer
from qss_runtime.generate.memory import Memory
from qss_runtime.generate.wave import Decoding, Wave
from qss_runtime.meeting import Meeting
from qss_runtime.model.encoding import encode
from qss_runtime.model.folder import Model
from qss_runtime.read import read_path
from qss_runtime.text import BOS, EOS, OPENINGS, chunk

SPANS, STEPS = 4, 40
MOST_KL = {"int8": 0.01, "float16": 0.001, "float32": 1e-6}


def decoded(model, states, given=None):
    """Each step's likeliest tokens and their log-probabilities, along `given` or else greedily."""
    opening = [EOS, BOS, *model.vocabulary("generator").encode(OPENINGS["summary+query"])]
    wave = Wave(model, "generator", Memory.of(model), states, lambda: None)
    decoding = Decoding(wave, opening[:-1], 1, STEPS)
    tokens, steps = np.full((len(states), 1), opening[-1]), []
    for step in range(STEPS):
        steps.append(decoding.step(tokens, np.zeros_like(tokens), np.ones(len(states), bool)))
        tokens = (given or steps)[step][0][..., 0]
    return steps


def divergence(exact, found):
    """KL over the tokens that both rank among their likeliest, the rest being one outcome."""
    (ids, scores), (other_ids, other_scores) = (
        map(np.concatenate, zip(*x, strict=True)) for x in (exact, found)
    )
    same = ids[..., None] == other_ids[..., None, :]
    p = np.exp(scores.astype(float)) * same.any(-1)
    q = (np.exp(other_scores.astype(float))[..., None, :] * same).sum(-1)
    p, q = (np.concatenate([x, 1 - x.sum(-1, keepdims=True)], -1).clip(1e-9) for x in (p, q))
    return (p * np.log(p / q)).sum(-1).mean()


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.argument("exact_folder", type=Path)
@click.argument("transcripts", type=Path, nargs=-1, required=True)
@click.option("--device", default="cpu")
@click.option("--pairs", is_flag=True, help="Also compare whole pairs, which is slow in float32.")
def main(folder, exact_folder, transcripts, device, pairs):
    models = Model(exact_folder, "cpu", None, False), Model(folder, device, None, False)
    meeting = Meeting(read_path(transcripts[0]))
    rows = chunk(meeting.tokens(models[0].vocabulary("generator")).of(meeting.whole), [], "plain")
    rows = rows[:: max(len(rows) // SPANS, 1)][:SPANS]
    states = [encode(model, "generator", rows) for model in models]
    expected, found = (np.concatenate(each).astype(float) for each in states)
    print(f"encoder, relative L2 error: {np.linalg.norm(found - expected) / np.linalg.norm(expected):.2%}")
    exact = decoded(models[0], states[0])
    kl = divergence(exact, decoded(models[1], states[1], exact))
    print(f"next token, KL: {kl:.5f}")
    if not kl <= MOST_KL[models[1].precision]:
        raise click.ClickException(f"{folder} is too far from {exact_folder}")
    if pairs:
        written = [
            [
                pair.summary
                for path in transcripts
                for pair in each.suggest(path, 6, options=Options(raw=True)).pairs
            ]
            for each in (Summarizer(exact_folder, device="cpu"), Summarizer(folder, device=device))
        ]
        print(f"same summary: {sum(a == b for a, b in zip(*written, strict=True))} of {len(written[0])}")


if __name__ == "__main__":
    main()
