"""Markdown's marks, removed without touching the lines that carry speakers and times.

A full Markdown parser would read `<nick>` and `<mask>` as HTML and drop them.
"""

import re

from qss_runtime.read.characters import unescape

HEADING = re.compile(r"#{1,6}(?:\s+|$)")

_FRONT_MATTER = re.compile(r"\A\s*--- *\n\s*[\w-]+:.*\n(?:.*\n){0,100}?--- *$", re.MULTILINE)
_SIGNS = re.compile(
    r"^(?:#{1,6} |(?:[-*>] |\[[\d:.]{4,12}\] )?(?:\*\*|__)\w|\*\w[^*\n]{0,80}:\*)|\]\(https?:"
    r"|\w:\*\*|</(?:h[1-6]|li)>",
    re.MULTILINE,
)
_TAGS = "a|b|big|blockquote|center|code|details|div|em|font|i|ol|small|span|strong|summary|u|ul"
_RULES = [
    (re.compile(pattern, re.MULTILINE | re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"<!--[^<>]{0,2000}-->|^\[[^\]\n]{1,80}\]: <?(?:https?|data):\S+$|\[\^\w{1,20}\]:?", ""),
        (r"<sup\b[^<>]{0,200}>(?:<a\b[^<>]{0,200}>)?\d{1,3}(?:</a>)?</sup>", ""),
        (r"<h[1-6]\b[^<>]{0,200}>", "\n\n# "),
        (r"</h[1-6]>|</?(?:p|li|hr)(?:\s[^<>]{0,200})?/?>", "\n\n"),
        (r"<br ?/?>", " "),
        (rf"</?(?:{_TAGS}|sub|sup)(?:\s[^<>]{{0,2000}})?>", ""),
        (r"!\[[^\[\]\n]{0,300}\](?:\([^()\s]*\)|\[\w{1,30}\])| \{#[^{}\n]{1,100}\}", ""),
        (r"\[([^\[\]\n]{1,300})\]\([^()\s]{1,2000}(?: \"[^\"\n]{0,200}\")?\)", r"\1"),
        (r"^(?:> ?(?!>)){1,8}|^ {0,3}[-*+] +(?=\*\*[^*\n]{1,80}\*\* ?\(?\d)|\\$", ""),
        (r"(?<![\\\d*])\*{2,3}(?!\*)|(?<=\d)\*\*(?![\d*])|(?<!\w)__(?=\w)|(?<=[^\s_])__(?!\w)", ""),
        (r"(?<![\w\\*])([*_])(?=\S)([^*_\n]{1,300})(?<=\S)\1(?![\w*])", r"\2"),
        (r"\\([!-/:-@\[-`{-~])", r"\1"),
    )
]


def strip_markdown(text: str) -> str:
    """Headings keep their `#`. Text with no sign of Markdown is left as it is."""
    text, front_matter = _FRONT_MATTER.subn("", text)
    if not front_matter and not _SIGNS.search(text):
        return text
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return unescape(text)
