"""Who asks, who answers, and which speeches belong together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, groupby

from qss_runtime.align.language import Language, for_cues
from qss_runtime.align.minutes import Line, Side

_FEW_WORDS = 25  # characters


@dataclass(frozen=True, slots=True)
class Speech:
    """The rows that one person spoke, with any interruption by the chair left out."""

    speaker: str | None
    rows: list[int]
    is_doubtful: bool = False  # it follows another reply, and only a guess makes it one too


@dataclass(frozen=True, slots=True)
class Round:
    """Questions from one or more people, then the replies."""

    speeches: list[Speech] = field(default_factory=list)
    replies: list[Speech] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Turn:
    speaker: str | None
    rows: list[int]
    size: int  # characters, without formalities
    asks: bool
    opens_answer: bool
    acknowledges: bool
    procedural: int  # sentences that run the meeting


def name_speakers(lines: Sequence[Line], texts: Sequence[str], language: Language) -> list[Line]:
    """Take a speaker's post, and a speaker who is not named, from the stage direction before the speech."""
    named: list[Line] = []
    entered: str | None = None
    posts: dict[str, str] = {}
    for line, text in zip(lines, texts, strict=True):
        if language.sentence.aside(text):
            entered = language.speaker.entrance.capture(text) or entered
        elif line.speaker is None:
            line = replace(line, speaker=entered)
        else:
            if entered and "".join(line.speaker.split()) in entered:
                posts[line.speaker] = entered
            line, entered = replace(line, speaker=posts.get(line.speaker, line.speaker)), None
        named.append(line)
    return named


def find_sides(lines: Sequence[Line], texts: Sequence[str], language: Language) -> list[Side]:
    """Each row's side: as given, or else from its speaker's post and conduct."""
    sides: list[Side] = [line.side or "O" for line in lines]
    if all(line.side for line in lines):
        return sides
    turns = list(_turns(lines, texts, language))
    roles = _roles(turns, language)
    roles.update({line.speaker: line.side for line in lines if line.side in ("Q", "A") and line.speaker})
    for turn, side in zip(turns, _turn_sides(turns, roles, lines), strict=True):
        for row in turn.rows:
            sides[row] = lines[row].side or side
    return sides


def find_rounds(lines: Sequence[Line], sides: Sequence[Side]) -> list[Round]:
    """A round ends when a question follows a reply, the day changes, or the file's `QuestionerID` does."""
    rounds: list[Round] = []
    latest: dict[str | int, Round] = {}
    current, previous, questioner = Round(), None, None
    for row, (line, side) in enumerate(zip(lines, sides, strict=True)):
        if side == "O":
            continue
        if line.questioner not in (None, questioner) and (questioner is not None or side == "Q"):
            current = latest.get(line.questioner, Round()) if line.questioner is not None else current
        elif line.questioner is None and previous is not None and previous.day != line.day:
            current = Round()
        if side == "Q" and current.replies:
            current = Round()
        if not current.speeches and not current.replies:
            rounds.append(current)
        if line.questioner is not None:
            questioner, latest[line.questioner] = line.questioner, current
        speeches = current.speeches if side == "Q" else current.replies
        if not speeches or line.speaker not in (None, speeches[-1].speaker):
            speeches.append(Speech(line.speaker, [], is_doubtful=bool(current.replies) and not line.side))
        speeches[-1].rows.append(row)
        previous = line
    return rounds


def find_questioners(lines: Sequence[Line], rounds: Sequence[Round]) -> dict[int, str | int]:
    """The `QuestionerID` of each row in a round. A member who asks again straight away keeps theirs."""
    taken = {line.questioner for line in lines}
    unused = (name for number in count(1) if (name := f"q{number:02}") not in taken)
    questioners: dict[int, str | int] = {}
    before: dict[object, str | int] = {}
    for round_ in rounds:
        given = (lines[row].questioner for part in round_.speeches + round_.replies for row in part.rows)
        known = next((questioner for questioner in given if questioner is not None), None)
        now: dict[object, str | int] = {}
        for speech in round_.speeches:
            key = (speech.speaker, lines[speech.rows[0]].day)
            now[key] = known if known is not None else now.get(key) or before.get(key) or next(unused)
            questioners.update(dict.fromkeys(speech.rows, now[key]))
        for reply in round_.replies:
            questioners.update(dict.fromkeys(reply.rows, next(iter(now.values()), known or "")))
        before = now
    return questioners


