"""The ``strptime`` formats that would read a sample of dates, under each order of their parts."""

import re
from collections.abc import Iterable

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(?:(?P<weekday>mon|tue|wed|thu|fri|sat|sun)[a-z]*(?P<pause>,? ))?"
    rf"(?P<first>\d{{4}}|\d\d?|{_MONTH})(?P<gap>[-/]|\.? |\.)"
    rf"(?P<second>\d\d?|{_MONTH})(?P<later_gap>[-/]|[.,]? |\.)(?P<third>\d{{4}}|\d\d?)"
    r"(?:(?P<before_time>T|,? )\d\d?:\d\d(?P<seconds>:\d\d(?:\.\d+)?)?(?P<half> ?[ap]m)?"
    r"(?P<zone> ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?)?",
    re.IGNORECASE,
)
#: The "th" of "15th" and the "t" of "Sept", which ``strptime`` does not know.
ORNAMENTS = r"(?i)(\d|sep)(?:st|nd|rd|th|t)\b"


def date_formats(cells: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Formats by order. A cell that only one order can read, like ISO's, is known to all.

    >>> date_formats(["1/2/2024"])
    {'dmy': ('%d/%m/%Y',), 'mdy': ('%m/%d/%Y',)}
    >>> date_formats(["15 Mar 2024"])
    {'': ('%d %B %Y',)}
    """
    by_order: dict[str, dict[str, None]] = {}
    for cell in cells:
        if found := _DATE.fullmatch(re.sub(ORNAMENTS, r"\1", cell)):
            orders = _orders(found)
            for order in orders:
                key = order if len(orders) > 1 else ""
                by_order.setdefault(key, {})[_format(found, order)] = None
    certain = by_order.pop("", {})
    if not by_order and certain:
        by_order[""] = {}
    # "%Y" would take 24 for the year 24, so formats with a short year go first.
    return {
        order: tuple(sorted(formats | certain, key=lambda format: "%Y" in format))
        for order, formats in by_order.items()
    }


def _orders(found: re.Match[str]) -> list[str]:
    first, second, third = found["first"], found["second"], found["third"]
    if len(first) == 4 and first.isdigit():
        return ["ymd"] if len(third) <= 2 else []
    if len(third) == 1:
        return []
    if first.isalpha():
        return ["mdy"]
    if second.isalpha():
        return ["dmy"]
    if found["gap"] != found["later_gap"] or found["gap"] == " ":
        return []
    if found["gap"].startswith("."):  # Only day-first countries use points; 1.2.10 is a version.
        return ["dmy"] if len(third) == 4 or len(first) == len(second) == 2 else []
    short = len(first) == len(second) == len(third) == 2 and found["gap"] == "-"
    return ["dmy", "mdy", "ymd"] if short else ["dmy", "mdy"]


def _format(found: re.Match[str], order: str) -> str:
    codes = []
    for role, part in zip(order, found.group("first", "second", "third"), strict=True):
        if role == "y":
            codes.append("%Y" if len(part) == 4 else "%y")
        else:
            codes.append("%B" if part.isalpha() else f"%{role}")
    format = f"%A{found['pause']}" if found["weekday"] else ""
    format += codes[0] + found["gap"] + codes[1] + found["later_gap"] + codes[2]
    if found["before_time"]:
        format += found["before_time"] + ("%I:%M" if found["half"] else "%H:%M")
        format += ":%S%.f" if found["seconds"] else ""
        format += re.sub(r"\S+", "%p", found["half"] or "")
        format += re.sub(
            r"\S+", lambda zone: "UTC" if zone[0] == "UTC" else "%#z", found["zone"] or ""
        )
    return format
