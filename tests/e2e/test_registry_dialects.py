"""The ways in which registries differ, and how few requests a publish needs."""

import json
import os
import pty
import subprocess

import pytest

from support import dialects
from support.dialects import BLOB, UPLOADS
from support.images import digest_of
from support.proxy import Proxy, registry_error
from support.server import Response, Server
from support.shipment import APP, LARGE, STAGE, Shipment, noise

COPY = "acme/copy"


@pytest.fixture
def shipment(vspec, make_registry):
    return Shipment(vspec, make_registry())


def uploaded(proxy):
    return sorted(request.param("digest") for request in proxy.seen("PUT", UPLOADS))


def blobs(shipment):
    return sorted({digest_of(blob) for image in shipment.images for blob in image.blobs})


def test_each_blob_moves_once_and_is_mounted_after_that(shipment, registry, proxy, closing):
    shipment.write_spec([f"dest.test/{APP}", f"dest.test/{COPY}"])
    source = closing(Proxy(shipment.source))
    shipment.stage([LARGE, b"base"]).publish(proxy, source=source)
    shipment.assert_arrived(registry)
    shipment.assert_arrived(registry, COPY)
    assert uploaded(proxy) == blobs(shipment)
    assert sorted(request.path.rsplit("/", 1)[1] for request in source.seen(None, BLOB)) == \
        blobs(shipment)
    assert proxy.connections < len(proxy.requests)


def test_no_tag_moves_before_every_registry_has_its_content(shipment, registry, make_registry,
                                                            closing):
    mirror = closing(Proxy(make_registry()))
    mirror.fail("PUT", UPLOADS, 403, "DENIED")
    shipment.write_spec([f"dest.test/{APP}", f"mirror.test/{APP}"])
    redirect = ("--redirect", f"mirror.test={mirror.url}")
    assert "mirror.test" in shipment.stage().publish(registry, *redirect, status=1).stderr
    assert registry.snapshot() == {}
    mirror.clear()
    shipment.publish(registry, *redirect)
    shipment.assert_arrived(registry)
    shipment.assert_arrived(mirror.upstream)


def test_within_one_registry_nothing_is_uploaded(vspec, registry, proxy):
    shipment = Shipment(vspec, registry).stage([LARGE])
    shipment.publish(proxy, source=proxy)
    shipment.assert_arrived(registry)
    assert not uploaded(proxy)


def test_what_the_previous_release_holds_is_not_asked_about(shipment, registry, proxy):
    shipment.stage([LARGE]).publish(proxy)
    proxy.clear()
    shipment.stage([LARGE], "1.0.1").publish(proxy)
    shipment.assert_arrived(registry)
    asked = {request.param("mount") or request.param("digest") or request.path
             for request in proxy.seen(None, "/blobs/") if request.method != "GET"}
    assert asked == {digest_of(image.blobs[0]) for image in shipment.images}


def test_a_layer_that_the_registry_has_lost_is_sent_again(shipment, registry):
    shipment.stage().publish(registry)
    lost = digest_of(shipment.images[0].blobs[1])
    assert registry.request("DELETE", APP, f"blobs/{lost}").status == 202
    shipment.stage(version="1.0.1").publish(registry)
    shipment.assert_arrived(registry)


def test_an_image_that_quay_collected_during_the_copy_is_sent_again(shipment, registry, proxy):
    """Quay keeps an untagged manifest for an hour, and then calls its index invalid."""
    def collect(request):
        assert registry.request(
            "DELETE", APP, f"manifests/{shipment.images[0].digest}").status == 202

    def answer_as_quay(request):
        response = proxy.forward(request)
        return registry_error(400, "MANIFEST_INVALID") if response.status == 400 else response

    proxy.on("PUT", "/manifests/v1.0.0", collect, times=1)
    proxy.on("PUT", "/manifests/", answer_as_quay)
    shipment.stage().publish(f"quay+{proxy.url}")
    shipment.assert_arrived(registry)


def test_the_largest_blobs_start_first(shipment, proxy):
    shipment.stage([noise(100 * size, size) for size in range(1, 41)])
    pause = proxy.pause("POST", UPLOADS, times=None)
    running = shipment.start(proxy)
    pause.wait()
    first = {request.param("mount") for request in proxy.seen("POST")}
    pause.release()
    running.wait()
    assert first <= {digest_of(blob) for image in shipment.images
                     for blob in [image.blobs[0], *image.blobs[15:41]]}


def test_blobs_that_are_redirected(shipment, registry, proxy, closing):
    source = closing(Proxy(shipment.source))
    dialects.redirect_blobs(source, closing(Server(dialects.storage_handler(shipment.source))))
    dialects.redirect_blobs(proxy, closing(Server(dialects.storage_handler(registry))))
    shipment.stage([LARGE])
    large = shipment.images[0].blobs[1]
    registry.push_blob(APP, large)
    shipment.publish(proxy, source=source)
    shipment.assert_arrived(registry)
    assert digest_of(large) not in uploaded(proxy)


def test_upload_locations_that_are_paths(shipment, make_registry):
    registry = make_registry(relative_urls=True)
    shipment.stage().publish(registry)
    shipment.assert_arrived(registry)


