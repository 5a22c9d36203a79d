"""Retries, rate limits, stalls and the limits on what a registry may send."""

import json
import threading
import time

import pytest

from support import dialects
from support.dialects import BLOB, UPLOADS
from support.images import digest_of
from support.proxy import Proxy, registry_error
from support.server import Response
from support.shipment import APP, LARGE, Shipment, noise

ATTEMPTS = 6


@pytest.fixture
def shipment(vspec, shared_registry):
    return Shipment(vspec, shared_registry).stage([LARGE])


@pytest.fixture
def source(shipment, closing):
    return closing(Proxy(shipment.source))


def large_digest(shipment):
    return digest_of(shipment.images[0].blobs[1])


def test_retries_back_off_and_end(shipment, proxy):
    proxy.fail("GET", "/tags/list", 503)
    assert "503" in shipment.publish(proxy, status=1, env={"VSPEC_RETRY_DELAY_MS": 20}).stderr
    times = [request.time for request in proxy.seen("GET", "/tags/list")]
    assert len(times) == ATTEMPTS
    for n, (earlier, later) in enumerate(zip(times, times[1:])):
        assert later - earlier >= 0.014 * 2 ** n


def test_retry_after_is_obeyed(shipment, registry, proxy):
    proxy.fail("PUT", "/manifests/latest", 429, headers={"Retry-After": "1"}, times=1)
    shipment.publish(proxy)
    shipment.assert_arrived(registry)
    refused, accepted = proxy.seen("PUT", "/manifests/latest")
    assert accepted.time - refused.time >= 0.99


def test_a_wait_of_hours_is_reported_at_once(shipment, proxy):
    proxy.fail("GET", "/tags/list", 429, "TOOMANYREQUESTS", {"Retry-After": "21600"})
    assert "wait of 21600 s" in shipment.publish(proxy, status=1).stderr
    assert len(proxy.seen("GET", "/tags/list")) == 1


def test_a_rate_limit_lowers_the_concurrency(shipment, registry, proxy):
    """The registry takes two requests at a time. Without slowing down, attempts would run out."""
    seats = threading.Semaphore(2)

    def admit(request):
        if not seats.acquire(blocking=False):
            return registry_error(429, "TOOMANYREQUESTS")
        try:
            time.sleep(0.01)
            return proxy.forward(request)
        finally:
            seats.release()

    shipment.stage([noise(10, seed) for seed in range(26)])
    proxy.on(None, None, admit)
    shipment.publish(proxy)
    shipment.assert_arrived(registry)
    statuses = [request.status for request in proxy.requests]
    assert 0 < statuses.count(429) < len(statuses) / 2


@pytest.mark.parametrize("side, method, path", [("source", "GET", "/manifests/"),
                                                ("proxy", "POST", UPLOADS)])
def test_a_stalled_request_is_sent_again(request, shipment, registry, proxy, source, side, method,
                                         path):
    pause = request.getfixturevalue(side).pause(method, path)
    running = shipment.start(proxy, source=source, env={"VSPEC_STALL_TIMEOUT_MS": 1000})
    pause.wait()
    running.wait(timeout=60)
    shipment.assert_arrived(registry)


@pytest.mark.parametrize("honours_range", [True, False])
def test_a_cut_download_goes_on_without_a_second_upload(shipment, registry, proxy, source,
                                                        honours_range):
    digest = large_digest(shipment)
    source.cut("GET", digest, times=1)
    if not honours_range:
        source.on("GET", digest, lambda request: request.headers.__delitem__("Range"))
    shipment.publish(proxy, source=source)
    shipment.assert_arrived(registry)
    assert [request.status for request in source.seen("GET", digest)] == \
        [200, 206 if honours_range else 200]
    assert [request.param("digest") for request in proxy.seen("PUT", UPLOADS)].count(digest) == 1


