"""What the text of a variable says. It is parsed and never run."""

import ast
from collections import Counter
from functools import lru_cache

remembered = lru_cache(maxsize=4096)


@remembered
def parsed(name: str) -> ast.expr:
    """Parse a variable. What is not Python is the name of a column."""
    try:
        return ast.parse(name, mode="eval").body
    except (SyntaxError, ValueError):
        return ast.Name(name)


def _call(node: ast.AST) -> tuple[str, list[ast.expr]]:
    """Return the function that a node calls, without its module, and the arguments."""
    if not isinstance(node, ast.Call) or not node.args:
        return "", []
    return getattr(node.func, "id", getattr(node.func, "attr", "")), node.args


def _column(node: ast.AST) -> str | None:
    function, arguments = _call(node)
    if function == "Q" and isinstance(arguments[0], ast.Constant):
        return str(arguments[0].value)
    if function in ("C", "I"):
        return _column(arguments[0])
    return node.id if isinstance(node, ast.Name) else None


@remembered
def plain_column(name: str) -> str | None:
    """Return ``g`` for ``g``, ``C(g, Sum)`` and ``Q("g")``, and None for a transform."""
    return _column(parsed(name))


@remembered
def names_read(name: str) -> tuple[str, ...]:
    """Return the names in a variable that may be columns: all but those of its functions."""
    nodes = list(ast.walk(parsed(name)))
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    columns = (_column(node) for node in nodes if node not in functions)
    return tuple(dict.fromkeys(column for column in columns if column is not None))


def states_levels(name: str) -> bool:
    """Tell whether a variable lists its levels, as in ``C(g, levels=["a", "b"])``."""
    return any(keyword.arg == "levels" for keyword in getattr(parsed(name), "keywords", ()))


def is_comparison(name: str) -> bool:
    """Tell whether a variable is a truth value such as ``I(x > 0)``."""
    function, arguments = _call(parsed(name))
    return function == "I" and isinstance(arguments[0], ast.Compare)


@remembered
def operands(name: str) -> tuple[str, ...]:
    """Return what a variable multiplies, each without the functions around it.

    ``I(x**2 * np.log(a / b))`` gives ``("x", "a / b")``.
    """
    return tuple(map(ast.unparse, _operands(parsed(name)))) or (name,)


def _operands(node: ast.expr, is_inside: bool = False) -> list[ast.expr]:
    """`is_inside` a function such as a logarithm, a product is a product no more."""
    function, arguments = _call(node)
    match node:
        case ast.Constant():
            return []
        case ast.UnaryOp(_, inner) | ast.BinOp(inner, _, ast.Constant()):
            return _operands(inner, is_inside)
        case ast.BinOp(left, ast.Mult() | ast.BitAnd(), right) if not is_inside:
            return _operands(left) + _operands(right)
    if function in ("multiply", "te") and not is_inside:
        return [each for argument in arguments for each in _operands(argument)]
    is_of_one = function == "C" or all(isinstance(each, ast.Constant) for each in arguments[1:])
    if arguments and is_of_one and function != "Q":
        keeps_product = function in ("I", "center", "standardize", "scale", "square", "power")
        return _operands(arguments[0], is_inside or not keeps_product)
    return [node]


@remembered
def powers(name: str) -> dict[str, int]:
    """Read a variable as a multiple of a product of powers.

    ``I(x**2 * np.log(z) / 100)`` gives ``{"x": 2, "np.log(z)": 1}``.
    """
    return dict(_powers(parsed(name)))


def _powers(node: ast.expr) -> Counter[str]:
    def raised(base: ast.expr, exponent: int) -> Counter[str]:
        return Counter({name: power * exponent for name, power in _powers(base).items()})

    match node, _call(node):
        case ast.Constant(), _:
            return Counter()
        case _, ("I", [inner]):
            return _powers(inner)
        case ast.BinOp(left, ast.Mult(), right) | ast.BinOp(
            left, ast.Div(), ast.Constant() as right
        ), _:
            return _powers(left) + _powers(right)
        case _, ("square", [base]):
            return raised(base, 2)
        case (ast.BinOp(base, ast.Pow(), ast.Constant(exponent)), _) | (
            _,
            ("power" | "pow", [base, ast.Constant(exponent)]),
        ) if isinstance(exponent, int | float) and exponent >= 1 and exponent % 1 == 0:
            return raised(base, int(exponent))
    return Counter([_column(node) or ast.unparse(node)])
