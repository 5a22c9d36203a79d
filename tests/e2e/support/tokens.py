"""The token service of a registry with Bearer authentication."""

import time
from base64 import b64encode
from urllib.parse import parse_qs

import jwt

from support.server import Response, Server

SERVICE = "test-registry"
ISSUER = "test-issuer"
LEEWAY = 60  # docker-registry accepts a token for this many seconds after it expires


class TokenServer(Server):
    """Grants `users` ({name: password}) what they ask for; `readers` and strangers only pull.

    A token really stops working after `lifetime` seconds. `identity_token`, if set, is accepted
    as an OAuth refresh token.
    """

    def __init__(self, certificate, users, lifetime=300, readers=(), tls=False):
        self.signer = certificate
        self.users = users
        self.lifetime = lifetime
        self.readers = readers
        self.identity_token = None
        super().__init__(certificate=certificate if tls else None)

    def handle(self, request):
        if request.method == "POST":
            form = parse_qs(request.body.decode())
            known = form.get("refresh_token") == [self.identity_token]
            scopes, writer = form.get("scope", []), True
        else:
            login = request.basic_auth
            known = login is None or self.users.get(login[0]) == login[1]
            scopes, writer = request.query.get("scope", []), login and login[0] not in self.readers
        if not known:
            return Response(401, {"errors": [{"code": "UNAUTHORIZED", "message": "bad login"}]})
        scopes = " ".join(scopes).split()
        if not writer:
            scopes = [scope.rpartition(":")[0] + ":pull" for scope in scopes]
        token = self.issue(scopes, self.lifetime)
        return Response(200, {"token": token, "access_token": token, "expires_in": self.lifetime})

    def issue(self, scopes, lifetime):
        access = [{"type": kind, "name": name, "actions": actions.split(",")}
                  for kind, name, actions in (scope.split(":") for scope in scopes)]
        claims = {"iss": ISSUER, "aud": SERVICE, "sub": "test", "access": access, "nbf": 0,
                  "exp": int(time.time()) + 1 + lifetime - LEEWAY}
        chain = [b64encode(self.signer.der).decode()]
        return jwt.encode(claims, self.signer.key, "ES256", headers={"x5c": chain})
