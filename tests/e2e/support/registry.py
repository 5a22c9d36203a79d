"""A real docker-registry on a free loopback port."""

import json
import re
import subprocess
import time

import bcrypt

from support import tokens as token_service
from support.client import Client, without_host
from support.server import PATIENCE
from support.tools import program


class Registry(Client):
    """The server, and a client that may do anything in it.

    on_disk      needed for `collect_garbage`; unlike memory, it races on concurrent rewrites
    users        {name: password} for Basic authentication
    tokens       a TokenServer, for Bearer authentication
    certificate  serve TLS
    delete       whether manifests can be deleted
    """

    def __init__(self, folder, on_disk=False, users=None, tokens=None, certificate=None,
                 delete=True, relative_urls=False):
        self.folder = folder
        storage = {"filesystem": {"rootdirectory": str(folder / "data")}} if on_disk \
            else {"inmemory": {}}
        config = {
            "version": "0.1",
            "log": {"level": "info", "accesslog": {"disabled": True}},
            "storage": {**storage, "delete": {"enabled": delete}},
            "http": {"addr": "127.0.0.1:0", "secret": "test", "relativeurls": relative_urls},
            **self._authentication(users, tokens),
        }
        if certificate:
            config["http"]["tls"] = {"certificate": str(certificate.path),
                                     "key": str(certificate.key_path)}
        self._config = folder / "config.yml"
        self._config.write_text(json.dumps(config))
        self.host = self._start()
        super().__init__(f"{'https' if certificate else 'http'}://{self.host}",
                         next(iter(users.items())) if users else None, certificate, tokens)

    def _authentication(self, users, tokens):
        if tokens:
            return {"auth": {"token": {
                "realm": f"{tokens.url}/token", "service": token_service.SERVICE,
                "issuer": token_service.ISSUER, "rootcertbundle": str(tokens.signer.path)}}}
        if users:
            path = self.folder / "htpasswd"
            path.write_text("".join(
                f"{name}:{bcrypt.hashpw(password.encode(), bcrypt.gensalt(4)).decode()}\n"
                for name, password in users.items()))
            return {"auth": {"htpasswd": {"realm": "test", "path": str(path)}}}
        return {}

    def _start(self):
        """The server picks its own port, so that parallel tests cannot race for one."""
        log = self.folder / "log"
        with log.open("w") as output:
            self._process = subprocess.Popen([program("docker-registry"), "serve", self._config],
                                             stdout=output, stderr=output, env={})
        deadline = time.monotonic() + PATIENCE
        while self._process.poll() is None and time.monotonic() < deadline:
            if found := re.search(r'listening on (127\.0\.0\.1:\d+)[",]', log.read_text()):
                return found[1]
            time.sleep(0.01)
        self.close()
        raise AssertionError(f"docker-registry did not start:\n{log.read_text()}")

    def collect_garbage(self):
        """Removes the blobs that no manifest refers to."""
        subprocess.run([program("docker-registry"), "garbage-collect", self._config], env={},
                       check=True, capture_output=True)

    def docker_url(self, ref):
        """`ref` as skopeo names it."""
        return f"docker://{self.host}/{without_host(ref)}"

    def close(self):
        self._process.kill()
        self._process.wait()
