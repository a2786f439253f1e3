"""Formulas: Python's syntax, walked node by node, and never executed."""

import ast
import inspect
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from trailwise.beliefs import Belief
from trailwise.errors import LimitError, StudyError, TrailwiseError, did_you_mean, listing
from trailwise.geo import Space
from trailwise.inference.groups.definitions import Group, Mixed, Split
from trailwise.study.paths import Folder
from trailwise.study.syntax import DEEPEST, NO_TEXT, Source, too_deep
from trailwise.study.vocabulary import FUNCTIONS, HYPOTHESIS_TYPES, METHODS, PATH_PARAMETERS, SPACES
from trailwise.units import is_number
from trailwise.wording import shortened

MOST_CALLS = 1_000
_LONGEST_MESSAGE = 1_000

_OPERATORS: dict[type[ast.operator], tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.Pow: ("**", operator.pow),
}
_ALLOWED = "A formula has names, numbers, text in quotes, lists, calls, and the operators *, + and **."
_CONSTANTS = {"true": "True", "false": "False", "none": "None", "null": "None"}


class Formulas:
    """Hypotheses by name. Each formula may use those before it.

    >>> formulas = Formulas()
    >>> formulas.define("popular", "target('views')", Folder())
    >>> formulas.define("both", "near(sigma='500m') * popular", Folder())
    >>> formulas.hypotheses["both"]
    near(sigma='500m') * target('views')
    """

    def __init__(self, expected: Iterable[str] = ()) -> None:
        """`expected` are the names still to come, so that one used too early is told from a typo."""
        self.hypotheses: dict[str, Any] = {}
        self.expected = set(expected)
        # With earlier hypotheses written out: thirty lines that each square the last are a billion calls.
        self.sizes: dict[str, tuple[int, int]] = {}

    def define(
        self, name: str, formula: str, folder: Folder, functions: Mapping[str, Callable[..., Any]] = FUNCTIONS
    ) -> None:
        source = Source.of(formula)
        tree, walk = source.tree(), _Walk(source, self, folder, functions)
        value = walk.value(tree, 1)
        if isinstance(value, Group):
            raise source.fault(tree, "This is a lone group. Put it in mixed(), with a group for the rest.")
        if not isinstance(value, HYPOTHESIS_TYPES):
            example = "links(read(...))" if _is_call_of(tree, "read") else "target('views')"
            raise source.fault(tree, f"This is {_kind(value)}, but must be a belief, such as {example}.")
        self.hypotheses[name], self.sizes[name] = value, (walk.calls, walk.depth)

    def adopt(self, name: str, hypothesis: Any, size: tuple[int, int] = (1, 1)) -> None:
        """Let later formulas use a hypothesis that is already made."""
        self.hypotheses[name], self.sizes[name] = hypothesis, size


def names_in(formula: str) -> set[str]:
    """The hypotheses that a formula uses, as Python's parser spells them."""
    nodes = list(ast.walk(Source.of(formula).tree()))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    return {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}


def space_of(formula: str, folder: Folder) -> Space:
    """The space that a text such as `Grid('200m')` makes."""
    source, advice = Source.of(formula), "A space is written as in Grid('200m') or Regions('tracts.shp')."
    if not re.match(r"[(\s]*[A-Za-z_][\w.]*\s*\(", source.text):
        raise StudyError(f"{formula!r:.100} is no space. {advice}")
    tree = source.tree()
    space = _Walk(source, Formulas(), folder, SPACES).value(tree, 1)
    if not isinstance(space, Space):
        raise source.fault(tree, f"This is {_kind(space)}. {advice}")
    return space