def test_upload_locations_that_are_bare_names(shipment, registry, proxy):
    dialects.locate_by_last_segment(proxy)
    shipment.stage().publish(proxy)
    shipment.assert_arrived(registry)


def test_uploads_that_are_redirected(shipment, registry, proxy, closing):
    storage = closing(Server(dialects.storage_handler(registry)))
    proxy.on("PUT", UPLOADS,
             lambda request: Response(307, headers={"Location": storage.url + request.target}))
    shipment.stage([LARGE]).publish(proxy)
    shipment.assert_arrived(registry)
    assert uploaded(storage) == blobs(shipment)


@pytest.mark.parametrize("status", [202, 400, 403, 500])
def test_mounts_that_are_refused(shipment, registry, proxy, status):
    if status == 202:
        dialects.ignore_mounts(proxy)
    else:
        dialects.refuse_mounts(proxy, status)
    shipment.write_spec([f"dest.test/{APP}", f"dest.test/{COPY}"])
    shipment.stage([LARGE]).publish(proxy)
    shipment.assert_arrived(registry)
    shipment.assert_arrived(registry, COPY)
    assert uploaded(proxy) == sorted(2 * blobs(shipment))


def test_answers_without_a_digest(shipment, registry, proxy, closing):
    source = closing(Proxy(shipment.source))
    dialects.omit_digests(source)
    dialects.omit_digests(proxy)
    shipment.stage().publish(proxy, source=source)
    shipment.assert_arrived(registry)
    proxy.requests.clear()
    shipment.publish(proxy, source=source)
    assert not proxy.writes


@pytest.mark.parametrize("status, code", [(409, "TAG_IMMUTABLE"), (412, "PRECONDITION"),
                                          (400, "TAG_INVALID")])
def test_immutable_tags(shipment, registry, proxy, status, code):
    proxy.lose_answer("PUT", "/manifests/v1.0.0", times=1)
    dialects.freeze_tags(proxy, status, code)
    shipment.stage().publish(proxy)
    shipment.assert_arrived(registry)

    refused = shipment.stage(version="1.0.1").publish(proxy, status=1).stderr
    assert f"{APP}:latest" in refused and code in refused
    assert registry.digest(f"{APP}:latest") == registry.digest(f"{APP}:v1.0.0")


def test_pages_without_a_link_header(shipment, registry, proxy):
    shipment.stage(version="2.0.0").publish(registry)
    dialects.page_without_links(proxy, [*(f"a{n}" for n in range(1000)), *registry.tags(APP)])
    shipment.stage(version="1.0.0").publish(proxy)
    assert registry.digest(f"{APP}:latest") == registry.digest(f"{APP}:v2.0.0")


def test_a_full_last_page_ends_a_listing_with_links(shipment, registry, proxy):
    def page(request):
        last = request.param("last")
        if last not in (None, "token"):
            return registry_error(405, "UNSUPPORTED")
        return Response(200, {"tags": [f"{last}-{n}" for n in range(1000)]},
                        {} if last else {"Link": '<?n=1000&last=token>; rel="next"'})

    proxy.on("GET", "/tags/list", page)
    shipment.stage().publish(proxy)
    shipment.assert_arrived(registry)


def test_a_folder_that_skopeo_reads(vspec, shipment, registry, skopeo, tmp_path):
    shipment.stage([LARGE]).publish(f"oci:{tmp_path}/out")
    for tag in ("v1.0.0", "latest"):
        skopeo("copy", "--all", "--dest-tls-verify=false", f"oci:{tmp_path}/out/{APP}:{tag}",
               registry.docker_url(f"{APP}:{tag}"))
    shipment.assert_arrived(registry)


def test_a_folder_that_skopeo_wrote(vspec, shipment, registry, skopeo, tmp_path):
    shipment.stage([LARGE])
    (tmp_path / "in" / STAGE).mkdir(parents=True)
    for tag in shipment.source.tags(STAGE):
        skopeo("copy", "--src-tls-verify=false", shipment.source.docker_url(f"{STAGE}:{tag}"),
               f"oci:{tmp_path}/in/{STAGE}:{tag}")
    vspec("publish", *shipment.facts, "--redirect", "stage.test=oci:in",
          "--redirect", f"dest.test={registry.url}")
    shipment.assert_arrived(registry)


def test_a_terminal_shows_progress(vspec, shipment, proxy):
    shipment.stage()
    pause = proxy.pause("PUT", UPLOADS)
    vspec.redirect(proxy)
    vspec.redirect(shipment.source, "stage.test")
    terminal, child = pty.openpty()
    with subprocess.Popen([vspec.binary, "publish", "--json", *shipment.facts], cwd=vspec.cwd,
                          env=vspec.env, stdout=subprocess.PIPE, stderr=child) as process:
        os.close(child)
        shown = b""
        while b" left\r" not in shown:
            shown += os.read(terminal, 4096)
        pause.release()
        assert json.load(process.stdout)
    os.close(terminal)
    assert process.returncode == 0 and b"\r\x1b[Kcopying: " in shown
