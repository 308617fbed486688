"""Pages of HTML that work offline. Whatever is not `Markup` is escaped on its way in."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from numbers import Real
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gdl.render.svg import class_colour, shown
from gdl.render.wording import class_name


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


@cache
def environment() -> Environment:
    """Jinja with escaping on, the package's templates, and the filters that they use."""
    jinja = Environment(
        loader=PackageLoader("gdl.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {
        "shown": shown,
        "class_name": class_name,
        "percent": percent,
        "thousands": "{:,}".format,
    }
    jinja.globals["class_colour"] = class_colour
    return jinja


def fragment(template: str, **values: Any) -> Markup:
    return Markup(environment().get_template(template).render(values))


def asset(name: str) -> Markup:
    return Markup((files("gdl.render") / "templates" / name).read_text(encoding="utf-8"))


def page(title: str, *body: str, subtitle: str = "", script: Markup | None = None) -> str:
    """A whole document. The browser is told to fetch nothing, and to run no script but `script`."""
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    if script:
        policy += (
            f"; script-src 'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
        )
    style = asset("style.css")
    return str(
        fragment(
            "page.html", title=title, subtitle=subtitle, body=body, script=script, policy=policy, style=style
        )
    )


def section(heading: str, *body: str, note: str = "") -> Markup:
    return fragment("section.html", heading=heading, body=body, note=note)


def figures(pictures: Iterable[tuple[Markup, str]]) -> Markup:
    """Pictures side by side, each with its caption."""
    return fragment("figures.html", pictures=pictures)


def table(rows: Iterable[Mapping[str, Any]]) -> Markup:
    """Rows as the command line prints them: numbers to the right, fractions to three places."""
    rows = list(rows)
    names = list(dict.fromkeys(name for row in rows for name in row))
    numeric = {name for name in names if all(isinstance(row.get(name), Real | None) for row in rows)}
    cells = [[_cell(row.get(name)) for name in names] for row in rows]
    return fragment("table.html", names=names, numeric=numeric, rows=cells)


def _cell(value: Any) -> str:
    if value is None or isinstance(value, Markup):
        return value or ""
    return f"{value:.3f}" if isinstance(value, Real) and not hasattr(value, "__index__") else shown(value)