class _Walk:
    def __init__(
        self,
        source: Source,
        earlier: Formulas,
        folder: Folder,
        functions: Mapping[str, Callable[..., Any]] = FUNCTIONS,
    ) -> None:
        self.source, self.earlier, self.folder, self.functions = source, earlier, folder, functions
        self.calls = self.depth = 0

    def value(self, node: ast.expr, depth: int) -> Any:
        self._grow(isinstance(node, ast.Call), depth)
        match node:
            case ast.Constant(value=str() as text) if NO_TEXT.search(text):
                raise self.source.fault(
                    node, "This holds a character that is not text. Check its backslashes."
                )
            case ast.Constant(value=bool() | str() | None):
                return node.value
            case ast.Constant(value=int() | float() as number):
                return self._number(node, lambda: number)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [self.value(item, depth + 1) for item in items]
            case ast.Dict():
                return self._dictionary(node, depth)
            case ast.Name():
                return self._hypothesis(node, depth)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                operand = self.value(node.operand, depth + 1)
                if not is_number(operand):
                    raise self.source.fault(node, f"A sign goes before a number, not {_kind(operand)}.")
                return -operand if isinstance(node.op, ast.USub) else operand
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return self._operation(node, depth)
            case ast.BinOp(op=ast.BitXor()):
                raise self.source.fault(node, "Write a power with **, not ^.")
            case ast.Compare() | ast.BoolOp():
                raise self.source.fault(
                    node, "This is not allowed. A condition is SQL in quotes, as in when='step <= 2'."
                )
            case ast.Call():
                return self._call(node, depth)
            case ast.Attribute(attr=method) if method in METHODS:
                raise self.source.fault(node, f"{method} needs parentheses: .{method}().")
        raise self.source.fault(node, f"This is not allowed. {_ALLOWED}")

    def _grow(self, calls: int, depth: int) -> None:
        self.calls, self.depth = self.calls + calls, max(self.depth, depth)
        if self.depth > DEEPEST:
            raise too_deep()
        if self.calls > MOST_CALLS:
            raise LimitError(
                f"The formula makes over {MOST_CALLS:,} calls, with earlier hypotheses written out. "
                "Write it with fewer parts."
            )

    def _dictionary(self, node: ast.Dict, depth: int) -> dict[Any, Any]:
        entries = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if not isinstance(key, ast.Constant) or not isinstance(key.value, str | int):
                raise self.source.fault(key or value, "A key is text in quotes, as in {'footway': 2}.")
            if key.value in entries:
                raise self.source.fault(key, f"The key {key.value!r:.100} is given twice.")
            entries[key.value] = self.value(value, depth + 1)
        return entries

    def _hypothesis(self, node: ast.Name, depth: int) -> Any:
        known = self.earlier.hypotheses
        # Python's parser normalises names, so that the micro sign becomes a Greek mu.
        spelled = (each for each in known if unicodedata.normalize("NFKC", each) == node.id)
        if (name := node.id if node.id in known else next(spelled, None)) is not None:
            calls, inner_depth = self.earlier.sizes[name]
            self._grow(calls, depth + inner_depth - 1)
            return known[name]
        if node.id in self.functions:
            advice = f" To call the function, add parentheses: {_usage(node.id, self.functions[node.id])}."
        elif node.id in self.earlier.expected:
            advice = " A formula can use only the hypotheses above it."
        elif node.id.lower() in _CONSTANTS:
            advice = f" Write {_CONSTANTS[node.id.lower()]}."
        elif unusable := [each for each in known if re.sub(r"\W", "_", each) == node.id]:
            advice = f" To use {unusable[0]!r:.100} in a formula, rename it to {node.id:.100}."
        else:
            advice = did_you_mean(node.id, [*filter(str.isidentifier, known), *self.functions])
            advice = advice or f" A column's name, or other text, needs quotes: {node.id!r:.100}."
        raise self.source.fault(node, f"No earlier hypothesis is named {node.id!r:.100}.{advice}")

    def _operation(self, node: ast.BinOp, depth: int) -> Any:
        symbol, apply = _OPERATORS[type(node.op)]
        left, right = self.value(node.left, depth + 1), self.value(node.right, depth + 1)
        if is_number(left) and is_number(right):
            # In floats, 9**9**9 overflows at once.
            return self._number(node, lambda: apply(float(left), float(right)))
        if not any(isinstance(side, str | list | dict | bool | None) for side in (left, right)):
            try:
                return self._attempt(node, lambda: apply(left, right))
            except TypeError:
                pass
        for side, value in ((node.left, left), (node.right, right)):
            if isinstance(value, str) and value in self.earlier.hypotheses:
                message = "A hypothesis goes without quotes, so its name can have only letters, digits and _."
                raise self.source.fault(side, message)
        raise self.source.fault(
            node,
            f"{symbol} does not work between {_kind(left)} and {_kind(right)}. "
            "Beliefs combine as x * y, x + y, 3 * x and x ** 2.",
        )

    def _number(self, node: ast.expr, compute: Callable[[], Any]) -> Any:
        try:
            if math.isfinite(number := compute()):
                return number
        except (ArithmeticError, TypeError):
            pass
        raise self.source.fault(node, "This is not a finite number.")

    def _call(self, node: ast.Call, depth: int) -> Any:
        name, function = self._callee(node.func, depth)
        signature = inspect.signature(function)
        usage = _usage(name, function)
        arguments = [self.value(argument, depth + 1) for argument in node.args]
        keywords: dict[str, Any] = {}
        for keyword in node.keywords:
            if keyword.arg is None:
                raise self.source.fault(keyword, f"This is not allowed. {_ALLOWED}")
            if keyword.arg in keywords:
                raise self.source.fault(keyword, f"{name}() is given {keyword.arg!r} twice.")
            if keyword.arg not in signature.parameters:
                advice = did_you_mean(keyword.arg, signature.parameters) or f" It is {usage}."
                raise self.source.fault(keyword, f"{name}() has no keyword {keyword.arg!r:.100}.{advice}")
            keywords[keyword.arg] = self.value(keyword.value, depth + 1)
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as fault:
            raise self.source.fault(node, f"This call does not fit {usage}: {fault}.") from None
        for parameter in PATH_PARAMETERS:
            if isinstance(path := bound.arguments.get(parameter), str):
                bound.arguments[parameter] = self._attempt(node, lambda: self.folder.resolve(path))
        try:
            return self._attempt(node, lambda: function(*bound.args, **bound.kwargs))
        except TypeError as fault:
            raise self.source.fault(node, f"An argument does not fit {usage}: {fault}.") from None

    def _callee(self, node: ast.expr, depth: int) -> tuple[str, Callable[..., Any]]:
        match node:
            case ast.Name(id=name) if name in self.functions:
                return name, self.functions[name]
            case ast.Name(id=name) if name in self.earlier.hypotheses:
                message = f"{name!r} is a hypothesis, so write it without parentheses."
            case ast.Name(id=name):
                advice = did_you_mean(name, self.functions) or f" There are {listing(self.functions, 30)}."
                message = f"A formula has no function {name!r:.100}.{advice}"
            case ast.Attribute(value=ast.Name(id=prefix), attr=name) if name in self.functions:
                message = f"Write {name}(...) alone, without '{prefix:.100}.'."
            case ast.Attribute(attr=name) if name in METHODS:
                owner = self.value(node.value, depth + 1)
                if hasattr(owner, name):
                    return name, getattr(owner, name)
                message = f"{name}() is for a belief, not {_kind(owner)}."
            case ast.Attribute(attr=name):
                advice = did_you_mean(name, METHODS) or f" There is only {listing(METHODS)}."
                message = f"A formula has no method {name!r:.100}.{advice}"
            case _:
                message = "Only a function can be called. Is a * missing?"
        raise self.source.fault(node, message)

    def _attempt(self, node: ast.expr, build: Callable[[], Any]) -> Any:
        """What `build` makes, or its complaint with the node underlined."""
        try:
            return build()
        except TrailwiseError as fault:
            fault.args = self.source.fault(node, shortened(str(fault), _LONGEST_MESSAGE)).args
            raise


def _usage(name: str, function: Callable[..., Any]) -> str:
    """A signature without its types: `near(sigma='500m', lat='lat', ...)`."""
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return f"{name}{inspect.Signature(bare)}"


def _is_call_of(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == name


def _kind(value: object) -> str:
    if value is None or isinstance(value, bool):
        return str(value)
    kinds = ((str, "text"), (int | float, "a number"), (list, "a list"), (FUNCTIONS["read"], "a table"))
    made = ((Belief, "a belief"), (Mixed | Split, "a hypothesis with groups"))
    known = (word for kind, word in (*kinds, *made) if isinstance(value, kind))  # type: ignore[arg-type]
    return next(known, f"a {type(value).__name__.lower()}")
