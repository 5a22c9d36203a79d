"""A token stream for the two CI systems' expression languages."""

import re


class Refused(Exception):
    """The CI system would reject the file or the request."""


class Tokens:
    def __init__(self, pattern, text):
        self.text = text
        # Any other character becomes a token of its own, which no rule accepts.
        self._tokens = re.findall(rf"{pattern}|\S", text)

    def take(self, *wanted):
        """The next token, if it is one of `wanted`."""
        return self._tokens.pop(0) if self._tokens and self._tokens[0] in wanted else None

    def next(self):
        if not self._tokens:
            self.refuse("its end")
        return self._tokens.pop(0)

    def expect(self, wanted):
        if (token := self.next()) != wanted:
            self.refuse(token)

    def list_until(self, closer, parse):
        items = []
        while not self.take(closer):
            if items:
                self.expect(",")
            items.append(parse())
        return items

    def finish(self):
        if self._tokens:
            self.refuse(self._tokens[0])

    def refuse(self, token):
        raise Refused(f"cannot read the expression {self.text!r} at {token}")
