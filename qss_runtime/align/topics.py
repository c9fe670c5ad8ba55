"""A short line that names what an exchange is about."""

from collections.abc import Iterator, Sequence

from qss_runtime.align.answers import Answer
from qss_runtime.align.language import Language
from qss_runtime.align.questions import Question
from qss_runtime.align.similarity import Index

_LONGEST = 60  # characters
_MOST_WORDS = 3
_JOINERS = ("", " ", "-", "の")


def name_topic(
    parts: Sequence[Question],
    answers: Sequence[Answer],
    texts: Sequence[str],
    language: Language,
    index: Index,
) -> str:
    """The subject as the official or the member states it or, failing that, the question's key phrase."""
    rows = [row for part in parts for row in part.rows]
    stating = [answer.rows[0] for answer in answers]
    stating += [row for part in parts for row in reversed(part.headings)]
    stating += [part.rows[0] for part in parts if part.tie == "new topic"]
    stated = (language.words.topic.capture(texts[row]) for row in stating)
    topic = next((text for text in stated if text and len(index.terms(text))), None)
    if topic is None:
        asking = next((part.asking for part in parts if part.asking), rows)
        topic = _key_phrase(rows, asking, answers, texts, language, index) or texts[asking[-1]]
    topic = topic if len(topic) <= _LONGEST else topic[: _LONGEST - 1].rstrip() + "…"
    return topic[:1].upper() + topic[1:]


def _key_phrase(
    rows: Sequence[int],
    asking: Sequence[int],
    answers: Sequence[Answer],
    texts: Sequence[str],
    language: Language,
    index: Index,
) -> str | None:
    """The weightiest phrase that reads as a noun, has several words, or is repeated in the answer."""
    repeated = {term for answer in answers for term in index.of(answer.rows).tolist()}
    weights: dict[str, float] = {}
    for row in rows:
        for phrase, is_noun in _phrases(texts[row], language, index):
            terms = set(index.terms(phrase).tolist())
            is_telling = is_noun or len(terms) > 1 or terms & repeated
            if is_telling and not language.speaker.official.pattern.fullmatch(phrase):
                weight = index.weight(terms) + 2 * index.weight(terms & repeated)
                weight *= (2 if row in asking else 1) * (2 if is_noun else 1)
                weights[phrase] = max(weight, weights.get(phrase, 0))
    return max(weights, key=weights.__getitem__, default=None)


def _phrases(text: str, language: Language, index: Index) -> Iterator[tuple[str, bool]]:
    """Short runs of words with no stop word or punctuation in them, and whether each reads as a noun."""
    runs: list[list[tuple[int, int]]] = []
    for match in language.words.word.pattern.finditer(text):
        if match[0].lower() in index.stop or match[0].isdigit():
            continue
        if not runs or text[runs[-1][-1][1] : match.start()] not in _JOINERS:
            runs.append([])
        runs[-1].append(match.span())
    for run in runs:
        start, end = run[0][0], run[:_MOST_WORDS][-1][1]
        yield text[start:end], language.words.before_noun(text[max(0, start - 20) : start])
