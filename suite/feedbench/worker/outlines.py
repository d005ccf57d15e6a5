"""Which lines of a source file are code, and what each belongs to.

This runs in the target's interpreter, since only that is sure to know the file's syntax.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from types import CodeType
from typing import Any

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass
class Statement:
    """A simple statement, or the head of a compound one."""

    lines: set[int]  # with no blank line or comment
    compiled: set[int]  # those that have instructions, and so can be seen to run
    function: str = ""  # the outermost one that it is in or heads; empty if only import runs it
    body: range = range(0)  # of the function that it heads
    # For a statement outside functions: the module's names that it makes, and makes them from.
    defines: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)


@cache
def outline(path: str) -> list[Statement]:
    with open(path, "rb") as file:
        source = file.read()
    try:
        tree = ast.parse(source)
        compiled = set(_compiled_lines(compile(tree, path, "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):  # no part of such a file can run
        return []
    written = {
        number
        for number, line in enumerate(source.splitlines(), 1)
        if line.strip() and not line.lstrip().startswith(b"#")
    }
    statements = []
    for node, scope, in_function in _walk(tree, (), False):
        lines = written.intersection(_head(node))
        statement = Statement(lines, lines & compiled, ".".join(scope) if in_function else "")
        if isinstance(node, _FUNCTIONS):
            statement.body = range(node.body[0].lineno, (node.end_lineno or 0) + 1)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            statement.imports = {(n.asname or n.name).partition(".")[0] for n in node.names}
        elif not in_function:
            simple = not _body(node)
            statement.defines = set(scope[:1]) or (_names(node, ast.Store) if simple else set())
            statement.reads = _names(node, ast.Load) if simple else set()
        if statement.compiled:
            statements.append(statement)
    return statements


def _compiled_lines(code: CodeType) -> Iterator[int]:
    yield from (line for _, _, line in code.co_lines() if line)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _compiled_lines(constant)


def _walk(
    parent: ast.AST, scope: tuple[str, ...], in_function: bool
) -> Iterator[tuple[ast.AST, tuple[str, ...], bool]]:
    """Each statement but docstrings, with the classes and the first function that hold it."""
    for node in ast.iter_child_nodes(parent):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case) and not is_docstring:
            inner = scope
            if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) and not in_function:
                inner = (*scope, node.name)
            inside = in_function or isinstance(node, _FUNCTIONS)
            yield node, inner, inside
            yield from _walk(node, inner, inside)


def _body(node: ast.AST) -> list[ast.AST]:
    return getattr(node, "body", None) or getattr(node, "cases", [])


def _head(node: Any) -> range:
    body = _body(node)
    if not body:
        return range(node.lineno, node.end_lineno + 1)
    return range(_first_line(node), max(_first_line(body[0]), _first_line(node) + 1))


def _first_line(node: Any) -> int:
    parts = [getattr(node, "pattern", node), *getattr(node, "decorator_list", ())]
    return int(min(part.lineno for part in parts))


def _names(statement: ast.AST, context: type[ast.expr_context]) -> set[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, context)}
