"""Where the sentences of an English or Japanese text begin and end."""

import re

_CLOSERS = "\"'”’)\\]"
_STOP = re.compile(
    r"(?P<line>\n[ \t\r]*\n)"
    r"|(?P<wide>[。？！｡]+[」』）〕”]*|(?<=[ぁ-ヿ一-鿿])(?:[?!]+|．)[」』）〕”]*)"
    rf"|(?<![.?!…])(?P<marks>[.?!…]++)[{_CLOSERS}]*+(?=\s|$)"
)
_WORD_BEFORE = re.compile(r"[\w.'’]*\Z")
_WORD_AFTER = re.compile(r"\s*+[\"'“‘(\[]{0,3}(\w{0,20})(\.?)")
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]")  # U.S, a.m, Ph.D
_ITEM_STARTS = re.compile(r"(?:^|\n|[?!:] |\w{5}\. )[ \t]*\Z")
_QUOTATION_GOES_ON = ("と", "って", "の", "を", "が", "に", "は", "や", "など", "、")
_LONGEST_WORD = 24


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BEFORE_NAME = _words(
    "mr mrs ms mx messrs mme dr prof hon rt rev sen gov govt cllr capt lt sgt supt insp cmdr adm amb atty "
    "pres e.g i.e cf vs viz approx"
)
_CAPITALISED_BEFORE_NAME = _words("Rep Gen Col Maj Sec St Mt Ft Fr")
_BEFORE_NUMBER = _words(
    "no nos art sec fig vol p pp para ch cl ref ext est jan feb mar apr jun jul aug sep sept oct nov dec"
)
_MAY_END = _words("inc ltd co corp jr sr dept ave rd al")
_STARTERS = _words(
    "A After Also And Are As At But Can Could Did Do Does For Has Have He How However I If In Is It Its Let "
    "Many My No Now Okay Our Please She So Some Thank That The Their Then There These They This Those We "
    "Well What When Where Which Who Why Will Would Yes You"
)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end offset of each sentence, without the white space round it."""
    ends = [stop.end() for stop in _STOP.finditer(text) if _ends_sentence(text, stop)]
    spans = []
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        piece = text[start:end].lstrip()
        if piece:
            spans.append((end - len(piece), end - len(piece) + len(piece.rstrip())))
    return spans


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    if stop["line"]:
        return True
    if stop["wide"]:
        return stop["wide"][-1] in "。？！｡．?!" or not text.startswith(_QUOTATION_GOES_ON, stop.end())
    after = _WORD_AFTER.match(text, stop.end())
    assert after is not None  # every part of the pattern is optional
    following, marks = after[1], stop["marks"]
    if marks.endswith(("..", "…")) or (stop[0] != marks and marks != "."):  # trailing off, or "Why?" he said
        return not following[:1].islower()
    if marks != ".":
        return True
    before = _WORD_BEFORE.search(text, max(0, stop.start() - _LONGEST_WORD), stop.start())
    assert before is not None
    word = before[0].lstrip("'’")
    lower = word.lower()
    if lower in _BEFORE_NAME or word in _CAPITALISED_BEFORE_NAME:
        return following in _STARTERS and word in ("St", "Dr") and not after[2]  # a street
    if lower == "etc":
        return not following[:1].islower()
    if lower in _BEFORE_NUMBER:
        return not following[:1].isdigit()
    if lower in _MAY_END or _DOTTED.fullmatch(word) or (len(word) == 1 and word.isupper()):
        return following in _STARTERS and not after[2]
    return not _numbers_a_list(text, word, before.start())


def _numbers_a_list(text: str, word: str, start: int) -> bool:
    """Whether the word is the 2 of "2. Apologies"."""
    if not (word.isdigit() and len(word) <= 2):
        return False
    lead = text[max(0, start - _LONGEST_WORD) : start]
    return _ITEM_STARTS.search(lead) is not None
