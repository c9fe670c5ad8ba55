"""The measures of one meeting's pairs. Everything but `distinct` and `words` is a percentage."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, TypeVar

import numpy as np
from scipy.optimize import linear_sum_assignment

from qss_eval.predictions import SavedPair
from qss_eval.qmsum import Query, turns_of
from qss_eval.queries import is_template, is_whole_question, without_schema
from qss_runtime.command import require_extra
from qss_runtime.request import Ranges

T = TypeVar("T")

ROUGE_KINDS = ("rouge1", "rouge2", "rougeLsum")


def distinct(queries: Sequence[str], n: int) -> float:
    """The share of word n-grams that are different, over one meeting's queries."""
    sentences = [re.findall(r"[\w']+", query.lower()) for query in queries]
    grams = [tuple(words[i : i + n]) for words in sentences for i in range(len(words) - n + 1)]
    return len(set(grams)) / max(len(grams), 1)


class _StemmingTokenizer:
    """rouge-score's own tokenizer and stemmer, remembering each word and text: matching repeats them."""

    def __init__(self) -> None:
        from nltk.stem.porter import PorterStemmer
        from rouge_score.tokenize import tokenize

        self.stem = cache(PorterStemmer().stem)
        self.tokenize = lru_cache(4096)(lambda text: tokenize(text, self))


@cache
def _scorer() -> Any:
    with require_extra("eval"):
        from rouge_score.rouge_scorer import RougeScorer

        return RougeScorer(list(ROUGE_KINDS), tokenizer=_StemmingTokenizer())


def rouge(gold: str, found: str) -> list[float]:
    """ROUGE-1, ROUGE-2 and ROUGE-Lsum F-measures, from 0 to 1."""
    scores = _scorer().score(*(re.sub(r"(?<=[.?!]) +(?=[A-Z])", "\n", text) for text in (gold, found)))
    return [scores[kind].fmeasure for kind in ROUGE_KINDS]


def turn_f1(gold: Ranges, found: Ranges) -> list[float]:
    wanted, got = set(turns_of(gold)), set(turns_of(found))
    return [2 * len(wanted & got) / (len(wanted) + len(got))]


def matched(
    measure: Callable[[T, T], list[float]], gold: Sequence[T], found: Sequence[T], *, in_order: bool = False
) -> list[float]:
    """The mean measure under the best one-to-one pairing. An item without a partner scores 0."""
    if not found:
        return [0.0] * len(measure(gold[0], gold[0]))
    if in_order:
        scores = np.array([measure(wanted, got) for wanted, got in zip(gold, found, strict=True)])
    else:
        table = np.array([[measure(wanted, got) for got in found] for wanted in gold])
        scores = table[linear_sum_assignment(table.mean(axis=2), maximize=True)]
    return [100 * float(total) / max(len(gold), len(found)) for total in scores.sum(axis=0)]


def declined(pairs: Sequence[SavedPair]) -> float:
    return _percentage([pair.summary is None for pair in pairs])


def measure_meeting(
    gold: Sequence[Query], pairs: Sequence[SavedPair], *, in_order: bool = False
) -> dict[str, float]:
    """Every measure of one meeting. A declined question counts as an empty summary."""
    queries = [pair.query for pair in pairs]
    summaries = [pair.summary or "" for pair in pairs]
    [span_f1] = matched(turn_f1, [q.ranges for q in gold], [p.turns for p in pairs], in_order=in_order)
    measures = {"span_f1": span_f1, "distinct1": distinct(queries, 1), "distinct2": distinct(queries, 2)}
    for part, wanted, got in (
        ("query", [without_schema(q.text) for q in gold], [without_schema(query) for query in queries]),
        ("summary", [q.answer for q in gold], summaries),
    ):
        for kind, value in zip(ROUGE_KINDS, matched(rouge, wanted, got, in_order=in_order), strict=True):
            measures[f"{part}_{kind}"] = value
    return measures | {
        "words": sum(len(summary.split()) for summary in summaries) / max(len(pairs), 1),
        "whole_questions": _percentage([is_whole_question(query) for query in queries]),
        "templates": _percentage([is_template(query) for query in queries]),
        "declined": declined(pairs),
    }


def _percentage(flags: Sequence[bool]) -> float:
    return 100 * sum(flags) / max(len(flags), 1)
