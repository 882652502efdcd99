"""Arithmetic over a row's columns, and nothing else. Nothing is ever executed."""

import ast
import re
from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np

from likelier.core import limits
from likelier.core.arrays import Floats
from likelier.core.errors import LikelierError
from likelier.core.words import quoted

type _Value = Floats | np.float64
type _Step = np.float64 | str | tuple[np.ufunc, int]

_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?P<percent>\s*%)?"
    r"|`(?P<ticked>[^`]+)`|\[(?P<bracketed>[^\]]+)\]|(?P<name>[^\W\d][\w.]*)(?P<call>\s*\()?"
    r"|(?P<sign>[-+*/^(),×−\s])|."
)
_SIGNS = {"^": "**", "×": "*", "−": "-"}
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip
_FUNCTIONS: dict[str, np.ufunc] = {
    "min": np.minimum, "max": np.maximum, "abs": np.abs, "sqrt": np.sqrt, "log": np.log,
    "exp": np.exp,
}  # fmt: skip


class Formula:
    """Numbers, percentages, columns, ``+ - * / ^``, brackets and a few functions.

    >>> formula = Formula("max(60% * `loan amount` - deposit, 0)")
    >>> formula.columns
    ['loan amount', 'deposit']
    >>> formula({"loan amount": np.array([100.0, 10.0]), "deposit": np.array([20.0, 20.0])})
    array([40.,  0.])
    """

    def __init__(self, text: str, noun: str = "loss") -> None:
        self.text = text
        if len(text) > limits.FORMULA_LENGTH:
            raise LikelierError(
                f"The {noun} {quoted(text)} is longer than {limits.FORMULA_LENGTH} characters."
            )
        self._operands: list[np.float64 | str] = []
        #: The formula in postfix order.
        self._steps: list[_Step] = []
        try:
            if re.search(
                r"(?<![\w.])[0-9]+,[0-9]{3}\b", text
            ):  # In min(x, 1,000): one number or two?
                raise SyntaxError
            # Python's parser sees only placeholders and signs, so any word can name a column.
            self._compile(ast.parse(_TOKEN.sub(self._placeholder, text).strip(), mode="eval").body)
        except SyntaxError, RecursionError, MemoryError:
            raise LikelierError(
                f"Cannot read the {noun} {quoted(text)}. A {noun} is a number, or arithmetic over "
                f"columns with + - * / ^, brackets and {', '.join(_FUNCTIONS)}. Write decimals "
                "with a point and thousands with no mark, and put a name with spaces in `backticks`."
            ) from None
        self.columns = list(dict.fromkeys(s for s in self._steps if isinstance(s, str)))

    def _placeholder(self, token: re.Match[str]) -> str:
        if token["sign"]:
            return " " if token[0].isspace() else _SIGNS.get(token[0], token[0])
        if token["call"] and token["name"].lower() in _FUNCTIONS:
            return f" {token['name'].lower()}("
        if token["number"]:
            self._operands.append(np.float64(token["number"]) / (100 if token["percent"] else 1))
        elif not token["call"] and (name := token["ticked"] or token["bracketed"] or token["name"]):
            self._operands.append(name)
        else:
            raise SyntaxError
        return f" _{len(self._operands) - 1} "

    def _compile(self, node: ast.expr) -> None:
        match node:
            case ast.Name(name) if name.startswith("_"):
                self._steps.append(self._operands[int(name[1:])])
                return
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                function, arguments = _OPERATORS[type(operator)], [left, right]
            case ast.UnaryOp(sign, operand):
                function, arguments = _OPERATORS[type(sign)], [operand]
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                function = _FUNCTIONS[name]
                if not arguments or (len(arguments) == 1) != (function.nin == 1):
                    raise SyntaxError
            case _:
                raise SyntaxError
        for argument in arguments:
            self._compile(argument)
        self._steps.append((function, len(arguments)))

    def __call__(self, columns: Mapping[str, Floats]) -> _Value:
        """The value of each row: not finite where a column is blank, or the arithmetic undefined."""

        def applied(function: Callable[..., _Value], parts: list[_Value]) -> _Value:
            return reduce(function, parts) if len(parts) > 1 else function(*parts)

        with np.errstate(all="ignore"):
            return self.folded(lambda own: columns[own] if isinstance(own, str) else own, applied)

    def folded[Part](
        self,
        operand: Callable[[np.float64 | str], Part],
        applied: Callable[[np.ufunc, list[Part]], Part],
    ) -> Part:
        """Work it out from the inside, given what a number or a column is and what a function does."""
        stack: list[Part] = []
        for step in self._steps:
            if isinstance(step, tuple):
                stack[-step[1] :] = [applied(step[0], stack[-step[1] :])]
            else:
                stack.append(operand(step))
        return stack[0]
