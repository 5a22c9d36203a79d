"""Credentials, tokens, TLS and proxies, through `publish`."""

import json
import shutil
import ssl
import time
from pathlib import Path

import pytest

from support.client import send
from support.dialects import BLOB, UPLOADS, redirect_blobs, storage_handler, upload_elsewhere
from support.proxy import Proxy, registry_error
from support.server import Response, Server
from support.shipment import APP, LARGE, Shipment, docker_login
from support.tls import Certificate
from support.tokens import TokenServer

PASSWORD = "s3cret:with colon"
USERS = {"bot": PASSWORD}
BASIC = {"WWW-Authenticate": 'Basic realm="test"'}


@pytest.fixture
def shipment(vspec, shared_registry):
    return Shipment(vspec, shared_registry).stage()


@pytest.fixture
def tokens(certificate, closing):
    return closing(TokenServer(certificate, USERS))


def certificates_folder(vspec, server):
    folder = Path(vspec.env["DOCKER_CONFIG"]) / "certs.d" / server.host
    folder.mkdir(parents=True)
    return folder


def name_directly(shipment, server, settings=None):
    """Without a redirect, so that the spec's own credentials count."""
    shipment.write_spec([f"{server.host}/{APP}"], shipment.source.host,
                        f'registry "{server.host}" {{ {settings} }}' if settings else "")


def test_htpasswd_with_dockers_config(vspec, shipment, make_registry):
    registry = make_registry(users=USERS)
    assert "without credentials" in shipment.publish(registry, status=1).stderr
    docker_login(vspec, registry, "bot", "wrong password")
    refused = shipment.publish(registry, status=1).stderr
    assert "401" in refused and "credentials of bot from" in refused and "config.json" in refused
    assert registry.snapshot() == {}

    docker_login(vspec, registry, "bot", PASSWORD)
    assert PASSWORD not in shipment.publish(registry, "--verbose").stderr
    shipment.assert_arrived(registry)


def test_the_specs_password_is_used_but_not_under_a_redirect(vspec, shipment, make_registry):
    registry = make_registry(users=USERS)
    name_directly(shipment, registry, 'username = "bot"  password = secret(TOKEN)')
    vspec.env["TOKEN"] = PASSWORD
    redirect = f"{shipment.source.host}={shipment.source.url}"
    assert "without credentials" in shipment.publish(registry, "--redirect", redirect,
                                                     status=1).stderr
    shipment.publish()
    shipment.assert_arrived(registry)


def test_tokens_over_tls_are_few_and_cover_mounts(vspec, shipment, make_registry, certificate,
                                                  closing):
    tokens = closing(TokenServer(certificate, USERS, tls=True))
    registry = make_registry(tokens=tokens, certificate=certificate)
    docker_login(vspec, registry, "bot", PASSWORD)
    shipment.write_spec([f"dest.test/{APP}", "dest.test/acme/copy"])
    assert "certs.d" in shipment.publish(registry, status=1).stderr
    assert not tokens.requests

    shutil.copy(certificate.path, certificates_folder(vspec, registry))
    shipment.publish(registry)
    shipment.assert_arrived(registry)
    shipment.assert_arrived(registry, "acme/copy")
    scopes = [request.query["scope"] for request in tokens.requests]
    assert len(scopes) <= 4 and any(len(asked) == 2 for asked in scopes)


def test_a_private_authority_adds_to_the_usual_ones(vspec, shipment, registry, certificate,
                                                    closing, tmp_path):
    private = Certificate(tmp_path)
    front = closing(Proxy(registry, certificate=private))
    storage = closing(Server(storage_handler(registry), certificate))
    upload_elsewhere(front, storage)
    shutil.copy(private.path, certificates_folder(vspec, front))
    shipment.publish(front, env={"SSL_CERT_FILE": certificate.path})
    shipment.assert_arrived(registry)
    assert storage.requests


