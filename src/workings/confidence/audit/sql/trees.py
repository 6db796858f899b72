"""Small helpers for sqlglot's trees."""

from collections.abc import Iterator

from sqlglot import exp


def verbatim(sql: str) -> exp.Expr:
    """A node that is written out as this text."""
    return exp.Var(this=sql)


def conjuncts(node: exp.Expr | None) -> list[exp.Expr]:
    """The conditions that a clause joins by AND."""
    if isinstance(node, exp.Where | exp.Having | exp.Qualify | exp.Paren):
        return conjuncts(node.this)
    if isinstance(node, exp.And):
        return [each for part in node.flatten() for each in conjuncts(part)]
    return [] if node is None or node == exp.true() else [node]


def remove_condition(node: exp.Expr) -> None:
    while isinstance(node.parent, exp.Paren):
        node = node.parent
    parent = node.parent
    if isinstance(parent, exp.And):
        parent.replace(parent.expression if node is parent.this else parent.this)
    elif isinstance(parent, exp.Where | exp.Having | exp.Qualify):
        parent.pop()
    else:
        node.replace(exp.true())


def walk_own(node: exp.Expr) -> Iterator[exp.Expr]:
    """A node and its descendants, without the inside of any query among those."""
    return node.dfs(prune=lambda each: each is not node and isinstance(each, exp.Query | exp.With))


def is_aggregate(node: exp.Expr) -> bool:
    """Whether this call turns a group of rows into one value, as a window function does not."""
    call = node.parent if isinstance(node.parent, exp.Filter) else node
    is_total = isinstance(node, exp.Anonymous) and node.name.lower() in ("total", "mean")
    is_windowed = (
        call is not None and isinstance(call.parent, exp.Window) and call.arg_key == "this"
    )
    return (isinstance(node, exp.AggFunc) or is_total) and not is_windowed


def has_aggregate(node: exp.Expr) -> bool:
    return not isinstance(node, exp.Query) and any(map(is_aggregate, walk_own(node)))


def negation_of(test: exp.Expr) -> exp.Expr | None:
    """The whole of a test such as `a <> b` or `NOT a IN (...)`, if it is a negative one."""
    if isinstance(test, exp.NEQ) or test.args.get("negate"):
        return test
    outer = test.parent
    while isinstance(outer, exp.Paren):
        outer = outer.parent
    return outer if isinstance(outer, exp.Not) else None


def is_negative(condition: exp.Expr) -> bool:
    """Whether a condition says what a value is not. `IS NOT NULL` says that there is one."""
    test = condition.this.unnest() if isinstance(condition, exp.Not) else condition
    return negation_of(test) is not None and not isinstance(test, exp.Is)


def tested_texts(test: exp.Expr) -> tuple[exp.Expr, list[str]] | None:
    """What `=`, `<>` or `IN` compares with texts that are written out, and those texts."""
    if isinstance(test, exp.EQ | exp.NEQ):
        subject, other = sorted((test.this, test.expression), key=lambda side: side.is_string)
        return (subject, [other.name]) if other.is_string else None
    if isinstance(test, exp.In) and test.expressions and all(e.is_string for e in test.expressions):
        return test.this, [each.name for each in test.expressions]
    return None


def ancestors(node: exp.Expr) -> Iterator[exp.Expr]:
    outer = node.parent
    while outer is not None:
        yield outer
        outer = outer.parent


def selects_of(node: exp.Expr) -> list[exp.Select]:
    """The SELECT that a query is, or those that it combines by UNION and the like."""
    node = node.unnest()
    if isinstance(node, exp.SetOperation):
        return [*selects_of(node.this), *selects_of(node.expression)]
    return [node] if isinstance(node, exp.Select) else []
