"""Phrases that show what a stretch of a meeting is doing."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b".replace("'", "['’]"), re.IGNORECASE)


NEW_ITEM = _any_of(
    r"(?:next|first|second|third|fourth|fifth|last|final) (?:agenda )?(?:item|topic|order of business)",
    r"next (?:up|on (?:the|our|my) (?:agenda|list))",
    r"item (?:number |no\. )?(?:\d+\w?|one|two|three|four|five|six|seven|eight|nine|ten)(?:,| is)?",
    r"mov(?:e|ing) (?:right along|on)",
    r"(?:brings|takes) us to",
    r"any other business",
)
SMALL_TALK = _any_of(
    r"roll call|(?:call|take) the roll|(?:have|is) a quorum|pledge (?:of )?allegiance",
    r"call(?:ed)? .{0,60}to order",
    r"^(?:here|present)(?=\W*$)",
    r"(?:hear|see) (?:me|you|us|my screen)|(?:on|you're|was) muted?|share my screen",
    r"recording (?:in progress|stopped)",
    r"good (?:morning|afternoon|evening)|hello|hi|how are you|how's it going|how was your|(?:good)?bye",
    r"(?:wait|give it) (?:a|another) (?:few|couple|minute)|(?:people|others|folks) to join",
    r"(?:meeting is|we are|we're|stands?) adjourned|thanks,? every(?:one|body)",
)
_OUTCOME = r"(?:\w+ ){0,2}(?:carrie[sd]|passe[sd]|fail(?:s|ed)|(?:did|does)(?: not|n't) (?:pass|carry))"
VOTE = _any_of(
    rf"(?:item|bill|measure|that|it) {_OUTCOME}"
    r"(?=\W*$| unanimously| by \w+ votes| \d| \w+ (?:votes )?to \w+)",
    rf"(?:motion|amendment|resolution) (?:{_OUTCOME}|(?:is|was) (?:defeated|adopted|lost|approved))",
    r"(?:passe[sd]|approved|carrie[sd]|adopted) unanimously|unanimously (?:approved|passed|adopted)",
    r"ayes have it|^(?:carried|lost|defeated)(?=\W*$)",
    r"(?:votes?d?|vote (?:is|was)) \d+ (?:to|in favou?r|against)",
)
MOTION = _any_of(
    r"i(?: so| will|'ll| would like to|'d like to)? move|moved by",
    r"(?:a|the) motion (?:is )?(?:to|that|for)",
)
DECISION = _any_of(
    r"we(?:'ve|'re| have| are| all)* (?:decided|agreed?|resolved|settled on|approved?)",
    r"(?:it(?:'s| is| was)|that(?:'s| is)) (?:decided|agreed|settled|resolved|approved)",
    r"(?:the|our) (?:final )?decision (?:is|was)",
    r"(?:there(?:'s| is)|we have) (?:a |rough )?(?:consensus|agreement)",
    r"(?:let's|we(?:'ll| will|'re going to|'re gonna)) (?:just )?"
    r"(?:go (?:with|for|ahead)|stick (?:with|to)|adopt|drop|buy|keep|postpone|use|merge|cancel)",
    r"(?:is|are) (?:hereby )?(?:approved|adopted|postponed|deferred|rejected|cancell?ed)",
)
_TASKS = (
    "send|write|draft|prepare|submit|bring|get|check|look|follow|contact|reach|ask|email|e-mail|call|schedule|"
    "set up|create|open|file|post|update|review|fix|work on|put together|circulate|report|recruit|order|book|"
    "arrange|organi[sz]e|publish|add|find|ping|investigate|take care|have the|move the|talk to"
)
ACTION = _any_of(
    rf"(?!nobody|one)\w+(?:'ll| will|(?:'m| am| is|'s| are|'re) (?:going to|gonna)| agreed? to) "
    rf"(?:(?!not|never)\w+ )?(?:{_TASKS})",
    rf"i can (?:(?!not|never)\w+ )?(?:{_TASKS})",
    r"action items? (?:is|for|on)",
)
DEADLINE = _any_of(
    r"(?:by|before|until|on|for|to|at) (?:the )?(?:end of|next|tomorrow|tonight|\w+day|\d+(?:st|nd|rd|th)|"
    r"january|february|march|april|may|june|july|august|september|october|november|december)",
    r"(?:this|next) (?:week|month|afternoon)|tomorrow|today|after (?:the|this) (?:call|meeting)",
)
FILLER = _any_of(r"you know|i mean|like(?=,)|(?:kind|sort) of|or (?:something|whatever)|yeah")
HEDGE = _any_of(r"if|whether|unless|maybe|perhaps|might|hope|doubt|\w+n't|not yet|once(?! again)|when")
