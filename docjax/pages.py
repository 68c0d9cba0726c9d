"""Self-contained HTML pages. Every value is escaped, and a page may load nothing."""

import html
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

Tag = TypeVar("Tag")


def page(package: str, template: str, **values: Any) -> str:
    """From a template of `package`, which may extend this package's."""
    return _environment(package).get_template(template).render(nonce=secrets.token_hex(16), **values)


def in_notebook(page: str) -> str:
    """In a frame, so that the page's styles and the notebook's leave each other alone."""
    frame = 'title="Report" sandbox="allow-scripts" style="width: 100%; height: 34em; border: 0"'
    return f'<iframe {frame} srcdoc="{html.escape(page)}"></iframe>'


def pieces(text: str, ranges: Iterable[tuple[int, int, Tag]]) -> Iterator[tuple[str, list[Tag]]]:
    """All of `text`, cut wherever a range begins or ends, each piece with the tags of the ranges that hold it."""
    opening = defaultdict[int, list[tuple[int, Tag]]](list)
    cuts = {0, len(text)}
    for start, end, tag in ranges:
        opening[start].append((end, tag))
        cuts |= {start, end}
    active: list[tuple[int, Tag]] = []
    for start, end in pairwise(sorted(cuts)):
        active = [each for each in active + opening[start] if each[0] > start]
        yield text[start:end], [tag for _, tag in active]


@cache
def _environment(package: str) -> Any:
    import jinja2  # Only pages pay for the import.

    from docjax.terminal import figure

    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader("docjax")])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["figure"] = figure
    environment.globals["pieces"] = pieces
    return environment
