"""One summary sentence against its span: who is said to have said what, and what bears that out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from qss_runtime.ground.evidence import Excerpt, Passage, Support
from qss_runtime.ground.facts import Facts, numbers
from qss_runtime.ground.people import names, naming, speakers_in
from qss_runtime.ground.stance import overstates, settles
from qss_runtime.words import FUNCTION_WORDS, content, stem, word_set, words

_VERBS = (
    "said|says|thought|thinks|believed|believes|suggested|proposed|mentioned|explained|noted|added|"
    "stated|indicated|expressed|pointed out|reported|announced|argued|claimed|agreed|disagreed|"
    "recommended|asked|answered|replied|responded|introduced|presented|emphasi[sz]ed|stressed|insisted|"
    "felt|informed|told|wondered|wanted|admitted|confirmed|concluded|described|discussed|talked|"
    "supposed|questioned|opposed|supported|preferred|hoped|expected|reminded|raised|shared|decided|"
    "offered|clarified|warned|thanked|liked|advised|commented|requested|urged|promised|voted|moved"
)
_FRAME = re.compile(
    r"(?P<lead>(?:\w+, |(?:Then|And|But|So) )?)(?P<subject>[^,;]{1,70}?) (?:also |then |further |first )?"
    rf"(?P<verb>{_VERBS})\b(?P<that>(?: the team| the group)? that )?"
)
_ACCORDING = re.compile(r"(?P<lead>According to )(?P<subject>[^,]{1,70})(?P<that>, )")
_PRONOUNS = word_set("he she")
_UNNAMED = _PRONOUNS | {"one speaker", "another speaker", "the speaker"}
_NOBODY_IN_PARTICULAR = word_set(
    "the a an one another other some all everyone they we it this team teammates group meeting members "
    "member speaker speakers participants participant people and of"
)
_TALK = re.compile(
    r"\b(?:the (?:team|group|meeting)|speakers?|teammates|participants|discuss\w+)\b", re.IGNORECASE
)
_SURE_OF_SPEAKER = 0.6
_LONGEST_SUBJECT = 5
_NAMED_WITHIN = 4


@dataclass(frozen=True)
class Claim:
    text: str | None
    """The sentence, with its speaker and numbers as the evidence has them. None if that cannot be."""
    support: Support
    quotes: Sequence[Excerpt] = ()
    statement: str = ""
    """The sentence without its "X said that"."""
    premise: str = ""


def describes_talk(text: str) -> bool:
    return bool(_TALK.search(text))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:] if text.split(" ", 1)[0].islower() else text


def make_claim(sentence: str, passage: Passage, facts: Facts) -> Claim:
    """Find a sentence's evidence, and hold its speaker, names, numbers and polarity against it."""
    frame = _frame(sentence, facts)
    subject = frame["subject"] if frame else ""
    statement = capitalised(sentence[frame.end() :]) if frame and frame["that"] else sentence
    if facts.is_prose and frame and frame["that"] and (_is_anyone(subject) or subject.lower() in _UNNAMED):
        sentence, frame, subject = statement, None, ""
    labels = {stem(word) for name in (subject, *speakers_in(sentence, facts)) for word in words(name)}
    speaker = next(iter(speakers_in(subject, facts)), None)
    support = passage.support([each for each in content(sentence) if each not in labels], speaker)
    places = list(support.places)
    if not places or (facts.is_prose and describes_talk(sentence)):
        return Claim(None, support)
    text = _attributed(sentence, frame, speaker, places, support, passage, facts) if frame else sentence
    text = text and _with_quoted_numbers(text, passage, places)
    quotes = [passage.excerpts[place] for place in sorted(set(places))]
    premise = _premise(passage, places)
    text = text and _with_quoted_case(text, premise, facts)
    if not text or facts.invented(text) or overstates(text, passage.excerpts[places[0]].cleaned, premise):
        return Claim(None, support)
    if not all(any(q.speaker == name or names(q, name) for q in quotes) for name in speakers_in(text, facts)):
        return Claim(None, support)
    if _has_a_name_from_elsewhere(statement, places, passage, facts):
        return Claim(None, support)
    return Claim(text, support, quotes, statement, premise)