def _turns(lines: Sequence[Line], texts: Sequence[str], language: Language) -> Iterator[_Turn]:
    spoken = (
        row for row, line in enumerate(lines) if line.speaker and not language.sentence.aside(texts[row])
    )
    for (speaker, _), group in groupby(spoken, lambda row: (lines[row].speaker, lines[row].day)):
        rows = list(group)
        said = [texts[row] for row in rows if not language.is_formality(texts[row])]
        asking = [language.question.ask(text) for text in said]
        opens_answer = any(language.answer.opening(text) or language.answer.likely(text) for text in said[:1])
        # An answer may hold a rhetorical question, but seldom near its end, or one in every few sentences.
        asks = any(asking[-2:]) or len(said) < (6 if sum(asking) == 1 else 12) * sum(asking)
        acknowledges = any(language.answer.acknowledgement(texts[row]) for row in rows[:3])
        procedural = sum(language.sentence.procedure(texts[row]) for row in rows)
        yield _Turn(speaker, rows, sum(map(len, said)), asks, opens_answer, acknowledges, procedural)


def _roles(turns: Sequence[_Turn], language: Language) -> dict[str | None, Side]:
    """A post decides, unless its holder plainly does otherwise. Without one, conduct decides."""
    by_speaker = defaultdict(list)
    replied: Counter[str | None] = Counter()  # characters spoken straight after someone else's question
    opened = set()
    asker = None
    for turn in turns:
        by_speaker[turn.speaker].append(turn)
        if turn.size and asker not in (None, turn.speaker) and not turn.asks:
            replied[turn.speaker] += turn.size
            if turn.opens_answer:
                opened.add(turn.speaker)
        if turn.size > _FEW_WORDS or turn.asks:
            asker = turn.speaker if turn.asks else None

    roles: dict[str | None, Side] = {}
    total, cues = replied.total(), language.speaker
    for speaker, own in by_speaker.items():
        label = for_cues(speaker or "")
        asked = sum(turn.asks for turn in own)
        stated = sum(turn.size > _FEW_WORDS and not turn.asks for turn in own)
        answers_most = 2 * replied[speaker] > total and stated >= asked
        if cues.chair(label):  # at a press conference, the chair of a board is who answers
            roles[speaker] = "A" if answers_most and replied[speaker] > 2 * _FEW_WORDS else "O"
        elif cues.official(label):
            roles[speaker] = "Q" if asked and not stated and not replied[speaker] else "A"
        elif cues.questioner(label):
            roles[speaker] = "A" if not asked and speaker in opened else "Q"
        elif 2 * sum(turn.procedural for turn in own) > sum(len(turn.rows) for turn in own):
            roles[speaker] = "O"
        elif asked and 3 * asked >= stated and not answers_most:
            roles[speaker] = "Q"
        else:
            roles[speaker] = "A" if stated or replied[speaker] else "O"
    return roles


def _turn_sides(turns: Sequence[_Turn], roles: dict[str | None, Side], lines: Sequence[Line]) -> list[Side]:
    """Nothing is a reply before a question. A member's speech counts only if it asks, or gets a reply."""
    sides: list[Side] = []
    asked_on, asker = None, None
    for position, turn in enumerate(turns):
        side, day = roles[turn.speaker], lines[turn.rows[0]].day
        coming = turns[position + 1 : position + 4]
        if side == "O" and turn.asks and coming and roles[coming[0].speaker] == "A":
            side = "Q"  # a chair's own question
        elif side == "Q" and not turn.asks and turn.acknowledges and asker not in (None, turn.speaker):
            side = "A"  # a member who leads a committee answers for it
        elif side == "Q" and not turn.asks:
            after = next((other for other in coming if roles[other.speaker] != "O"), None)
            gets_reply = after is not None and roles[after.speaker] == "A"
            goes_on = after is not None and after.speaker == turn.speaker and after.asks
            side = "Q" if turn.size and (gets_reply or goes_on or sides[-1:] == ["Q"]) else "O"
        elif side == "A" and asked_on != day:
            side = "O"
        if side == "Q":
            asked_on, asker = day, turn.speaker
        sides.append(side)
    return sides
