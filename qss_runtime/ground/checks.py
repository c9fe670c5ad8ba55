"""From a span's candidate summaries to the sentences that its text bears out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import log

from qss_runtime.cues import FILLER, SMALL_TALK
from qss_runtime.ground.claims import Claim, capitalised, make_claim
from qss_runtime.ground.entailment import contradiction
from qss_runtime.ground.evidence import Excerpt, Passage, Support
from qss_runtime.ground.facts import Facts
from qss_runtime.model.folder import Model
from qss_runtime.sentences import sentence_spans
from qss_runtime.words import content, overlap

_LEAST_ODDS = 1.4
_UNMEASURED_CONTRADICTION = 0.01
_LEAST_TO_QUOTE = 0.4
_SAYS_SOMETHING = 3
_SAME_SENTENCE = 0.75
_QUOTED_SENTENCES = 3
_NEAR = 3
_CONNECTIVE = re.compile(
    r"(?:However|Therefore|Thus|Hence|So|But|And|Also|Then|Besides|Moreover|Furthermore|Meanwhile|Instead|"
    r"In addition|Additionally|As a result|Secondly|Thirdly|Finally|Lastly|On the other hand),? "
)
_REFERS_BACK = re.compile(r"(?:He|She|His|Her|It|This(?! year| week| month)|That|These|Those|Such)\b")


@dataclass(frozen=True)
class Sentence:
    text: str
    quotes: Sequence[Excerpt]
    written: bool = False
    """By the generator, as opposed to quoted."""

    @property
    def as_reported(self) -> str:
        """In the form that the questioner was trained on."""
        return re.sub(r"said: “(.*)”\.$", r"said that \1.", self.text)


@dataclass(frozen=True)
class Case:
    """A span and the summaries written for it, the likeliest first."""

    passage: Passage
    facts: Facts
    candidates: Sequence[str]


def check(model: Model | None, cases: Sequence[Case], tick: Callable[[float], None]) -> list[list[Sentence]]:
    """Each case's summary after the checks. Without a model, words alone decide."""
    drafts = [_claims(case) for case in cases]
    unique = {id(claim): claim for draft in drafts for claims in draft for claim in claims}.values()
    hopeful = [claim for claim in unique if claim.text and _odds(claim.support, 0) >= _LEAST_ODDS]
    doubts = contradiction(model, hopeful, tick) if model else [_UNMEASURED_CONTRADICTION] * len(hopeful)
    passed = {
        id(c) for c, doubt in zip(hopeful, doubts, strict=True) if _odds(c.support, doubt) >= _LEAST_ODDS
    }
    return [_assemble(case, draft, passed) for case, draft in zip(cases, drafts, strict=True)]


def quoted(passage: Passage, found: Sequence[Excerpt], about: str) -> list[Sentence]:
    """What stands in for a summary of which nothing written is left: its evidence, or the span's gist."""
    excerpts = set(found)
    for excerpt in passage.most_relevant(content(about), _QUOTED_SENTENCES):
        if len(excerpts) < _QUOTED_SENTENCES:
            excerpts.add(excerpt)
    return [
        Sentence(_closed(each.cleaned), [each])
        for each in sorted(excerpts, key=lambda each: (each.turn, each.offset))
    ]


def attributed(excerpt: Excerpt, facts: Facts) -> Sentence:
    """The document's own words, to stand among written sentences."""
    lead = "" if facts.is_prose else f"{excerpt.speaker or 'One speaker'} said: "
    return Sentence(f"{lead}“{excerpt.cleaned.rstrip('.,; ')}”.", [excerpt])


def leans_on_another(sentence: str) -> bool:
    return bool(_CONNECTIVE.match(sentence) or _REFERS_BACK.match(sentence))


def _closed(said: str) -> str:
    return said if said.rstrip("\"'”’)").endswith((".", "?", "!")) else f"{said.rstrip(',;: ')}…"


def _claims(case: Case) -> list[list[Claim]]:
    mended = [_without_stray_stops(text, case.passage) for text in case.candidates]
    texts = [[text[a:b] for a, b in sentence_spans(text)] for text in mended]
    claims = {text: make_claim(text, case.passage, case.facts) for text in set().union(*texts)}
    return [[claims[text] for text in each] for each in texts]


def _without_stray_stops(text: str, passage: Passage) -> str:
    """The generator gets round a forbidden repeat with a full stop: "the office. of internal audit"."""

    def mended(stop: re.Match[str]) -> str:
        joined = re.compile(rf"\b{stop[1]} {stop[2]}\b", re.IGNORECASE)
        return f"{stop[1]} " if any(joined.search(each.cleaned) for each in passage.excerpts) else stop[0]

    return re.sub(r"\b(\w+)\. (?=([a-z]+)\b)", mended, text)


def _odds(support: Support, contradicted: float) -> float:
    """The log-odds that a reader finds the sentence supported: a logistic regression (docs/trust.md)."""
    return 1.7 * support.in_best + 1.4 * support.in_order - 0.28 * log(contradicted + 1e-3) - 2.25


def _assemble(case: Case, candidates: list[list[Claim]], passed: set[int]) -> list[Sentence]:
    """A failed sentence gives way to another candidate's on that point, or to the speaker's own words."""
    spare = [claim for claims in candidates[1:] for claim in claims if id(claim) in passed]
    kept: list[Sentence] = []
    before: Claim | None = None
    for previous, claim in zip([None, *candidates[0]], candidates[0], strict=False):
        on_point = (other for other in spare if other.support.places[:1] == claim.support.places[:1])
        chosen = claim if id(claim) in passed else next(on_point, None)
        sentence = chosen and _in_context(chosen, before if before is previous else None)
        before = claim if sentence else None
        sentence = sentence or _own_words(claim, case, kept)
        if sentence and not any(overlap(sentence.text, each.text) >= _SAME_SENTENCE for each in kept):
            kept.append(sentence)
    return kept


def _in_context(claim: Claim, before: Claim | None) -> Sentence | None:
    """A sentence may lean on the one before only if that one is still there, and was said just before."""
    text = claim.text or ""
    if before is None and (connective := _CONNECTIVE.match(text)):
        text = capitalised(text[connective.end() :])
    follows = before and any(0 <= claim.support.places[0] - place <= _NEAR for place in before.support.places)
    return Sentence(text, claim.quotes, written=True) if follows or not _REFERS_BACK.match(text) else None


def _own_words(claim: Claim, case: Case, kept: list[Sentence]) -> Sentence | None:
    if claim.support.in_best < _LEAST_TO_QUOTE:
        return None
    excerpt = case.passage.excerpts[claim.support.places[0]]
    said = excerpt.cleaned
    used = any(excerpt in sentence.quotes for sentence in kept)
    if used or len(set(excerpt.stems)) < _SAYS_SOMETHING or said.endswith("?") or SMALL_TALK.search(said):
        return None
    return None if len(FILLER.findall(said)) > 1 else attributed(excerpt, case.facts)