def _has_a_name_from_elsewhere(statement: str, places: list[int], passage: Passage, facts: Facts) -> bool:
    named = set(words(" ".join(facts.names(statement[:1].lower() + statement[1:])))) - facts.labels
    nearby = (passage.excerpts[place].cleaned for place in passage.around(places, _NAMED_WITHIN))
    return bool(named) and not named <= set(words(" ".join(nearby)))


def _attributed(
    sentence: str,
    frame: re.Match[str],
    speaker: str | None,
    places: list[int],
    support: Support,
    passage: Passage,
    facts: Facts,
) -> str | None:
    """The sentence as it is if the right person says it, or with the right person where that is clear."""
    subject, said_by = frame["subject"], passage.excerpts[places[0]].speaker
    unnamed = subject.lower() in _UNNAMED
    if _is_anyone(subject) and not unnamed and not speaker:
        if not settles(sentence, _premise(passage, places)):
            return sentence
        if not frame["that"]:
            return None
        lead = frame["lead"]  # one person's idea is not a decision
        return f"{lead}{_someone(said_by, lead)} said that {sentence[frame.end() :]}"
    if speaker and speaker == said_by:
        return sentence
    if not unnamed and (place := naming(subject, places, passage)) is not None:
        places.append(place)
        return sentence
    others = set(speakers_in(sentence, facts)) - {speaker}
    takes_sides = "agreed" in sentence or not (speaker or unnamed or frame["that"])
    if facts.is_prose or others or takes_sides or support.in_best < _SURE_OF_SPEAKER:
        return None
    return (
        sentence[: frame.start("subject")]
        + _someone(said_by, frame["lead"])
        + sentence[frame.end("subject") :]
    )


def _someone(speaker: str | None, lead: str) -> str:
    return speaker or ("one speaker" if lead else "One speaker")


def _is_anyone(subject: str) -> bool:
    return _NOBODY_IN_PARTICULAR.issuperset(words(subject))


def _frame(sentence: str, facts: Facts) -> re.Match[str] | None:
    """The "X said" of reported speech, where X is short enough to be a person."""
    frame = _ACCORDING.match(sentence) or _FRAME.match(sentence)
    if not frame:
        return None
    subject = words(frame["subject"])
    clause = any(
        word in FUNCTION_WORDS - _NOBODY_IN_PARTICULAR - _PRONOUNS for word in subject if len(word) > 1
    )
    plain = len(subject) <= _LONGEST_SUBJECT and not clause
    return frame if plain or frame["subject"] in facts.speakers else None


def _with_quoted_numbers(sentence: str, passage: Passage, places: list[int]) -> str | None:
    """Spell each number as the evidence does, adding to `places` the neighbour that holds it."""
    found = list(numbers(sentence))
    spellings = passage.spellings([*passage.around(places, 1), *places]) if found else {}
    for value, match in reversed(found):
        if value not in spellings:
            return None
        spelling, place = spellings[value]
        places.append(place)
        if spelling.lower() != match[0].lower():
            sentence = sentence[: match.start()] + spelling + sentence[match.end() :]
    return sentence


def _with_quoted_case(sentence: str, premise: str, facts: Facts) -> str:
    """The generator gets round a forbidden repeat with a capital: "this period of Time"."""
    said = set(re.findall(r"\w+", premise))

    def mended(word: re.Match[str]) -> str:
        lower = word[0].lower()
        return lower if lower in said and word[0] not in said and lower not in facts.labels else word[0]

    return re.sub(r"(?<=[a-z] )[A-Z][a-z]+\b(?! [A-Z])", mended, sentence)


def _premise(passage: Passage, places: list[int]) -> str:
    """The quotes, and the sentences beside the strongest, as a transcript."""
    lines, speaker = [], None
    for place in sorted({*places, *passage.around(places[:1], 1)}):
        excerpt = passage.excerpts[place]
        label = f"{excerpt.speaker}: " if excerpt.speaker and excerpt.speaker != speaker else ""
        lines.append(label + excerpt.cleaned)
        speaker = excerpt.speaker
    return " ".join(lines)
