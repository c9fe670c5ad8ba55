"""Small words that change what was said: negations, and whether a thing was settled or only raised."""

import re

from qss_runtime import cues
from qss_runtime.ground.facts import addresses
from qss_runtime.words import content

_DENIAL = re.compile(
    r"\b(?:not|no(?!,| ,)|never|none|nobody|nothing|neither|cannot|without|against|avoid\w*|prevent\w*|"
    r"oppos\w+|reject\w*|disagree\w*|dislike\w*|un(?:able|necessary|likely))\b|n['’]t\b",
    re.IGNORECASE,
)
_ALL_OF_THEM = re.compile(r"The (?:team|group)\b")
_ONESELF = re.compile(r"\b(?:I(?! (?:think|mean|guess))|[Mm]y)\b")
_WE = re.compile(r"\b(?:we|our|us|let['’]s)\b", re.IGNORECASE)
_CURRENCY = re.compile("[$£€¥]")
_SCOPE = re.compile(r"(?:\s+(?!but\b|so\b|because\b|and\b)[\w'’-]+){1,4}")
_SETTLED = re.compile(
    r"\b(?:decided|approved|passed|adopted|rejected|(?:they|team|group|all) agreed)\b", re.IGNORECASE
)
_INTENT = re.compile(
    r"\b(?:agree|decid|decision|approv|let['’]s|we(?: have to| must| will|['’](?:ll|re go)))",
    re.IGNORECASE,
)


def overstates(claim: str, best: str, premise: str) -> bool:
    """Whether the claim changes a negation, address or currency, or makes one voice a joint decision."""
    if _DENIAL.search(claim):
        if not _DENIAL.search(premise):
            return True
    elif _denied(best) & set(content(claim)):
        return True
    if _ALL_OF_THEM.match(claim) and _ONESELF.search(best) and not _WE.search(best):
        return True
    moved = set(_CURRENCY.findall(claim)) - set(premise) if _CURRENCY.search(premise) else set()
    return bool(moved) or settles(claim, premise) or any(address not in best for address in addresses(claim))


def settles(claim: str, premise: str) -> bool:
    """Whether the claim reports a decision of which its evidence shows no sign."""
    settled = _SETTLED.search(claim)
    return bool(
        settled and settled[0] not in premise and not (_INTENT.search(premise) or cues.VOTE.search(premise))
    )


def _denied(text: str) -> set[str]:
    """The stems that the text has only just after a negation."""
    scopes = [scope for denial in _DENIAL.finditer(text) if (scope := _SCOPE.match(text, denial.end()))]
    denied = [stem for scope in scopes for stem in content(scope[0])[:2]]
    everywhere = content(text)
    return {stem for stem in denied if denied.count(stem) >= everywhere.count(stem)}
