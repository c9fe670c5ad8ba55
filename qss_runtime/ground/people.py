"""Who a sentence mentions, and where the document names them."""

import re

from qss_runtime.ground.evidence import Excerpt, Passage
from qss_runtime.ground.facts import Facts
from qss_runtime.words import FUNCTION_WORDS, word_set, words

_INTRODUCTION = re.compile(r"\b(?:my name|this is|i am|i['’]m)\b", re.IGNORECASE)
_ACTS = re.compile(r"\w+ (?:also |then )?(?:said|thought|told|was|had|and|\w+ed that)\b")
_TITLES = word_set("the mr mrs ms dr hon councillor council member speaker")


def speakers_in(text: str, facts: Facts) -> list[str]:
    """Speakers that the text names in full, or by a first or last name."""
    running = f" {' '.join(words(text))} "
    found = [name for name in facts.speakers if f" {' '.join(words(name))} " in running]
    found = [name for name in found if not any(name != other and name in other for other in found)]
    capitals = {word.casefold() for word in re.findall(r"\b[A-Z]\w+", text)} - _TITLES - FUNCTION_WORDS
    capitals -= {word for name in found for word in words(name)}
    owners = (
        [name for name in facts.speakers if word in words(name.split("(")[0])] for word in sorted(capitals)
    )
    partly = [names[0] for names in owners if len(names) == 1]
    return list(dict.fromkeys([name for name in found if _is_meant(name, text)] + partly))


def _is_meant(label: str, text: str) -> bool:
    """A label such as Marketing, Chair or A is also an ordinary word."""
    if label.lower() in FUNCTION_WORDS and text.startswith(f"{label} "):
        return bool(_ACTS.match(text))
    name = re.escape(label)
    return bool(re.search(rf"(?<!\w){name}(?!\w)|^(?i:(?:the )?{name})(?!\w)", text))


def naming(person: str, places: list[int], passage: Passage) -> int | None:
    """The excerpt that shows a statement to be this person's, though the transcript's label does not."""
    excerpts, best = passage.excerpts, places[0]
    last = re.escape(words(person)[-1]) if words(person) else "$^"
    reports = re.compile(
        rf"(?<!thank you )(?<!thanks )(?<!madam )\b{last}\b(?:'s)? (?!i\b|you\b)\w", re.IGNORECASE
    )
    for place in (*places, best - 1):
        if place >= 0 and names(excerpts[place], person) and reports.search(excerpts[place].cleaned):
            return place
    if excerpts[best].speaker is None:  # then the speaker may be called on, or say who they are
        own = [place for place in range(best + 1) if excerpts[place].turn == excerpts[best].turn]
        introduced = [place for place in own if _INTRODUCTION.search(excerpts[place].quote)]
        return next((p for p in (*introduced, own[0] - 1) if p >= 0 and names(excerpts[p], person)), None)
    return None


def names(excerpt: Excerpt, person: str) -> bool:
    name = [
        word for word in words(person.split("(")[0]) if word not in _TITLES and word not in ("a", "and", "i")
    ]
    said = words(excerpt.cleaned)
    return bool(name) and (
        set(name) <= set(said) or (person.istitle() and len(name) == 2 and _called(excerpt, name))
    )


def _called(excerpt: Excerpt, name: list[str]) -> bool:
    """People are addressed by one of their two names."""
    return any(word.capitalize() in re.findall(r"\w+", excerpt.quote)[1:] for word in name if len(word) > 2)
