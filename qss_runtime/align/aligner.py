"""From minutes to an alignment."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from qss_runtime.align.answers import Answer, split_reply
from qss_runtime.align.grouping import drop_digression, drop_reminders, group_questions
from qss_runtime.align.language import Language, choose_language, for_cues
from qss_runtime.align.minutes import Line, Minutes, Row, Side, read_lines, read_rows
from qss_runtime.align.pairing import pair
from qss_runtime.align.questions import Question, split_speech
from qss_runtime.align.results import Alignment, Exchange, Passage
from qss_runtime.align.roles import Round, find_questioners, find_rounds, find_sides, name_speakers
from qss_runtime.align.similarity import Index
from qss_runtime.align.topics import name_topic
from qss_runtime.errors import InputError

MAX_ROUND = 5000
"""Sentences in one round of questions and replies."""


@dataclass(frozen=True, slots=True)
class _Asked:
    """One whole question. A reply in the next round may still add an answer."""

    parts: list[Question]
    answers: list[Answer]

    @property
    def rows(self) -> list[int]:
        return [row for part in self.parts for row in part.rows]


def align_minutes(minutes: Minutes, choice: str | Path | Language | None, *, use_count: bool) -> Alignment:
    rows = read_rows(minutes)
    lines = read_lines(rows)
    if not any(line.speaker or line.side for line in lines):
        raise InputError('names no speakers: begin each speech with "Name: ", or give each row a "Speaker"')
    language = choose_language(choice, (line.text for line in lines))
    texts = [for_cues(line.text) for line in lines]
    lines = name_speakers(lines, texts, language)
    sides = find_sides(lines, texts, language)
    rounds = find_rounds(lines, sides)
    for round_ in rounds:
        _check_size(round_)
    questioners = find_questioners(lines, rounds)
    index = Index(
        [line.text if side != "O" else "" for line, side in zip(lines, sides, strict=True)], language.words
    )

    found: list[_Asked] = []
    latest: list[_Asked] = []
    for round_ in rounds:
        members = {questioners[speech.rows[0]] for speech in round_.speeches}
        waiting = [each for each in latest if not each.answers and questioners[each.rows[0]] in members]
        latest = _align_round(round_, waiting, texts, language, index, use_count=use_count)
        found += latest

    exchanges = []
    numbers: Counter[str | int] = Counter()
    for asked in found:
        questioner = questioners[asked.rows[0]]
        numbers[questioner] += bool(asked.answers)
        exchanges.append(
            Exchange(
                questioner_id=questioner,
                qaid=numbers[questioner] if asked.answers else 0,
                topic=name_topic(asked.parts, asked.answers, texts, language, index),
                question=_passage(asked.parts[0].speaker, asked.rows, lines),
                answers=_answers(asked.answers, lines),
            )
        )
    _fill_in(rows, sides, questioners, exchanges)
    return Alignment(rows, tuple(exchanges), language.code)


def _fill_in(
    rows: Sequence[Row],
    sides: Sequence[Side],
    questioners: Mapping[int, str | int],
    exchanges: Sequence[Exchange],
) -> None:
    """Write every `QAID`, and the sides and questioners that the rows lack."""
    owners = {row: each for each in exchanges for part in (each.question, *each.answers) for row in part.rows}
    for position, (row, side) in enumerate(zip(rows, sides, strict=True)):
        owner = owners.get(position)
        row["QorA"] = side
        if row.get("QuestionerID") in (None, "") and position in questioners:
            row["QuestionerID"] = owner.questioner_id if owner else questioners[position]
        row.setdefault("QuestionerID", "")
        row["QAID"] = owner.qaid if owner else 0


def _check_size(round_: Round) -> None:
    speeches = round_.speeches + round_.replies
    if round_.speeches and sum(len(speech.rows) for speech in speeches) > MAX_ROUND:
        raise InputError(
            f"row {speeches[0].rows[0] + 1} begins a round of questions and replies with more than "
            f'{MAX_ROUND:,} sentences: check "QuestionerID" and the speakers, or split the file'
        )


def _align_round(
    round_: Round,
    waiting: Sequence[_Asked],
    texts: Sequence[str],
    language: Language,
    index: Index,
    *,
    use_count: bool,
) -> list[_Asked]:
    """The round's questions with their answers. One that is `waiting` from the last round may get its own."""
    questions = [part for speech in round_.speeches for part in split_speech(speech, texts, language, index)]
    candidates = [asked.parts[0] for asked in waiting]
    if waiting:
        questions = drop_reminders(questions, candidates, language.weights.join, index)
    candidates += questions
    answered: list[list[Answer]] = [[] for _ in questions]
    if candidates:
        asking = [question for question in candidates if question.asking]
        answers = [
            answer
            for reply in round_.replies
            for answer in split_reply(reply, asking, texts, language, index, use_count=use_count)
        ]
        choices = pair(answers, candidates, len(waiting), texts, language, index) if answers else []
        targets = [asked.answers for asked in waiting] + answered
        for answer, choice in zip(answers, choices, strict=True):
            if choice is not None:
                targets[choice].append(answer)
    questions = [
        drop_digression(question, own, language.weights.run_up, index)
        for question, own in zip(questions, answered, strict=True)
    ]
    groups = [
        _Asked(
            questions[span.start : span.stop], [answer for position in span for answer in answered[position]]
        )
        for span in group_questions(questions, answered, language.weights.join, index)
    ]
    return [asked for asked in groups if asked.answers or any(part.asking for part in asked.parts)]


def _answers(answers: Sequence[Answer], lines: Sequence[Line]) -> tuple[Passage, ...]:
    """An answer that runs straight on from the same official's last one is part of it."""
    runs: list[tuple[str | None, list[int]]] = []
    for answer in answers:
        if runs and runs[-1][0] == answer.speaker and runs[-1][1][-1] + 1 == answer.rows[0]:
            runs[-1][1].extend(answer.rows)
        else:
            runs.append((answer.speaker, list(answer.rows)))
    return tuple(_passage(speaker, rows, lines) for speaker, rows in runs)


def _passage(speaker: str | None, rows: Sequence[int], lines: Sequence[Line]) -> Passage:
    sentences = (lines[row].text.strip() for row in rows)
    text = "".join(
        sentence if sentence.endswith(("。", "？", "！")) else f"{sentence} " for sentence in sentences
    )
    return Passage(speaker, text.rstrip(), tuple(rows))