def test_wrong_bytes_never_make_a_whole_upload(shipment, registry, proxy, source):
    digest = large_digest(shipment)
    source.corrupt("GET", digest)
    stderr = shipment.publish(proxy, source=source, status=1).stderr
    assert digest in stderr and "stage.test/ci/app: its bytes do not match its digest" in stderr
    assert not [request for request in proxy.seen("PUT", UPLOADS)
                if request.param("digest") == digest and request.status]
    assert registry.snapshot() == {}


def test_a_layer_that_the_source_lacks(shipment, registry, source):
    source.fail("GET", large_digest(shipment), 404, "BLOB_UNKNOWN")
    stderr = shipment.publish(registry, source=source, status=1).stderr
    assert "reading it from stage.test/ci/app: HTTP 404 BLOB_UNKNOWN" in stderr
    assert registry.snapshot() == {}


def test_an_upload_that_the_registry_forgot_starts_over(shipment, registry, proxy):
    proxy.fail("PUT", UPLOADS, 404, "BLOB_UPLOAD_UNKNOWN", times=3)
    shipment.publish(proxy)
    shipment.assert_arrived(registry)


def test_a_manifest_that_is_stored_under_another_digest(shipment, registry, proxy):
    other = digest_of(b"other")
    dialects.edit_answers(proxy, "PUT", "/manifests/",
                          lambda answer: answer.headers.update({"Docker-Content-Digest": other}))
    assert f"the registry stored {other}" in shipment.publish(proxy, status=1).stderr
    assert registry.digest(f"{APP}:latest") is None


@pytest.mark.parametrize("path, answer, message", [
    ("/manifests/", Response(200, b" " * ((4 << 20) + 1)), "limit of 4 MiB"),
    (BLOB, Response(200, b" " * ((8 << 20) + 1)), "limit of 8 MiB"),
    ("/manifests/", Response(307, headers={"Location": "again"}), "more than 10 redirects"),
    ("/manifests/", Response(307, headers={"Location": "ftp://127.0.0.1/"}), "no HTTP or HTTPS"),
    ("/manifests/", Response(200, "{}", {
        "Content-Type": "application/vnd.docker.distribution.manifest.v1+prettyjws"}), "schema 1"),
])
def test_answers_past_a_limit_are_refused(shipment, proxy, source, path, answer, message):
    source.on("GET", path, answer)
    assert message in shipment.publish(proxy, source=source, status=1).stderr
    assert not proxy.writes


@pytest.mark.parametrize("answer, message", [
    (Response(200, {"tags": ["a"]}, {"Link": '<?last=a>; rel="next"'}), "in a circle"),
    (Response(200, {"tags": ["a"]}, {"Link": '?last=a; rel="next"'}), "Link header"),
    (Response(200, {"name": APP}), "no list of tags"),
    (Response(200, "<html>Sign in</html>"), "no list of tags"),
    (Response(404, "404 page not found"), "HTTP 404, without the error code"),
])
def test_a_listing_that_cannot_be_whole_is_an_error(shipment, proxy, answer, message):
    proxy.on("GET", "/tags/list", answer)
    assert message in shipment.publish(proxy, status=1).stderr
    assert not proxy.writes


def test_a_gateways_404_is_no_empty_repository(shipment, registry, proxy):
    shipment.stage(version="2.0.0").publish(registry)
    proxy.on("GET", "/tags/list", Response(404, "default backend - 404"), times=3)
    shipment.stage(version="1.0.0").publish(proxy)
    assert len(proxy.seen("PUT", "/manifests/v1.0.0")) == 1
    assert not proxy.seen("PUT", "/manifests/latest")


def test_a_registrys_words_are_shown_without_control_characters(shipment, proxy):
    message = "no\x1b[2J\r\n::error::entry\u009b" + "!" * 100_000
    proxy.on(None, None, Response(403, json.dumps({"errors": [{"message": message[:200]}]})))
    stderr = shipment.publish(proxy, status=1).stderr
    assert "no [2J  ::error::entry" in stderr and stderr.replace("\n", "").isprintable()
    proxy.clear()
    proxy.on(None, None, Response(403, message))
    assert len(shipment.publish(proxy, status=1).stderr) < 5000