def test_a_certificate_for_another_name_is_refused(vspec, shipment, closing, certificate):
    """The tunnel leads to a server whose certificate is trusted, but for 127.0.0.1."""
    context = certificate.server_context()

    class Tunnel(Server):
        def handle(self, request):
            connection = request._stream.raw._sock
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with context.wrap_socket(connection.dup(), server_side=True) as secured:
                heard.append(secured.recv(1024))
            raise ConnectionError

        def answer(self, request):
            self.requests.append(request)
            return self.handle(request)

    heard = []
    tunnel = closing(Tunnel())
    result = shipment.publish("https://registry.test", status=1, env={
        "https_proxy": None, "HTTPS_PROXY": tunnel.url, "SSL_CERT_FILE": certificate.path})
    assert "registry.test" in result.stderr and "certificate subject name" in result.stderr
    assert {request.target for request in tunnel.requests} == {"registry.test:443"}
    assert not any(heard)


def test_a_client_certificate(vspec, shipment, registry, certificate, closing):
    class Demanding:
        @staticmethod
        def server_context():
            context = certificate.server_context()
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(certificate.path)
            return context

    front = closing(Proxy(registry, certificate=Demanding))
    folder = certificates_folder(vspec, front)
    shutil.copy(certificate.path, folder)
    name_directly(shipment, front)
    shipment.publish(status=1)
    assert not front.requests

    shutil.copy(certificate.path, folder / "client.cert")
    assert "has no key" in shipment.publish(status=1).stderr
    shutil.copy(certificate.key_path, folder / "client.key")
    shipment.publish()
    shipment.assert_arrived(registry)


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY"])
def test_a_web_proxy_carries_all_but_loopback(shipment, registry, closing, variable):
    def relay(request):
        return send(request.method, request.target.replace("http://registry.test", registry.url, 1),
                    request.body, dict(request.headers))

    web = closing(Server(relay))
    unset = dict.fromkeys(["http_proxy", "no_proxy", "NO_PROXY"])
    shipment.publish("http://registry.test", env={**unset, variable: web.url})
    shipment.assert_arrived(registry)
    assert {request.headers["Host"] for request in web.requests} == {"registry.test"}


def test_a_token_that_expires_during_an_upload(vspec, shipment, make_registry, tokens, closing):
    tokens.lifetime = 2
    registry = make_registry(tokens=tokens)
    front = closing(Proxy(registry))
    docker_login(vspec, front, "bot", PASSWORD)
    uploaded = []

    def slowly(request):
        response = front.forward(request)
        time.sleep(5)
        uploaded.append(time.monotonic())
        return response

    front.on("PUT", UPLOADS, slowly, times=1)
    result = shipment.publish(front)
    shipment.assert_arrived(registry)
    assert tokens.requests[-1].time > uploaded[0]
    assert "copying: " in result.stderr and "\r" not in result.stderr


def test_a_token_that_ends_early_is_replaced(vspec, shipment, make_registry, tokens, closing):
    registry = make_registry(tokens=tokens)
    front = closing(Proxy(registry))
    docker_login(vspec, front, "bot", PASSWORD)
    revoked = []

    def revoke(request):
        if request.matches("PUT", UPLOADS) and not revoked:
            revoked.append(request.headers["Authorization"])
        if request.headers["Authorization"] in revoked:
            del request.headers["Authorization"]

    front.on(None, None, revoke)
    shipment.publish(front)
    shipment.assert_arrived(registry)
    assert len(tokens.requests) == 2


@pytest.mark.parametrize("has_oauth", [True, False])
def test_an_identity_token_from_a_helper(vspec, shipment, make_registry, tokens, tmp_path,
                                         has_oauth):
    tokens.identity_token = "refresh+me&=="
    if not has_oauth:
        tokens.users = {"<token>": tokens.identity_token}
        serve = tokens.handle
        tokens.handle = lambda asked: serve(asked) if asked.method == "GET" else Response(404)
    registry = make_registry(tokens=tokens)
    helper = tmp_path / "docker-credential-test"
    answer = json.dumps({"Username": "<token>", "Secret": tokens.identity_token})
    helper.write_text(f"#!/bin/sh\necho '{answer}'\n")
    helper.chmod(0o700)
    (Path(vspec.env["DOCKER_CONFIG"]) / "config.json").write_text('{"credsStore": "test"}')
    shipment.publish(registry, env={"PATH": f"{tmp_path}:{vspec.env['PATH']}"})
    shipment.assert_arrived(registry)


def test_a_wrong_password_is_tried_once(vspec, shipment, make_registry, tokens):
    registry = make_registry(tokens=tokens)
    docker_login(vspec, registry, "bot", "wrong password")
    assert "bad login" in shipment.publish(registry, status=1).stderr
    assert len(tokens.requests) == 1


