"""How far saved results keep to their sources."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Literal, get_args

from qss_eval.novelty import Vocabulary, split_sentences
from qss_eval.predictions import Prediction, SavedPair
from qss_eval.premises import Premises, stems
from qss_eval.qmsum import turns_of
from qss_runtime.errors import InputError
from qss_runtime.read import read_path
from qss_runtime.text import clean
from qss_runtime.turns import Turn

Entailment = Callable[[Sequence[tuple[str, str]]], list[tuple[float, float]]]
"""Gives each (premise, sentence) its probabilities of entailment and of contradiction."""

FaultKind = Literal["new name or number", "false quote", "duplicate pair", "sentence without evidence"]
Verdict = Literal["supported", "contradicted", "unsupported"]

_SAME_SUMMARY = 0.8


@dataclass(frozen=True, slots=True)
class Fault:
    document: str
    kind: FaultKind
    text: str


@dataclass(frozen=True, slots=True)
class Judgement:
    """`premise` is the one that decided the verdict."""

    document: str
    sentence: str
    quoted: bool
    verdict: Verdict
    entailment: float
    premise: str


@dataclass(frozen=True, slots=True)
class Faithfulness:
    documents: int
    sentences: int
    faults: tuple[Fault, ...]
    judgements: tuple[Judgement, ...]

    def counts(self) -> dict[str, int]:
        found = Counter[str](fault.kind for fault in self.faults)
        found.update(judgement.verdict for judgement in self.judgements)
        return {
            "documents": self.documents,
            "sentences": self.sentences,
            **{kind: found[kind] for kind in get_args(FaultKind)},
            "judged": len(self.judgements),
            **{verdict: found[verdict] for verdict in get_args(Verdict)},
        }


@dataclass(frozen=True, slots=True)
class _Claim:
    document: str
    sentence: str
    quoted: bool
    span: Premises


def measure_faithfulness(
    predictions: Sequence[Prediction],
    *,
    judge: Entailment | None,
    sources: Path | None = None,
    sample: int | None = None,
) -> Faithfulness:
    """Count the faults in every pair, and judge all the sentences or a fixed sample of them.

    The judge's premises come from a pair's span and never from its evidence, so checked and raw pairs
    are measured alike.
    """
    faults: list[Fault] = []
    claims: list[_Claim] = []
    for prediction in predictions:
        turns = _read_source(prediction, sources)
        faults += [Fault(prediction.name, kind, text) for kind, text in find_faults(prediction, turns)]
        for pair in _answered(prediction):
            if any(last >= len(turns) for _, last in pair.turns):
                raise InputError(f"{prediction.name} has fewer turns than its results: has it changed?")
            span = Premises([turns[turn] for turn in turns_of(pair.turns)] or turns)
            claims += [_Claim(prediction.name, sentence, pair.quoted, span) for sentence in _sentences(pair)]
    chosen = random.Random(0).sample(claims, sample) if sample and sample < len(claims) else claims
    judgements = _judge(chosen, judge) if judge else []
    return Faithfulness(len(predictions), len(claims), tuple(faults), tuple(judgements))


def find_faults(prediction: Prediction, turns: Sequence[Turn]) -> Iterator[tuple[FaultKind, str]]:
    """The faults that need no judge."""
    texts = [text for turn in turns for text in (turn.speaker or "", turn.text, clean(turn.text))]
    vocabulary = Vocabulary(texts)
    for pair in _answered(prediction):
        for word in (*vocabulary.new_in(pair.query), *vocabulary.new_in(pair.summary or "")):
            yield "new name or number", word
        for evidence in pair.evidence:
            said = turns[evidence.turn].text if 0 <= evidence.turn < len(turns) else ""
            if not evidence.quote.strip() or evidence.quote not in said:
                yield "false quote", evidence.quote
        cited = {evidence.sentence for evidence in pair.evidence}
        for index, sentence in enumerate(_sentences(pair)):
            if index not in cited:
                yield "sentence without evidence", sentence
    answered = [pair for pair in prediction.pairs if pair.summary]
    for index, pair in enumerate(answered):
        if any(_same(pair, earlier) for earlier in answered[:index]):
            yield "duplicate pair", pair.query


def _answered(prediction: Prediction) -> list[SavedPair]:
    return [pair for pair in (*prediction.overview, *prediction.pairs) if pair.summary]


def _sentences(pair: SavedPair) -> Sequence[str]:
    return pair.sentences or split_sentences(pair.summary or "")


def _same(one: SavedPair, other: SavedPair) -> bool:
    first, second = stems(one.summary or ""), stems(other.summary or "")
    return stems(one.query) == stems(other.query) or len(first & second) >= _SAME_SUMMARY * len(
        first | second
    )


def _read_source(prediction: Prediction, sources: Path | None) -> list[Turn]:
    path = Path(prediction.source or f"{prediction.meeting}.json")
    if sources:
        name = PureWindowsPath(path).name
        path = next((found for found in sorted(sources.rglob("*")) if found.name == name), sources / name)
    if not path.is_file():
        raise InputError(f"the source {path} was not found: name the folder that holds it with --sources")
    try:
        return read_path(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _judge(claims: Sequence[_Claim], judge: Entailment) -> list[Judgement]:
    """Try each sentence's premises in turn until one entails it."""
    premises = [claim.span.for_sentence(claim.sentence) for claim in claims]
    tried: list[list[tuple[float, float, str]]] = [[] for _ in claims]
    for attempt in range(max(map(len, premises), default=0)):
        pending = [
            index
            for index, options in enumerate(premises)
            if attempt < len(options) and all(entailment < 0.5 for entailment, _, _ in tried[index])
        ]
        pairs = [(premises[index][attempt], claims[index].sentence) for index in pending]
        for index, (entailment, contradiction) in zip(pending, judge(pairs), strict=True):
            tried[index].append((entailment, contradiction, premises[index][attempt]))
    return [
        _verdict(claim, results or [(0.0, 0.0, "")]) for claim, results in zip(claims, tried, strict=True)
    ]


def _verdict(claim: _Claim, results: list[tuple[float, float, str]]) -> Judgement:
    entailment, _, premise = max(results)
    verdict: Verdict = "supported" if entailment >= 0.5 else "unsupported"
    if verdict == "unsupported" and results[0][1] >= 0.5:  # only the closest premise can contradict
        verdict, premise = "contradicted", results[0][2]
    return Judgement(claim.document, claim.sentence, claim.quoted, verdict, entailment, premise)
