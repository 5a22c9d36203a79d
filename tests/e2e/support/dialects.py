"""Makes a proxy in front of docker-registry behave as other registries are documented to."""

import json
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from support.client import send
from support.images import OCI_INDEX, descriptor
from support.proxy import registry_error
from support.server import Response

UPLOADS = "/blobs/uploads/"
BLOB = "/blobs/sha256:"
TAG = "/manifests/(?!sha256:)"


def edit_answers(proxy, method, path, edit):
    """`edit` changes the registry's Response in place."""
    def hook(request):
        response = proxy.forward(request)
        edit(response)
        return response

    proxy.on(method, path, hook)


def redirect_blobs(proxy, storage):
    """Blobs come from another host, as from Docker Hub's and ECR's."""
    def hook(request):
        found = send("HEAD", proxy.upstream.url + request.path, None, dict(request.headers))
        if found.status == 200:
            return Response(307, headers={"Location": f"{storage.url}{request.path}?signature=s3"})

    proxy.on("GET|HEAD", BLOB, hook)


def upload_elsewhere(proxy, storage):
    def edit(response):
        if response.status == 202:
            response.headers["Location"] = response.headers["Location"].replace(proxy.url,
                                                                                storage.url)

    edit_answers(proxy, "POST", UPLOADS, edit)


def storage_handler(registry):
    """Serves the registry's content to whoever has a URL."""
    def handle(request):
        return registry.request(request.method, "any", request.target, request.body)

    return handle


def locate_by_last_segment(proxy):
    """The Location of an upload is relative to the URL that opened it."""
    def edit(response):
        if response.status == 202:
            response.headers["Location"] = response.headers["Location"].split(UPLOADS)[1]

    edit_answers(proxy, "POST", UPLOADS, edit)


def ignore_mounts(proxy):
    """A mount opens an ordinary upload."""
    def hook(request):
        request.target = request.path

    proxy.on("POST", UPLOADS, hook)


def refuse_mounts(proxy, status):
    proxy.on("POST", UPLOADS,
             lambda request: registry_error(status, "DENIED") if request.param("mount") else None)


def omit_digests(proxy):
    edit_answers(proxy, None, None,
                 lambda response: response.headers.pop("Docker-Content-Digest", None))


def freeze_tags(proxy, status=409, code="TAG_IMMUTABLE", pattern=""):
    """A tag that matches `pattern` can be written once."""
    def hook(request):
        repository, tag = re.fullmatch("/v2/(.*)/manifests/(.*)", request.path).groups()
        if re.match(pattern, tag) and proxy.upstream.digest(f"{repository}:{tag}"):
            return registry_error(status, code)

    proxy.on("PUT", TAG, hook)


def page_without_links(proxy, tags):
    """Lists `tags` by `n` and `last` alone, as the standard allows."""
    def hook(request):
        later = [tag for tag in sorted(tags) if tag > request.param("last", "")]
        return Response(200, {"tags": later[:int(request.param("n"))]})

    proxy.on("GET", "/tags/list", hook)


def referrer_entry(image):
    return {**descriptor(image.media_type, image.manifest),
            "artifactType": json.loads(image.manifest)["artifactType"]}


def serve_referrers(proxy, referrers):
    """The referrers API, one entry a page. `referrers` is {subject: [entry]}, and gains pushes."""
    def listing(request):
        entries = referrers.get(request.path.rsplit("/", 1)[1], [])
        query = dict(parse_qsl(urlsplit(request.target).query))
        page = int(query.get("page", 0))
        headers = {"Content-Type": OCI_INDEX}
        if page + 1 < len(entries):
            headers["Link"] = f'<{request.path}?{urlencode({"page": page + 1})}>; rel="next"'
        return Response(200, {"schemaVersion": 2, "manifests": entries[page:page + 1]}, headers)

    def push(request):
        response = proxy.forward(request)
        if subject := request.json().get("subject"):
            referrers.setdefault(subject["digest"], []).append(
                descriptor(request.headers["Content-Type"], request.body))
            response.headers["OCI-Subject"] = subject["digest"]
        return response

    proxy.on("GET", "/referrers/", listing)
    proxy.on("PUT", "/manifests/", push)
