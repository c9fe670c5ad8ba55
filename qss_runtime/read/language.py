"""Whether there is enough English to summarise."""

import re
from collections.abc import Sequence

from qss_runtime.errors import InputError
from qss_runtime.read.characters import word_set
from qss_runtime.turns import Turn

MIN_WORDS = 25

# The commonest words of English and of other languages in the Latin alphabet, without those that they share.
_ENGLISH = word_set("""
    about after all and any are because been but by can could did does don't for from get going good got had
    has have his how i'm if into it it's its just know like more need new not now of okay one other our out
    right said see she should some than thank that that's the their them then there these they think this
    those uh up very was we well were what when where which who will with would yeah yes you your
""")
_FOREIGN = word_set("""
    au avec ce cette dans de des du elle est et il je la le les mais ne nous pas pour que qui sur un une vous
    como con del el en es esta las lo los muy para pero por se una y da dos não os uma você che di gli non
    sono è auch auf das dem der ein eine für ich ist mit nicht sich sie und von wir zu aan dat een het ik
    niet ook voor wij zijn att av det ikke inte jag jeg och og på som til är ei että ja kun mutta oli ovat
    jest na nie się że jak jsem jsou že za și în este cu az egy hogy nem bir bu için ve akan dari dengan ini
    itu kita tidak untuk yang ang mga ng sa kwa wa katika và của là không yn yr mae ac agus ar bhfuil hai
    hain ka ke ki nahi amb els ut sed
""")
_WORD = re.compile(r"(?<![^\W\d_])[^\W\d_]{1,30}(?:'[a-z]{1,2})?(?![^\W\d_])")
_LETTER = re.compile(r"[^\W\d_]")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")
_SAMPLES, _SAMPLE_LENGTH = 40, 400


def check_summarisable(turns: Sequence[Turn]) -> None:
    """Refuse a document with too few words, or one that is mostly not in English."""
    text = " ".join(turn.text for turn in turns)
    step = max(len(text) // _SAMPLES, _SAMPLE_LENGTH)
    samples = [text[start : start + _SAMPLE_LENGTH] for start in range(0, len(text), step)]
    sampled = "".join(samples)
    if len(sampled) >= 60 and 2 * sum(len(sample) for sample in samples if _is_foreign(sample)) > len(
        sampled
    ):
        raise InputError("most of the text is not in English, and the model is English only")
    words = sum(bool(_WORD.search(token)) for token in sampled.split())
    if words < MIN_WORDS:
        raise InputError(f"too little text to summarise: it takes at least {MIN_WORDS} words")
    if 4 * len(_LETTER.findall(sampled)) < len(sampled) - sampled.count(" "):
        raise InputError("too little text to summarise: it is mostly symbols and numbers")


def _is_foreign(sample: str) -> bool:
    """It takes evidence of another language: a list or halting speech may have few common English words."""
    if 3 * len(_OTHER_SCRIPT.findall(sample)) > len(_LETTER.findall(sample)):
        return True
    words = _WORD.findall(sample.lower().replace("’", "'"))
    english = sum(word in _ENGLISH for word in words)
    foreign = [word for word in words if word in _FOREIGN]
    if len(set(foreign)) >= (3 if english else 2) and len(foreign) > max(english, len(words) / 20):
        return True
    distinct = set(words)
    unlike_english = sum(not word.isascii() or (len(word) > 3 and word[-1] in "aiou") for word in distinct)
    return english <= len(words) / 25 and unlike_english >= max(len(distinct) / 4, 4)
