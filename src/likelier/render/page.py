"""The report: one HTML file with no script, which asks nothing of the network."""

import re
from datetime import date
from importlib.resources import files
from io import StringIO
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure

from likelier import __version__
from likelier.core.atomic import PathLike, check_destination, replacing
from likelier.core.display import html_table
from likelier.core.errors import LikelierError
from likelier.core.words import printable
from likelier.render import figures  # noqa: F401
from likelier.render.glossary import meanings
from likelier.render.picture import Chart, Given, pictures, told
from likelier.render.style import WIDTH, look

_ROWS = 100


def report(
    thing: object,
    path: PathLike,
    *,
    title: str | None = None,
    data: Any = None,
    loss: Any = None,
    columns: Any = None,
    row: int | None = None,
    prior: Any = None,
) -> None:
    """Write one offline HTML file: the answer, then pictures, tables and the method.

    Parameters
    ----------
    thing
        Anything that ``plot`` takes, or a list of them, each of which gets a section.
    title
        A line above the answer.
    data, loss, columns, row, prior
        As in ``plot``.
    """
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise LikelierError(f"A report is a web page, so end {path} in .html.")
    check_destination(path)
    things = list(thing) if isinstance(thing, list | tuple) and thing else [thing]
    given, sections, said = Given(data, loss, columns, row, prior), [], set[str]()
    for own in things:
        drawn, result = list(pictures(own, given)), told(own)
        tables = [table for table in result.shown_tables() or [result.table] if table.height]
        sections.append(
            {
                "answer": result.answer,
                "findings": [text.removeprefix("- ") for text in result.findings()],
                "pictures": [(picture, _svg(picture.chart)) for picture in drawn],
                "tables": [Markup(html_table(table, _ROWS)) for table in tables],
                "notes": [note for note in result.notes if note not in said],
                "meanings": meanings(result),
            }
        )
        said.update(result.notes)
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_plain
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    page = template.render(title=title, sections=sections, version=__version__, day=date.today())
    with replacing(path) as stream:
        stream.write(page.encode(errors="replace"))


def _plain(value: object) -> object:
    return value if isinstance(value, Markup) else printable(str(value))


def _svg(chart: Chart) -> Markup:
    """Matplotlib escapes the text. Its groups' names would repeat from picture to picture."""
    with look():
        figure = Figure((WIDTH, chart.height), layout="constrained")
        chart.draw(figure.subplots())
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text := StringIO(), format="svg", dpi=200, metadata=unsigned)
    drawing = text.getvalue()
    drawing = re.sub(r'<g id="[^"]*"', "<g", drawing[drawing.index("<svg") :])
    return Markup(re.sub(r' xmlns(?::xlink)?="[^"]*"', "", drawing, count=2))
