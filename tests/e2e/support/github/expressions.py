"""Evaluates GitHub's `${{ }}` expressions."""

import json
import math
import re

from support.tokenizer import Tokens

TOKEN = r"'(?:''|[^'])*'|[=!]=|&&|\|\||[\w-]+"
EMBEDDED = re.compile(r"\$\{\{((?:'[^']*'|[^'])*?)\}\}")
CONSTANTS = {"true": True, "false": False, "null": None}


def as_text(value):
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _as_number(value):
    try:
        return float(value or 0)
    except (TypeError, ValueError):
        return math.nan


def _equal(left, right):
    if isinstance(left, str) and isinstance(right, str):
        return left.lower() == right.lower()
    return _as_number(left) == _as_number(right)


def _contains(whole, part):
    if isinstance(whole, list):
        return any(_equal(item, part) for item in whole)
    return as_text(part).lower() in as_text(whole).lower()


FUNCTIONS = {
    "contains": _contains,
    "startswith": lambda text, start: as_text(text).lower().startswith(as_text(start).lower()),
    "endswith": lambda text, end: as_text(text).lower().endswith(as_text(end).lower()),
    "format": lambda text, *values: text.format(*map(as_text, values)),
    "fromjson": json.loads,
    "tojson": json.dumps,
}


def evaluate(text, contexts, functions=None):
    """Only `contexts` may be named: GitHub refuses a context where it is not available."""
    expression = _Expression(Tokens(TOKEN, text), contexts, functions or {})
    value = expression.either()
    expression.tokens.finish()
    return value


def fill(text, contexts):
    return EMBEDDED.sub(lambda found: as_text(evaluate(found[1], contexts)), text)


def _member(value, name):
    if isinstance(value, list):  # after `.*`
        return [_member(item, name) for item in value]
    if not isinstance(value, dict):
        return None
    return list(value.values()) if name == "*" else value.get(name)


class _Expression:
    def __init__(self, tokens, contexts, functions):
        self.tokens = tokens
        self.names = {**CONSTANTS, **contexts}
        self.functions = {**FUNCTIONS, **functions}

    def either(self):
        value = self.both()
        while self.tokens.take("||"):
            right = self.both()
            value = value or right
        return value

    def both(self):
        value = self.comparison()
        while self.tokens.take("&&"):
            right = self.comparison()
            value = value and right
        return value

    def comparison(self):
        left = self.operand()
        if operator := self.tokens.take("==", "!="):
            return _equal(left, self.operand()) == (operator == "==")
        return left

    def operand(self):
        if self.tokens.take("!"):
            return not self.operand()
        value = self.atom()
        while opener := self.tokens.take(".", "["):
            value = _member(value, self.tokens.next() if opener == "." else self.either())
            if opener == "[":
                self.tokens.expect("]")
        return value

    def atom(self):
        token = self.tokens.next()
        if token == "(":
            value = self.either()
            self.tokens.expect(")")
            return value
        if token[0] == "'" and len(token) > 1:
            return token[1:-1].replace("''", "'")
        if token.isdigit():
            return int(token)
        if token.lower() in self.functions and self.tokens.take("("):
            return self.functions[token.lower()](*self.tokens.list_until(")", self.either))
        if token not in self.names:
            self.tokens.refuse(token)
        return self.names[token]
