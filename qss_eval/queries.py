"""The wording of a query: its schema, and whether it is a question of its own."""

import re

# The paper's own expressions are unpublished; these follow its three examples.
_SCHEMAS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"^summari[sz]e (?:the (?:\w+'s? )?(?:discussion|presentation)s? (?:about|on|of) "
        r"|what was said (?:about|on) )?",
        r"^what (?:was|were) the (?:conclusion|decision|advantage|disadvantage)s? of "
        r"(?:the discussion (?:about|on) )?",
        r"^(?:what|why) did (?:the (?:meeting|group|team) )?",
        r"\b(?:think (?:of|about)|discuss(?: about)?|(?:recommend|suggest) to do|decide to"
        r"|(?:dis)?agree with) ",
        r"'s opinions? towards?\b| and why\b|\bwhen (?:discussing|talking)(?: about)? ",
    )
]
_ASKS = re.compile(
    r"(?:^|, )(?:(?:to|in|on|for|by|at|with|from|under) )?(?:what|why|how|who|whom|whose|when|where|which"
    r"|is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)\b",
    re.IGNORECASE,
)
_TEMPLATE = re.compile(
    r"summari[sz]e\b|what (?:was|is) (?:said|discussed)\b"
    r"|what did (?:they|the (?:team|group|meeting|speakers?)) (?:say|discuss|talk)\b",
    re.IGNORECASE,
)


def without_schema(query: str) -> str:
    """A query's content: "What did P think of X?" becomes "P X?"."""
    for schema in _SCHEMAS:
        query = schema.sub(" ", query.strip())
    return " ".join(query.split())


def is_whole_question(query: str) -> bool:
    """Whether it has four words or more, opens a clause as a question does, and ends in a question mark."""
    return query.rstrip().endswith("?") and len(query.split()) >= 4 and bool(_ASKS.search(query.lstrip()))


def is_template(query: str) -> bool:
    """Whether it only asks what was said about a heading."""
    return bool(_TEMPLATE.match(query.lstrip()))
