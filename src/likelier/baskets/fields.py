"""Splitting text into items."""

import re
from collections.abc import Sequence

import polars as pl

from likelier.tables.readings import tidy


def separator_of(lines: Sequence[str]) -> str | None:
    """The mark in the most lines. A comma is also written inside names, so it needs a clear lead."""
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines]
    uses = {mark: sum(mark in line.strip() for line in bare) for mark in "\t;|,"}
    uses[","] = (uses[","] + 1) // 2
    best = max(uses, key=uses.__getitem__)
    return best if 500 * uses[best] > len(lines) else None


def split(lines: pl.Series, separator: str) -> pl.Series:
    """The fields of each line, with their quotes. Between spaces no field is empty."""
    if separator == " ":
        if not lines.str.contains('["\t]').any():
            return lines.str.strip_chars().str.split(" ")
        return lines.str.extract_all(r'"(?:[^"]|"")*"\S*|\S+')
    if not lines.str.contains('"', literal=True).any():
        return lines.str.split(separator)
    mark = f"\\x{ord(separator):02x}"
    fields = (lines + separator).str.extract_all(f'(?: *"(?:[^"]|"")*")?[^{mark}]*{mark}')
    return fields.list.eval(pl.element().str.strip_suffix(separator))


def unquoted(fields: pl.Series) -> pl.Series:
    inner = tidy(fields).str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
    return inner.fill_null(fields)


def unbracketed(lines: pl.Series) -> pl.Series:
    """Lists as Python or JSON writes them, without their brackets and with double quotes."""
    inner = lines.str.replace(r"^\s*[\[{](.*)[\]}],?\s*$", "${1}")
    return inner.str.replace_all(r"(^|, ?)'([^'\"]*)'", '${1}"${2}"')
