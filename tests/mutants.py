"""Every small change to a function, made on its syntax tree."""

import ast

OPERATORS = [
    (ast.Add, ast.Sub, ast.Mult, ast.Div),
    (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
    (ast.And, ast.Or),
]
METHODS = [("sum", "mean", "max"), ("argmax", "argmin"), ("exp", "tanh"), ("zeros_like", "ones_like")]
WRAPPERS = ["-X", "abs(X)", "X + 1", "X.clip(min=0)", "X.clip(max=20)", "X[:-1]", "X[..., None]"]
NUMPY, TORCH = ["X[::-1]"], ["X.flip(0)", "X.detach()"]


def mutants(text, tensors):
    """The changed texts. `tensors` says whether the function works on tensors, or else on arrays."""
    (function,) = ast.parse(text).body
    names = {node.id for node in ast.walk(function) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store}
    names |= {argument.arg for argument in function.args.args}
    wrappers = [*WRAPPERS, *(TORCH if tensors else NUMPY)]
    found = set()
    for parent in list(ast.walk(function)):
        for field, value in ast.iter_fields(parent):
            for index, node in enumerate(value if isinstance(value, list) else [value]):
                if field == "func" and not isinstance(node, ast.Attribute):
                    continue
                for other in _replacements(node, sorted(names), wrappers):
                    setattr(parent, field, [*value[:index], other, *value[index + 1 :]] if value is not node else other)
                    found.add(ast.unparse(function))
                setattr(parent, field, value)
    return sorted(found - {ast.unparse(function)})


def _replacements(node, names, wrappers):
    for kinds in OPERATORS:
        if isinstance(node, kinds):
            yield from (kind() for kind in kinds)
    match node:
        case ast.Constant(int(number)):
            yield from map(ast.Constant, (number - 1, number + 1, 0))
        case ast.Name(name, ast.Load()) if name in names:
            yield from map(ast.Name, names)
        case ast.Attribute(owner, name):
            yield from (ast.Attribute(owner, other) for group in METHODS if name in group for other in group)
        case ast.BinOp(left, operator, right):
            yield from (left, right, ast.BinOp(right, operator, left))
        case ast.BoolOp(_, operands):
            yield from operands
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Subscript(array, ast.Tuple(axes), ast.Load()):
            yield ast.Subscript(array, ast.Tuple(axes[::-1]))
        case ast.Call(ast.Attribute(owner), []):
            yield owner
            yield from (ast.Call(node.func, [ast.Constant(axis)], []) for axis in (0, -1))
        case ast.Call(_, arguments):
            yield from arguments
            yield ast.Call(node.func, arguments[::-1], node.keywords)
    is_value = isinstance(node, ast.BinOp | ast.Call | ast.Subscript) or getattr(node, "id", None) in names
    if is_value and not isinstance(getattr(node, "ctx", None), ast.Store):
        for wrapper in wrappers:
            yield ast.parse(wrapper.replace("X", f"({ast.unparse(node)})"), mode="eval").body
