"""Keeping users' text inert wherever it is shown."""

import json
import re

_BREAKS = re.compile(r"[\t\n\r\u2028\u2029]+")
# Control codes, marks that reverse the direction of what follows, and the undecodable bytes of a file name.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*_\[\]|~#$]|^[-+=]|(?<=\d)[.)](?= |$)")
_ENTITY = re.compile(r"&(?=#?\w+;)")


def for_terminal(text: str) -> str:
    """One line, in which a control code is spelt out (`\\x1b`) and so does nothing."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], _BREAKS.sub(" ", text))


def for_markdown(text: str) -> str:
    """One line that Markdown shows as it is, in a paragraph, heading, list item or table cell."""
    text = _ENTITY.sub("&amp;", for_terminal(text).strip())

    def escape(match: re.Match[str]) -> str:
        starts_no_list = match[0] in ".)" and (match.start() > 9 or not text[: match.start()].isdigit())
        return match[0] if starts_no_list else "\\" + match[0]

    return _MARKUP.sub(escape, text).replace("<", "&lt;").replace(">", "&gt;")


def json_line(value: object) -> str:
    """One line of JSON that keeps accents readable and is safe on a terminal."""
    line = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"
