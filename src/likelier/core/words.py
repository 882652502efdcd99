"""Values, numbers and lists as they appear in sentences."""

import math
import re
from collections.abc import Iterable
from itertools import islice

# C0 and C1 controls steer a terminal; the bidirectional overrides reorder what it shows.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    r"""Spell out control codes, so that data cannot steer a terminal.

    >>> print(printable("\x1b[31mred"))
    \x1b[31mred
    """
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def quoted(value: object) -> str:
    """Show a user's value in a message: short, and without control codes."""
    text = repr(value)
    return printable(text if len(text) <= 62 else f"{text[:58]}...{text[-1]}")


def shortened(text: str, most: int) -> str:
    """Without its middle, since long names tend to differ at their ends.

    >>> shortened("monthly_income_of_applicant_2", 16)
    'monthly_in…ant_2'
    """
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def listed(values: Iterable[object], conjunction: str = "and", most: int = 8) -> str:
    """Join values as a sentence would.

    >>> listed("abc", "or"), listed(range(100), most=2)
    ("'a', 'b' or 'c'", '0, 1 and 98 more')
    """
    rest = iter(values)
    words = [quoted(value) for value in islice(rest, most)]
    if more := sum(1 for _ in rest):
        words.append(f"{more:,} more")
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def counted(count: float, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "row"), counted(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{figure(count)} {noun if count == 1 else plural or noun + 's'}"


def figure(value: float, digits: int = 3) -> str:
    """Round to significant digits, but keep every digit before the point.

    >>> figure(1234567.8), figure(0.012345), figure(2.0), figure(3e-9)
    ('1,234,568', '0.0123', '2', '3e-09')
    """
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def telling_digits(low: float | None, high: float | None) -> int:
    """Significant digits that show an interval's width to about two of its own."""
    if low is None or high is None or not 0 < high - low < math.inf:
        return 3
    return min(max(int(math.log10(max(-low, high) / (high - low)) + 2.5), 3), 15)


def p_text(p_value: float) -> str:
    """
    >>> p_text(0.2169), p_text(0.00114), p_text(1e-30)
    ('p = 0.22', 'p = 0.0011', 'p < 0.0001')
    """
    return "p < 0.0001" if p_value < 1e-4 else f"p = {figure(p_value, 2)}"


def percent(share: float, digits: int = 3) -> str:
    """A share that is not quite all never shows as 100%.

    >>> percent(0.28), percent(0.99996, 2)
    ('28%', '99.996%')
    """
    while share < 1 and figure(100 * share, digits) == "100" and digits < 17:
        digits += 1
    return f"{figure(100 * share, digits)}%"
