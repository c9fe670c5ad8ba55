"""Self-contained HTML pages from the Jinja templates in `templates/`."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from qss_runtime.render.escape import for_terminal
from qss_runtime.render.wording import clock, count

_TEMPLATES = Path(__file__).with_name("templates")


@cache
def environment() -> Environment:
    """Templates escape every value, so users' text stays text."""
    templates = Environment(
        loader=PackageLoader("qss_runtime.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    templates.filters.update(clock=clock, count=count, plain=for_terminal)
    return templates


def render_page(
    template: str, *, styles: Sequence[str] = (), scripts: Sequence[str] = (), **values: object
) -> str:
    """Fill a template that extends `base.html`, with `base.css` and the named files from `templates/` inline.

    The page's security policy lets only those files run, so a `style` attribute or another script is ignored.
    """
    style, script = _inline("base.css", *styles), _inline(*scripts)
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; media-src blob:; connect-src 'self'; base-uri 'none'; form-action 'none'"
    )
    return environment().get_template(template).render(values, style=style, script=script, policy=policy)


def _inline(*names: str) -> Markup:
    return Markup("\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names))


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
