"""Whole-number arithmetic on labels, such as ``48 * hp // max_hp``. None of it runs as code."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Collection, Mapping

from gb_pixel_env.errors import BadInput, choices

Formula = Callable[[Mapping[str, int]], int]
LENGTH_LIMIT = 500
_LARGEST = 1 << 62  # so that a corpus can store it
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: lambda a, b: a // b if b else 0,  # memory is all zeros before a game starts
    ast.Mod: lambda a, b: a % b if b else 0,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def parse_formula(
    text: str, labels: Collection[str], stands_for: Callable[[str], str] = str
) -> Formula:
    """Turn a formula into a function of the labels. Truth is 1 and falsehood 0.

    ``labels`` are the names that it may use, and ``stands_for`` says which label a name means.
    """
    if len(text) > LENGTH_LIMIT:
        raise BadInput(f"The formula is over {LENGTH_LIMIT} characters. Split it between labels.")
    try:
        tree = ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _unreadable(text) from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = stands_for(node.id)
    formula = _compile(tree.body, labels)
    return lambda values: max(-_LARGEST, min(formula(values), _LARGEST))


def _unreadable(text: str) -> BadInput:
    return BadInput(
        f"Cannot read {text!r}. A formula uses labels, whole numbers, brackets, "
        "+ - * // % & |, one of == != < <= > >=, and the words and, or, not."
    )


def _compile(node: ast.expr, labels: Collection[str]) -> Formula:
    match node:
        case ast.Constant(value=int(number)):
            return lambda _: int(number)
        case ast.Name(id=name):
            if name not in labels:
                raise BadInput(f"No earlier label is called {name!r}. {choices(name, labels)}")
            return operator.itemgetter(name)
        case ast.UnaryOp(op=ast.Not() | ast.USub() as sign, operand=operand):
            inner = _compile(operand, labels)
            return (lambda v: int(not inner(v))) if type(sign) is ast.Not else lambda v: -inner(v)
        case ast.BoolOp(op=word, values=values):
            parts = [_compile(value, labels) for value in values]
            join = all if isinstance(word, ast.And) else any
            return lambda v: int(join([part(v) for part in parts]))
        case ast.BinOp(left=a, op=op, right=b) | ast.Compare(left=a, ops=[op], comparators=[b]):
            if apply := _OPERATORS.get(type(op)):
                left, right = _compile(a, labels), _compile(b, labels)
                return lambda v: int(apply(left(v), right(v)))
    raise _unreadable(ast.unparse(node))
