"""Renaming speakers in training. QMSum's are mostly "Project Manager" or "PhD A"; users' are not."""

import re
from collections.abc import Iterable, Sequence
from random import Random

_FIRST_NAMES = """
Aaron Abigail Adam Aisha Akira Alan Alex Alice Amara Amir Ana Andre Anil Anna Ben Beth Bob Brian Carla
Carlos Carol Chen Chloe Chris Claire Dan Daniel Dave Deepa Diego Dmitri Elena Eli Emily Emma Eric Eva Farah
Fatima Felix Frank Gabriel Grace Greg Hana Hannah Hassan Helen Hiro Ian Igor Ingrid Isabel Ivan Jack James
Jamie Jane Jason Javier Jen Jessica Joe John Jordan Jose Julia Karen Kate Kenji Kevin Kim Kofi Lars Laura
Lee Leila Leo Lily Lisa Lucas Luis Maria Mark Marta Matt Maya Mei Michael Mike Mohammed Nadia Naomi Neil
Nick Nina Noah Olga Olivia Omar Pablo Pat Paul Peter Priya Rachel Raj Ravi Rebecca Rob Rosa Ryan Sam Sara
Sarah Scott Sean Sofia Steve Sunil Tara Tom Tony Uma Victor Wei Will Yuki Yusuf Zoe
"""
_LAST_NAMES = """
Adams Ahmed Ali Anderson Baker Becker Brown Campbell Carter Chang Clark Cohen Costa Davis Diaz Dubois Evans
Fischer Garcia Gomez Green Gupta Hall Hansen Harris Hill Huang Ito Ivanov Jackson Jensen Johnson Jones
Kaplan Kelly Khan King Kowalski Kumar Larsen Lewis Li Liu Lopez Martin Mehta Meyer Miller Moore Morales
Murphy Nakamura Nelson Nguyen Novak O'Brien Okafor Olsen Park Patel Perez Petrov Reed Rivera Roberts Rossi
Sanchez Sato Schmidt Shah Silva Singh Smith Suzuki Tanaka Taylor Thomas Torres Turner Walker Wang Watson
Weber White Williams Wilson Wong Wright Yang Zhang
"""
_ROLES = {
    "Project Manager": r"[Pp]roject [Mm]anager|PM",
    "Industrial Designer": r"[Ii]ndustrial [Dd]esigner",
    "User Interface": r"[Uu]ser [Ii]nterface [Dd]esigner|User Interface",
    "Marketing": r"[Mm]arketing [Ee]xpert|Marketing",
}
_LAB_LABEL = re.compile(r"(PhD|Grad|Professor|Postdoc|Undergrad) [A-Z]")


def disguise(speakers: Iterable[str], texts: Sequence[str], rng: Random) -> tuple[dict[str, str], list[str]]:
    """New labels for the speakers (names, numbers or none), and the texts rewritten to use them."""
    labels = sorted(set(speakers))
    draw = rng.random()
    if not all(label in _ROLES or _LAB_LABEL.fullmatch(label) for label in labels):
        # Real names stay, but may be hidden where no text needs them.
        words = {word for label in labels for word in re.findall(r"\w{3,}", label)}
        named = any(word in text for word in words for text in texts)
        return (dict.fromkeys(labels, "") if draw < 0.5 and not named else {}), list(texts)
    if draw < 0.35:
        return {}, list(texts)
    names = dict(zip(labels, new_labels(len(labels), draw, rng), strict=True))
    return names, [_rewrite(text, names) for text in texts]


def new_labels(count: int, draw: float, rng: Random) -> list[str]:
    firsts = rng.sample(_FIRST_NAMES.split(), count)
    if draw < 0.62:
        return [f"{first} {rng.choice(_LAST_NAMES.split())}" for first in firsts]
    if draw < 0.75:
        return firsts
    if draw < 0.82:
        form = rng.choice(["Speaker {}", "SPEAKER_{:02d}"])
        return [form.format(number) for number in rng.sample(range(count + 1), count)]
    return [""] * count


def _rewrite(text: str, names: dict[str, str]) -> str:
    mentions = {label: _ROLES.get(label, re.escape(label)) for label in names}
    professors = [label for label in names if label.startswith("Professor")]
    if len(professors) == 1:
        mentions[professors[0]] += "|[Pp]rofessor"
    previous = None

    def replace(match: re.Match[str]) -> str:
        nonlocal previous
        label = next(label for label, found in zip(names, match.groups(), strict=True) if found)
        if names[label]:
            return names[label]
        phrase = {None: "one speaker", label: "the speaker"}.get(previous, "another speaker")
        previous = label
        opens = match.start() == 0 or text.endswith(". ", 0, match.start())
        return phrase.capitalize() if opens else phrase

    anyone = "|".join(f"({pattern})" for pattern in mentions.values())
    return re.sub(rf"\b(?:[Tt]he )?(?:{anyone})\b", replace, text)
