"""Opening data whose rows stand for a population: a sample's design is followed, used or refused."""

from likelier.core.errors import LikelierError, option
from likelier.sampling.survey import Survey
from likelier.tables.names import design_columns
from likelier.tables.table import Data, Table, scan

#: The column that ``weighted`` adds.
SCALED = "(sample weight)"


def opened(data: Data, counts: str | None = None) -> Table:
    """A ``Survey`` if the data carry a design, and else a plain table."""
    table = scan(data)
    if not isinstance(table, Survey) and design_columns(table.columns):
        table = Survey(table)
    if isinstance(table, Survey) and counts is not None:
        raise LikelierError("A sample has weights of its own, so it takes no counts or weights.")
    return table


def plain(data: Data, job: str, *, if_simple: bool = True) -> Table:
    """For a job that takes every row for one independent case, as a simple random sample's are."""
    table = opened(data)
    if not isinstance(table, Survey):
        return table
    if if_simple and table.design.is_simple:
        return table.altered(table.bookkeeping)
    saved = design_columns(table.columns)
    way = f"read them with {option('ignore_design', True)}" if saved else "pass them without it"
    raise LikelierError(
        f"{job} cannot honour the design of a sample ({table.description}). To describe only these "
        f"rows and not their population, {way}."
    )


def weighted(data: Data, weights: str | None) -> tuple[Table, str | None]:
    """For a classifier: a survey's weights become frequencies that add up to its effective size."""
    table = opened(data, weights)
    if not isinstance(table, Survey):
        return table, weights
    design = table.design
    if design.is_simple:
        return table.altered(table.bookkeeping), None
    scaled = design.weights * (design.effective_size / design.weights.sum())
    note = (
        f"Used the sample's weights, scaled to its effective size of {design.effective_size:,.0f}."
    )
    return table.altered(table.bookkeeping, {SCALED: scaled}, note), SCALED
