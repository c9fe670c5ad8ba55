"""How well and how fast qss-align works on the Tokyo minutes: python benchmarks/alignment.py DATA_FOLDER"""

import os
import subprocess
import sys
import time
from collections import Counter
from itertools import groupby, product
from pathlib import Path
from statistics import fmean, median

import click
from msgspec.structs import replace

from qss_eval.alignment import average, score_alignment, score_questioners
from qss_runtime.align import align
from qss_runtime.align.language import choose_language, for_cues
from qss_runtime.align.minutes import read_rows

JAPANESE = choose_language("ja", ())
GRID = {
    "shared": (0.04, 0.08, 0.15, 0.3),
    "backward": (0.05, 0.15, 0.3),
    "topic": (0, 0.5, 1),
    "focus": (0, 0.5),
}


def without(rows, *keys):
    return [{key: value for key, value in row.items() if key not in keys} for row in rows]


def describe(score):
    return f"P {score.precision:.3f}  R {score.recall:.3f}  F {score.f:.3f}"


def cross_validate(gold):
    """Leave out one day, choose the weights on the others, and score the day left out."""
    days = {day: [row for row in gold if row["Date"] == day] for day in sorted({row["Date"] for row in gold})}
    results = []
    for values in product(*GRID.values()):
        language = replace(
            JAPANESE, weights=replace(JAPANESE.weights, **dict(zip(GRID, values, strict=True)))
        )
        results.append(
            {
                day: list(
                    score_questioners(rows, align(without(rows, "QAID"), language=language).rows).values()
                )
                for day, rows in days.items()
            }
        )
    held_out = []
    for day in days:
        trained = [
            fmean(score.f for other in days if other != day for score in each[other]) for each in results
        ]
        # Many settings tie, so all of the best count equally.
        best = [each[day] for each, f in zip(results, trained, strict=True) if f == max(trained)]
        scores = [average(same_questioner) for same_questioner in zip(*best, strict=True)]
        print(f"  {day}: {describe(average(scores))} ({len(scores)} questioners)")
        held_out += scores
    return average(held_out)


def announced_counts(rows):
    """Of the replies that announce a number, how many are paired with exactly that many questions."""
    outcomes = Counter()
    for (side, _), group in groupby(
        align(rows, use_count=False).rows, lambda row: (row["QorA"], row["Speaker"])
    ):
        reply = list(group)
        announced = JAPANESE.number(JAPANESE.answer.count, for_cues(reply[0]["Utterance"]))
        if side == "A" and announced:
            outcomes[len({row["QAID"] for row in reply} - {0}) == announced] += 1
    return f"{outcomes[True]} of {outcomes.total()}"


def removed_answers(rows):
    """Delete every fourth answer, in four runs. How many of their questions are then reported unanswered?"""
    single = [exchange for exchange in align(rows).exchanges if len(exchange.answers) == 1]
    found = 0
    for offset in range(4):
        removed = {row for exchange in single[offset::4] for row in exchange.answers[0].rows}
        kept = [{**row, "Was": position} for position, row in enumerate(rows) if position not in removed]
        result = align(kept, use_count=False)
        reported = {
            result.rows[row]["Was"] for exchange in result.unanswered for row in exchange.question.rows
        }
        found += sum(exchange.question.rows[-1] in reported for exchange in single[offset::4])
    return f"{found} of {len(single)}"


def derived_sides(rows):
    derived = align(without(rows, "QorA", "QuestionerID", "QAID", "QuestionSpeaker")).rows
    return f"{sum(a['QorA'] == b['QorA'] for a, b in zip(rows, derived, strict=True))} of {len(rows)}"


def command_seconds(path):
    """The median wall and CPU time of the whole command."""
    walls, cpus = [], []
    for _ in range(5):
        before = os.times()
        command = [Path(sys.executable).with_name("qss-align"), path, "--format", "json"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        after = os.times()
        walls.append(after.elapsed - before.elapsed)
        cpus.append(
            after.children_user + after.children_system - before.children_user - before.children_system
        )
    return f"{median(walls):.2f} s, {median(cpus):.2f} s of CPU"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder):
    names = ("labelled", "whole_exchanges", "official_excerpt", "unlabelled_day")
    data = {name: read_rows(folder / f"{name}.json") for name in names}
    print("labelled, cross-validated by day:", describe(cross_validate(data["labelled"])))
    for name in names[:3]:
        print(f"{name}:", describe(score_alignment(data[name], align(without(data[name], "QAID")).rows)))
    for name in ("unlabelled_day", "whole_exchanges"):
        print(f"{name}, announced counts met with that cue off:", announced_counts(data[name]))
        print(f"{name}, removed answers noticed:", removed_answers(data[name]))
        print(f"{name}, sides derived rightly:", derived_sides(data[name]))
    print("one day, whole command:", command_seconds(folder / "unlabelled_day.json"))
    for days in (1, 20):
        rows = [
            {**row, "Date": day}
            for day in range(days)
            for row in without(data["unlabelled_day"], "QuestionerID")
        ]
        started = time.process_time()
        align(rows)
        print(f"{len(rows):,} rows, align() alone: {time.process_time() - started:.2f} s of CPU")


if __name__ == "__main__":
    main()
