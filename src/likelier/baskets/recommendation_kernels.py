"""Matching rules to baskets."""

from typing import NamedTuple

from likelier.core.arrays import Codes, Ints
from likelier.core.instructions import signed
from likelier.core.jit import bare_kernel


class Book(NamedTuple):
    """The rules' antecedents and consequents, and for each item the rules filed under it, rising."""

    before_offsets: Ints
    before: Codes
    after_offsets: Ints
    after: Codes
    filed_offsets: Ints
    filed: Codes


@bare_kernel
def suggest(
    book: Book, offsets: Ints, items: Ints, first: int, top: int, marks: Ints, out: Ints
) -> int:
    """Write each basket's ``top`` items, with the first rule that gives each; return how many.

    A basket's rows are kept in order of rule, so once they are full, later rules need no look.
    ``marks`` starts as zeros, and has for each item the last basket that held it or was given it.
    """
    end = 0
    for basket in range(1, len(offsets)):
        start = end
        for entry in range(offsets[basket - 1], offsets[basket]):
            marks[0, items[entry]] = basket
        for entry in range(offsets[basket - 1], offsets[basket]):
            for place in range(
                book.filed_offsets[items[entry]], book.filed_offsets[items[entry] + 1]
            ):
                rule = signed(book.filed[place])
                if end - start == top and rule >= out[end - 1, 2]:
                    break
                needed, last = book.before_offsets[rule], book.before_offsets[rule + 1]
                while needed < last and marks[0, book.before[needed]] == basket:
                    needed += 1
                if needed < last:
                    continue
                for given in range(book.after_offsets[rule], book.after_offsets[rule + 1]):
                    item, hole = signed(book.after[given]), end
                    if marks[0, item] == basket:
                        continue
                    if marks[1, item] == basket:
                        hole = start
                        while hole < end and out[hole, 1] != item:
                            hole += 1
                        if hole < end and out[hole, 2] <= rule:
                            continue
                    marks[1, item] = basket
                    end += hole == end and end - start < top
                    while hole > start and out[hole - 1, 2] > rule:
                        out[hole, 1], out[hole, 2] = out[hole - 1, 1], out[hole - 1, 2]
                        hole -= 1
                    out[hole, 1], out[hole, 2] = item, rule
        for row in range(start, end):
            out[row, 0] = first + basket - 1
    return end
