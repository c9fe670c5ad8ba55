"""One summary sentence against its span: who is said to have said what, and what in the span bears that out."""

import re
from dataclasses import dataclass

from qss_runtime.ground.evidence import Excerpt, Passage, Support
from qss_runtime.ground.facts import Facts, numbers
from qss_runtime.words import FUNCTION_WORDS, content, stem, word_set, words

_VERBS = (
    "said|says|thought|thinks|believed|believes|suggested|proposed|mentioned|explained|noted|added|stated|"
    "indicated|expressed|pointed out|reported|announced|argued|claimed|agreed|disagreed|recommended|asked|"
    "answered|replied|responded|introduced|presented|emphasi[sz]ed|stressed|insisted|felt|informed|told|"
    "wondered|wanted|admitted|confirmed|concluded|described|discussed|talked|supposed|questioned|opposed|"
    "supported|preferred|hoped|expected|reminded|raised|shared|decided|offered|clarified|warned|thanked"
)
_FRAME = re.compile(
    r"(?P<lead>(?:\w+, |(?:Then|And|But|So) )?)(?P<subject>[^,;]{1,70}?) (?:also |then |further |first )?"
    rf"(?P<verb>{_VERBS})\b(?P<that>(?: the team| the group)? that )?"
)
_ACCORDING = re.compile(r"(?P<lead>According to )(?P<subject>[^,]{1,70})(?P<that>, )")
_PRONOUNS = word_set("he she")
_NOBODY_IN_PARTICULAR = word_set(
    "the a an one another other some all everyone they we it this team teammates group meeting members member "
    "speaker speakers participants participant people and of"
)
_TALK = re.compile(
    r"\b(?:the (?:team|group|meeting)|speakers?|teammates|participants|discuss\w+)\b", re.IGNORECASE
)
_TITLES = word_set("the mr mrs ms dr hon councillor council member speaker")
_SURE_OF_SPEAKER = 0.6
_LONGEST_SUBJECT = 5


@dataclass(frozen=True)
class Claim:
    text: str
    """The sentence, with its speaker and numbers as the evidence has them."""
    statement: str
    """The sentence without its "X said that"."""
    quotes: list[Excerpt]
    premise: str
    support: Support


def describes_talk(text: str) -> bool:
    return bool(_TALK.search(text))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:] if text.split(" ", 1)[0].islower() else text


def make_claim(sentence: str, passage: Passage, facts: Facts) -> Claim | None:
    """None when the sentence has no evidence, or a name, number or speaker that its evidence does not bear out."""
    frame = _frame(sentence, facts)
    subject = frame["subject"] if frame else ""
    statement = capitalised(sentence[frame.end() :]) if frame and frame["that"] else sentence
    if facts.is_prose:
        if frame and frame["that"] and _NOBODY_IN_PARTICULAR.union(_PRONOUNS).issuperset(words(subject)):
            sentence, frame, subject = statement, None, ""
        if describes_talk(sentence):
            return None
    mentioned = _speakers_in(sentence, facts)
    labels = {stem(word) for name in (subject, *mentioned) for word in words(name)}
    speaker = next(iter(_speakers_in(subject, facts)), None)
    support = passage.support([each for each in content(sentence) if each not in labels], speaker)
    if not support.places:
        return None
    places = list(support.places)
    if frame and not _NOBODY_IN_PARTICULAR.issuperset(words(subject)):
        named = [place for place in passage.around(places, 2) if _names(passage.excerpts[place], subject)]
        best = passage.excerpts[places[0]]
        if named and not (speaker and best.speaker == speaker):
            places.append(min(named, key=lambda place: abs(place - places[0])))
        elif not speaker or best.speaker != speaker:
            sure = support.in_best >= _SURE_OF_SPEAKER and frame["that"] and len(mentioned) <= 1
            if not (sure or subject.lower() in _PRONOUNS) or facts.is_prose:
                return None
            sentence = _with_subject(sentence, frame, best.speaker)
    respelled = _with_quoted_numbers(sentence, passage, places)
    if respelled is None or facts.invented(respelled):
        return None
    quotes = [passage.excerpts[place] for place in sorted(set(places))]
    present = (
        any(q.speaker == name or _names(q, name) for q in quotes) for name in _speakers_in(respelled, facts)
    )
    if not all(present):
        return None
    return Claim(respelled, statement, quotes, _premise(passage, places), support)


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


def _speakers_in(text: str, facts: Facts) -> list[str]:
    """Speakers that the text names in full, or by a first or last name."""
    running = f" {' '.join(words(text))} "
    found = [name for name in facts.speakers if f" {' '.join(words(name))} " in running]
    found = [name for name in found if not any(name != other and name in other for other in found)]
    capitals = {word.casefold() for word in re.findall(r"\b[A-Z]\w+", text)} - _TITLES
    capitals -= {word for name in found for word in words(name)}
    owners = (
        [name for name in facts.speakers if word in words(name.split("(")[0])] for word in sorted(capitals)
    )
    partly = [names[0] for names in owners if len(names) == 1]
    # A label such as Marketing or Chair is also an ordinary word.
    written = [
        name
        for name in found
        if name in text or text.lower().startswith((name.lower(), f"the {name.lower()}"))
    ]
    return list(dict.fromkeys(written + partly))


def _names(excerpt: Excerpt, person: str) -> bool:
    name = [word for word in words(person.split("(")[0]) if word not in _TITLES and word != "and"]
    said = words(excerpt.cleaned)
    return bool(name) and (
        set(name) <= set(said) or (person.istitle() and len(name) == 2 and _called(excerpt, name))
    )


def _called(excerpt: Excerpt, name: list[str]) -> bool:
    """People are addressed by one of their two names."""
    return any(word.capitalize() in re.findall(r"\w+", excerpt.quote)[1:] for word in name if len(word) > 2)


def _with_subject(sentence: str, frame: re.Match[str], speaker: str | None) -> str:
    subject = speaker or ("one speaker" if frame["lead"] else "One speaker")
    return sentence[: frame.start("subject")] + subject + sentence[frame.end("subject") :]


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


def _premise(passage: Passage, places: list[int]) -> str:
    """The quotes, and the sentences beside the strongest, as a transcript."""
    lines, speaker = [], None
    for place in sorted({*places, *passage.around(places[:1], 1)}):
        excerpt = passage.excerpts[place]
        label = f"{excerpt.speaker}: " if excerpt.speaker and excerpt.speaker != speaker else ""
        lines.append(label + excerpt.cleaned)
        speaker = excerpt.speaker
    return " ".join(lines)
