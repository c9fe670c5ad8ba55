"""The one rule for speaker labels: what a label looks like, and how often it comes back."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from qss_runtime.read.characters import one_line, word_set

_FIELDS = word_set("""
    absent abstain abstained abstentions abstract action actions address adjourned adjournment against agenda
    also amendment annex apologies appendix applause approved article attachment attachments attendance
    attendees audio author authors ayes background bcc benefits break budget call carried category caution
    cc chapter cheering comment comments conclusion conclusions cons contact context copyright cost created
    crosstalk date dated deadline decision decisions definition description details disclaimer discussion
    due duration edit email end ended example examples excused exhibit export exported fax figure file follow
    for from fwd fyi generated goal goals guests hint http https id important impact inaudible info input
    introduction invited invitees issue issues item items key keywords kind language laughs laughter length
    links location meeting members minutes motion moved music name nay nays nb next noes noise note notes
    objective objectives option options order outcome output overview owner participants pause phase phone
    place point points present priority problem project proposal pros ps purpose rationale re reason
    recommendation recommendations recorded recording ref reference references reminder report resolution
    resolved result results risk risks roll scope second seconded section sent session silence solution
    source sources speakers start started status step steps subject summary table tags takeaways task tel
    time timeline tip title to todo topic topics total transcribed transcript transcription translation
    type unintelligible up update updated url usage venue version video vote votes warning website whereas
    yeas
    日時 場所 件名 議題 日付 出席者 欠席者 会場 資料 注 備考
""")
_ROLES = word_set("""
    administrator adviser advisor alderman analyst baroness chair chairman chairperson chairwoman clerk
    commissioner coordinator councillor councilmember councilor deputy director dr engineer facilitator hon
    host lead leader lord madam manager mayor member minister mr mrs ms officer organizer premier president
    room secretary senator sir speaker treasurer trustee
""")
_PARTICLES = word_set("al and bin da de del della den der di dos du el for la le of the ten ter van von y")
_SENTENCE_WORDS = word_set("""
    about according after again are around as asked at be because been before below but by can could did
    does except finally first following follows from had has have he here here's how however i i'm if in
    include includes including is it it's just lastly let's like means my namely no not now ok okay on one
    or our please quote read reads remember said say says see she should so thank thanks that that's then
    there there's therefore these they think third this those to today tomorrow until was we well were what
    when where which who why with would wrote yeah yes you your
""")
_ASIDE = re.compile(r"[(（\[][^()（）\[\]]*[)）\]]")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_PHONE = re.compile(r"\+?[\d*][\d* ()-]{6,20}|@\d{1,3}")
_NO_NAME = re.compile(
    r"""[?!;=<>{}`“”。、「]|://|\d:\d\d|\d/\d\d?/\d|^["#$%&*•.|-]|^\d{1,3}[.)]\s|\b[a-z]{4,}\. """
    r"|(?i:\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.? \d{1,4}(?:st|nd|rd|th|,|\d))"
)
_NAME_AND_PLACE = re.compile(r"[A-Z]\w+(?<!ed)(?: [A-Z]\w+)? (?:at|from|in|on|with)(?: [A-Z]\w*){1,3}")
_AFFILIATION = re.compile(r" [-–|/@] ")
_LONGEST_TITLE = 16


class Kind(Enum):
    NAME = auto()  # Madam Speaker, SPEAKER_01, 議長
    HANDLE = auto()  # a name in lower case, or a word or two of speech
    PHRASE = auto()  # The motion reads as follows
    FIELD = auto()  # Subject, Action items
    OTHER = auto()


class Label(NamedTuple):
    text: str
    placed: bool = False
    """It stands where speech would not, such as beside a time."""


@lru_cache(maxsize=4096)
def kind_of(label: str) -> Kind:
    if _PHONE.fullmatch(label) and not re.fullmatch(r"\d{4}-\d\d-\d\d", label):
        return Kind.HANDLE
    bare = _ASIDE.sub(" ", label).strip()
    words = _WORD.findall(bare)
    if not words or len(words) > _LONGEST_TITLE or _NO_NAME.search(bare):
        return Kind.OTHER
    folded = [word.casefold().replace("’", "'") for word in words]
    topical = folded[0] in _FIELDS
    if topical and all(word in _FIELDS or word in _PARTICLES or len(word) == 1 for word in folded):
        return Kind.FIELD
    role = has_role(bare)
    capitals = all(not word[0].islower() or word in _PARTICLES for word in words)
    if role and capitals and (folded[-1] not in _FIELDS or folded[-1] == "members"):
        return Kind.NAME
    short_name = len(words) in (2, 3) and all(word.istitle() for word in words)  # Jun He, Anna So
    if topical and not role:
        return Kind.PHRASE
    if not short_name and not _SENTENCE_WORDS.isdisjoint(folded):
        return Kind.HANDLE if _NAME_AND_PLACE.fullmatch(bare) else Kind.PHRASE
    titled = folded[-1] in _ROLES or "hon" in folded
    if titled or (capitals and len(words) <= 6 and folded[-1] not in _FIELDS):
        return Kind.NAME
    return Kind.HANDLE if len(words) <= 4 else Kind.PHRASE


def has_role(label: str) -> bool:
    return not _ROLES.isdisjoint(_WORD.findall(label.casefold()))


def find_speakers(labels: Iterable[Label]) -> dict[str, str]:
    """Map each label that names a speaker to that speaker."""
    counts = Counter(labels)
    uses: Counter[str] = Counter()
    for label, count in counts.items():
        uses[label.text.casefold()] += count
    lower_case = sum(count for label, count in counts.items() if label.text.islower())
    mostly_lower_case = lower_case > max(0.8 * counts.total(), 1)

    def speaks(label: Label) -> bool:
        kind, count = kind_of(label.text), uses[label.text.casefold()]
        if label.placed and kind is not Kind.NAME and kind_of(_AFFILIATION.split(label.text)[0]) is Kind.NAME:
            return True
        if kind is Kind.HANDLE:
            return count > 1 or label.placed or mostly_lower_case
        return kind is Kind.NAME or (kind is Kind.PHRASE and count > 2 and label.placed)

    return spellings(label.text for label in counts.elements() if speaks(label))


def spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each name to its commonest spelling, among those that differ in case, width or a final stop."""
    counts = Counter(names)
    keys = {name: one_line(unicodedata.normalize("NFKC", name)).casefold().rstrip(".") for name in counts}
    commonest: dict[str, str] = {}
    for name, _ in counts.most_common():
        commonest.setdefault(keys[name], one_line(name))
    return {name: commonest[key] for name, key in keys.items()}