def test_a_reader_is_refused_without_a_flood_of_logins(vspec, shipment, make_registry, tokens):
    tokens.readers = ["bot"]
    registry = make_registry(tokens=tokens)
    docker_login(vspec, registry, "bot", PASSWORD)
    assert "credentials of bot" in shipment.publish(registry, status=1).stderr
    assert len(tokens.requests) == 2 and registry.snapshot() == {}


@pytest.mark.parametrize("status", [401, 403])
def test_a_commands_password_is_renewed(shipment, registry, proxy, tmp_path, status):
    """The first password ends with the first upload; ECR says so with 403."""
    def check(request):
        if not request.basic_auth:
            return registry_error(401, "UNAUTHORIZED", BASIC)
        if request.basic_auth[1] == "password-1" and proxy.seen("PUT"):
            return registry_error(status, "DENIED", BASIC)

    proxy.on(None, None, check)
    calls = tmp_path / "calls"
    name_directly(shipment, proxy, 'username = "AWS"  password = command('
                  f"'echo >> {calls}; echo password-$(grep -c ^ {calls})')")
    shipment.publish()
    shipment.assert_arrived(registry)
    assert calls.read_text() == "\n\n"


def test_other_hosts_get_no_credentials(vspec, make_registry, closing):
    source, registry = make_registry(users=USERS), make_registry(users=USERS)
    source_front, front = closing(Proxy(source)), closing(Proxy(registry))
    downloads = closing(Server(storage_handler(source)))
    uploads = closing(Server(storage_handler(registry)))
    redirect_blobs(source_front, downloads)
    upload_elsewhere(front, uploads)
    for server in (source_front, front):
        docker_login(vspec, server, "bot", PASSWORD)
    shipment = Shipment(vspec, source).stage([LARGE])
    result = shipment.publish(front, "--verbose", source=source_front)
    shipment.assert_arrived(registry)
    assert downloads.seen("GET", BLOB) and uploads.seen("PUT", UPLOADS)
    assert not any("Authorization" in request.headers
                   for request in downloads.requests + uploads.requests)
    assert "signature=" not in result.stderr


def test_another_host_can_neither_page_nor_challenge_its_way_to_a_login(vspec, shipment, proxy,
                                                                        closing):
    other = closing(Server(lambda request: Response(401, headers={
        "WWW-Authenticate": f'Bearer realm="{other.url}/token"'})))
    docker_login(vspec, proxy, "bot", PASSWORD)
    proxy.on(None, None, lambda request: None if request.basic_auth else Response(401, "", BASIC))
    proxy.on("GET", "/tags/list",
             Response(200, {"tags": []}, {"Link": f'<{other.url}/page>; rel="next"'}))
    shipment.publish(proxy, status=1)
    assert [(request.path, request.headers["Authorization"]) for request in other.requests] == \
        [("/page", None)]


def test_tls_is_never_left_behind(vspec, shipment, registry, tokens, certificate, closing):
    front = closing(Proxy(registry, certificate=certificate))
    docker_login(vspec, front, "bot", PASSWORD)
    vspec.env["SSL_CERT_FILE"] = certificate.path
    front.fail(None, None, 401, headers={"WWW-Authenticate": f'Bearer realm="{tokens.url}"'})
    assert "token service without TLS" in shipment.publish(front, status=1).stderr
    front.clear()
    front.on(None, None, Response(307, headers={"Location": tokens.url}))
    assert "from HTTPS to plain HTTP" in shipment.publish(front, status=1).stderr
    assert not tokens.requests


def test_a_repository_that_hides_until_it_exists(vspec, shipment, make_registry, tokens):
    """Quay and Docker Hub grant nothing on an unknown repository, unless push is asked for."""
    issue = tokens.issue
    tokens.issue = lambda scopes, lifetime: issue([s for s in scopes if "push" in s], lifetime)
    registry = make_registry(tokens=tokens)
    assert "does not exist yet" in shipment.publish(registry, status=1).stderr
    docker_login(vspec, registry, "bot", PASSWORD)
    shipment.publish(registry, "--dry-run")
    shipment.publish(registry)
    shipment.assert_arrived(registry)
