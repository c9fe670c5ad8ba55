"""From a span's candidate summaries to the sentences that its text bears out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from qss_runtime.ground.claims import Claim, capitalised, make_claim
from qss_runtime.ground.entailment import entail
from qss_runtime.ground.evidence import Excerpt, Passage
from qss_runtime.ground.facts import Facts
from qss_runtime.model.folder import Model
from qss_runtime.sentences import sentence_spans
from qss_runtime.words import content, overlap

_LEAST_IN_QUOTES = 0.45
_SAME_SENTENCE = 0.7
_QUOTED_SENTENCES = 3
_CONNECTIVE = re.compile(
    r"(?:However|Therefore|Thus|Hence|So|But|And|Also|Then|Besides|Moreover|Furthermore|Meanwhile|Instead|"
    r"In addition|Additionally|As a result|Secondly|Thirdly|Finally|Lastly|On the other hand),? "
)
_NEEDS_THE_ONE_BEFORE = re.compile(r"(?:He|She|His|Her|This|That|These|Those|Such)\b")


@dataclass(frozen=True)
class Sentence:
    text: str
    quotes: Sequence[Excerpt]


@dataclass(frozen=True)
class Case:
    """A span and the summaries written for it, the likeliest first."""

    passage: Passage
    facts: Facts
    candidates: Sequence[str]


def check(model: Model | None, cases: Sequence[Case], tick: Callable[[float], None]) -> list[list[Sentence]]:
    """The supported sentences of each case. Without a model, words alone decide."""
    split = [[[text[a:b] for a, b in sentence_spans(text)] for text in case.candidates] for case in cases]
    passed: list[dict[str, Claim | None]] = [{} for _ in cases]
    _judge(model, cases, [texts[0] for texts in split], passed, tick)
    failed = [sum(not known[text] for text in texts[0]) for texts, known in zip(split, passed, strict=True)]
    spare = [
        [s for text in texts[1:] for s in text] if lost else []
        for texts, lost in zip(split, failed, strict=True)
    ]
    _judge(model, cases, spare, passed, lambda _: tick(1))
    return [_assemble(texts, known) for texts, known in zip(split, passed, strict=True)]


def quoted(passage: Passage, about: str) -> list[Sentence]:
    return [Sentence(each.quote, [each]) for each in passage.most_relevant(content(about), _QUOTED_SENTENCES)]


def _judge(
    model: Model | None,
    cases: Sequence[Case],
    sentences: list[list[str]],
    passed: list[dict[str, Claim | None]],
    tick: Callable[[float], None],
) -> None:
    pending = []
    for case, texts, known in zip(cases, sentences, passed, strict=True):
        for text in texts:
            if text not in known:
                known[text] = None
                claim = make_claim(text, case.passage, case.facts)
                if claim and claim.support.in_quotes >= _LEAST_IN_QUOTES:
                    pending.append((known, text, claim))
    claims = [claim for _, _, claim in pending]
    verdicts = entail(model, claims, tick) if model else [None] * len(claims)
    for (known, text, claim), verdict in zip(pending, verdicts, strict=True):
        if is_supported(claim, verdict):
            known[text] = claim


def is_supported(claim: Claim, verdict: tuple[float, float] | None) -> bool:
    if verdict is None:
        return claim.support.in_quotes >= 0.6
    entailed, contradicted = verdict
    return contradicted < 0.5 and (entailed > 0.3 or claim.support.in_quotes >= 0.6)


def _assemble(candidates: list[list[str]], known: dict[str, Claim | None]) -> list[Sentence]:
    """The likeliest summary's sentences that passed; each that failed gives way to one from another."""
    kept: list[Sentence] = []
    before = None
    for texts in candidates:
        for previous, text in zip([None, *texts], texts, strict=False):
            claim = known.get(text)
            if not claim or len(kept) == len(candidates[0]) or _repeats(claim, kept):
                continue
            wording = claim.text
            if previous != before:  # the sentence that it followed is gone
                if connective := _CONNECTIVE.match(wording):
                    wording = capitalised(wording[connective.end() :])
                if _NEEDS_THE_ONE_BEFORE.match(wording):
                    continue
            kept.append(Sentence(wording, claim.quotes))
            before = text
    return kept


def _repeats(claim: Claim, kept: list[Sentence]) -> bool:
    return any(overlap(claim.text, each.text) >= _SAME_SENTENCE for each in kept)
