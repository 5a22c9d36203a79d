"""A stand-in for PyPI, after Warehouse's upload, JSON and simple APIs, and tiny distributions."""

import email
import email.policy
import gzip
import hashlib
import html
import io
import re
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from packaging.utils import canonicalize_name
from packaging.version import Version

from support.server import Response, Server

SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"


def _metadata(name, version, salt):
    return f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nSummary: A test{salt}\n"


def _stem(name, version):
    return f"{re.sub(r'[-_.]+', '_', name)}-{version}"


def make_wheel(folder, name, version, tag="py3-none-any", salt=""):
    """Returns the file's path. Only `salt` changes the bytes of a given name."""
    stem = _stem(name, version)
    Path(folder).mkdir(parents=True, exist_ok=True)
    path = Path(folder) / f"{stem}-{tag}.whl"
    files = {"METADATA": _metadata(name, version, salt), "RECORD": "",
             "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"}
    with zipfile.ZipFile(path, "w") as wheel:
        for file, text in files.items():
            wheel.writestr(zipfile.ZipInfo(f"{stem}.dist-info/{file}"), text)
    return path


def make_sdist(folder, name, version, salt=""):
    stem = _stem(name, version)
    Path(folder).mkdir(parents=True, exist_ok=True)
    path = Path(folder) / f"{stem}.tar.gz"
    with gzip.GzipFile(path, "wb", mtime=0) as packed, tarfile.open(None, "w", packed) as sdist:
        for file, text in {"PKG-INFO": _metadata(name, version, salt), "setup.py": ""}.items():
            entry = tarfile.TarInfo(f"{stem}/{file}")
            entry.size = len(text.encode())
            sdist.addfile(entry, io.BytesIO(text.encode()))
    return path


@dataclass
class File:
    project: str
    version: str
    content: bytes

    @property
    def sha256(self):
        return hashlib.sha256(self.content).hexdigest()


def _form(request):
    """{field: (file name or None, bytes)}"""
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    message = email.message_from_bytes(head + request.body, policy=email.policy.HTTP)
    return {part.get_param("name", header="Content-Disposition"):
            (part.get_filename(), part.get_payload(decode=True)) for part in message.iter_parts()}


class PackageIndex(Server):
    """Takes uploads at /legacy/ (or /), from `__token__` with `token`; with None, from anyone.

    `files` is {file name: File}. Names in `deleted` cannot be used again. Put a Proxy in front
    to inject faults.
    """

    def __init__(self, token=None, json_api=True):
        self.token = token
        self.json_api = json_api
        self.files = {}
        self.deleted = set()
        super().__init__()

    def add(self, path):
        """Stores a file as if it had been uploaded earlier."""
        name, version = path.name.removesuffix(".tar.gz").split("-")[:2]
        self.files[path.name] = File(canonicalize_name(name), version, path.read_bytes())

    def handle(self, request):
        if request.matches("POST", "^/(legacy/)?$"):
            return self._upload(request)
        path = unquote(request.path)
        if found := re.fullmatch("/simple/([^/]+)/", path):
            return self._simple(found[1], request.headers.get("Accept", ""))
        if self.json_api and (found := re.fullmatch("/pypi/([^/]+)(?:/([^/]+))?/json", path)):
            return self._json(*found.groups())
        file = self.files.get(path.removeprefix("/packages/"))
        return Response(200, file.content) if file else Response(404, "Not Found")

    def _upload(self, request):
        if self.token and request.basic_auth != ("__token__", self.token):
            return Response(403, "Invalid or non-existent authentication information.")
        form = _form(request)
        name, content = form["content"]
        file = File(canonicalize_name(form["name"][1].decode()), form["version"][1].decode(),
                    content)
        faults = {
            "The digest supplied does not match.": form["sha256_digest"][1].decode() != file.sha256,
            "The use of local versions is not allowed.": Version(file.version).local,
            "Binary wheel has an unsupported platform tag.": re.search(r"-linux_\w+\.whl$", name),
            "This filename has already been used.": name in self.deleted,
            "File already exists.": self.files.get(name, file) != file,
        }
        for message, found in faults.items():
            if found:
                return Response(400, message)
        self.files[name] = file
        return Response(200, "OK")

    def _listed(self, project, version=None):
        return [(name, f"{self.url}/packages/{quote(name)}", file)
                for name, file in sorted(self.files.items())
                if file.project == canonicalize_name(project)
                and (version is None or Version(version) == Version(file.version))]

    def _simple(self, project, accept):
        listed = self._listed(project)
        if not listed:
            return Response(404, "Not Found")
        if project != canonicalize_name(project):
            return Response(301, headers={"Location": f"/simple/{canonicalize_name(project)}/"})
        if SIMPLE_JSON in accept and self.json_api:
            files = [{"filename": name, "url": url, "hashes": {"sha256": file.sha256}}
                     for name, url, file in listed]
            return Response(200, {"meta": {"api-version": "1.0"}, "name": project, "files": files},
                            {"Content-Type": SIMPLE_JSON})
        links = "".join(f'<a href="{url}#sha256={file.sha256}">{html.escape(name)}</a><br />\n'
                        for name, url, file in listed)
        return Response(200, f"<!DOCTYPE html>\n<html><body>\n{links}</body></html>\n",
                        {"Content-Type": "text/html"})

    def _json(self, project, version):
        releases = {}
        for name, url, file in self._listed(project, version):
            releases.setdefault(file.version, []).append({
                "filename": name, "url": url, "size": len(file.content),
                "digests": {"sha256": file.sha256}})
        if not releases:
            return Response(404, {"message": "Not Found"})
        newest = max(releases, key=Version)
        return Response(200, {"info": {"name": project, "version": newest},
                              "urls": releases[newest],
                              **({} if version else {"releases": releases})})
