"""English words as the checks and the topic finder compare them."""

import re
from functools import lru_cache


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = word_set(
    "no not never none nor neither nobody nothing cannot without don doesn didn isn aren wasn weren wouldn "
    "couldn shouldn hasn haven hadn"
)
SMALL_NUMBERS = {
    word: value
    for words, values in (
        ("zero one two three four five six seven eight nine ten", range(11)),
        ("eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", range(11, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety", range(20, 100, 10)),
    )
    for word, value in zip(words.split(), values, strict=True)
}
MAGNITUDES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
NUMBER_WORDS = frozenset([*SMALL_NUMBERS, *MAGNITUDES, "point", "half", "percent", "per", "cent"])

FUNCTION_WORDS = NEGATIONS | word_set(
    """a about above actually after again against ah all almost already also although always am among an and
    another any anybody anyone anything anyway are around as at back basically be because been before being
    besides between both but by came can come comes coming could d did do does doing done down during each eh
    either else enough even ever every everybody everyone everything few finally for from further furthermore
    get gets getting go goes going gone gonna good got gotta great guess guys had has have having he hence her
    here hers herself hey hi him himself his hmm how however huh i if in indeed instead into is it its itself
    just kind kinda know let like little ll lot lots m made make makes making many may maybe me mean meanwhile
    might mm more moreover most much must my myself now of off oh ok okay on once one ones only onto or other
    others otherwise our ours out over own perhaps please pretty probably quite rather re really regarding
    right s same see shall she should since so some somebody someone something sort still stuff such sure t
    than thank thanks that the their theirs them themselves then there therefore these they thing things this
    those though through thus to too toward towards uh um under until up upon us ve very wanna was way we well
    went were what whatever when where whereas whether which while who whom whose why will with within won
    would yeah yep yes yet you your yours"""
)
REPORTING_WORDS = word_set(
    """say says said saying tell told think thinks thought thinking believe believed suggest suggested
    suggestion propose proposed mention mentioned explain explained note noted point pointed add added state
    stated indicate indicated express expressed discuss discussed discussing discussion talk talked talking
    ask asked answer answered reply replied introduce introduced present presented presentation according
    opinion opinions view views summarize summarise summary team group meeting member members speaker speakers
    participant participants teammates recommend recommended want wanted felt"""
)
"""Words with which a summary or a question reports speech. The speech itself need not contain them."""

_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=...)(?:ations?|ements?|ments?|ions?|ings?|ie[sd]|e[sd]|ly|ers?|(?<!s)s|[ey])$")
_STEM_LENGTH = 6


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


@lru_cache(1 << 16)
def stem(word: str) -> str:
    """A rough stem: enough to match `postponed` with `postponing`."""
    if word.isdigit():
        return word
    word = _ENDING.sub("", word)
    return (word[:-1] if len(word) > 3 and word[-1] == word[-2] else word)[:_STEM_LENGTH]


def content(text: str) -> list[str]:
    """The stems of the words that carry the text's subject."""
    return [stem(word) for word in words(text) if word not in FUNCTION_WORDS and word not in REPORTING_WORDS]


def overlap(one: str, other: str) -> float:
    """The share of the shorter text's subject words that the longer has too."""
    a, b = set(content(one)), set(content(other))
    return len(a & b) / max(min(len(a), len(b)), 1)
