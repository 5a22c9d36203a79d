"""What `buildkite-agent pipeline upload` does to every string."""

import re

from support.tokenizer import Refused

NAME = r"[A-Za-z][A-Za-z0-9_]*"
TOKEN = re.compile(rf"\\\\|\\\$|\$\$|\$\{{([^}}]*)(\}}?)|\$({NAME})")


def interpolate(node, env):
    if isinstance(node, str):
        return TOKEN.sub(lambda token: _expand(token, env), node)
    if isinstance(node, list):
        return [interpolate(item, env) for item in node]
    if isinstance(node, dict):
        return {interpolate(key, env): interpolate(value, env) for key, value in node.items()}
    return node


def _expand(token, env):
    if token[3]:
        return env.get(token[3], "")
    if token[1] is None:
        return token[0] if token[0] == "\\\\" else "$"
    form = re.fullmatch(rf"({NAME})(?:(:-|-|\?)(.*)|:(\d+)(?::(\d+))?)?", token[1], re.S)
    if not form or not token[2]:
        raise Refused(f"cannot interpolate {token[0]}")
    name, operator, word, offset, length = form.groups()
    value = env.get(name)
    if operator == "?" and value is None:
        raise Refused(f"${name}: {word}")
    if (operator == "-" and value is None) or (operator == ":-" and not value):
        return interpolate(word, env)
    return (value or "")[int(offset or 0):][:int(length) if length else None]
