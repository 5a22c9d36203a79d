"""Only the registry's own word counts: not a gateway's 404, nor a login page's 200."""

import time

import pytest

from support import dialects
from support.dialects import BLOB, TAG
from support.releases import commit_of, outcomes, written_tags
from support.server import Response

BARE_404 = Response(404, "default backend - 404")
PAGE = Response(200, "<html>Sign in</html>", {"Content-Type": "text/html"})
NO_CODE = "HTTP 404, without the error code"


def freeze_listing(proxy, registry):
    proxy.on("GET", "/tags/list", Response(200, {"tags": registry.tags("team/app")}))


@pytest.mark.parametrize("listed", [True, False], ids=["listed", "unlisted"])
@pytest.mark.parametrize("times", [2, None], ids=["twice", "always"])
def test_a_pinned_tag_that_a_gateway_hides_stays(app, registry, proxy, listed, times):
    app.write(tags='tag "v{version}"')
    app.release("0.9.0")
    if not listed:
        freeze_listing(proxy, registry)
    app.release("1.0.0")
    before = registry.snapshot()
    proxy.on("GET|HEAD", "/manifests/v1.0.0$", BARE_404, times=times)
    other = commit_of("other")
    app.stage("1.0.0", other)
    stderr = app.publish("1.0.0", commit=other, status=1).stderr
    assert ("pinned" if times else NO_CODE) in stderr
    assert registry.snapshot() == before


@pytest.mark.parametrize("code", ["404", "NotFound", ""])
def test_a_gateways_own_error_code_is_not_the_registrys(app, proxy, code):
    app.release("1.0.0")
    proxy.fail("GET|HEAD", "/manifests/v1.0.0$", 404, code)
    assert NO_CODE in app.publish("1.0.0", status=1).stderr


@pytest.mark.parametrize("times", [2, None], ids=["twice", "always"])
def test_a_mark_that_a_gateway_hides_counts(app, registry, proxy, times):
    app.release("1.0.0")
    app.release("1.1.0")
    freeze_listing(proxy, registry)
    app.rollback("1.0.0")
    proxy.on("GET|HEAD", "/manifests/vspec-withdrawn-1.1.0$", BARE_404, times=times)
    assert ("was withdrawn" if times else NO_CODE) in app.publish("1.1.0", status=1).stderr
    app.assert_same("latest", "v1.0.0")


def test_a_moving_tag_that_a_gateway_hides_does_not_go_back(app, registry, proxy):
    app.release("1.0.0")
    freeze_listing(proxy, registry)
    app.release("2.0.0")
    app.stage("1.0.1")
    proxy.on("GET|HEAD", "/manifests/", BARE_404)
    assert NO_CODE in app.publish("1.0.1", status=1).stderr
    app.assert_same("latest", "v2.0.0")


def test_a_registry_that_never_gives_a_code_still_serves(app, proxy):
    def strip(response):
        if response.status == 404:
            response.body = b""

    dialects.edit_answers(proxy, "GET", "/manifests/", strip)
    app.release("1.0.0")
    app.release("1.1.0")
    app.assert_same("latest", "v1.1.0")


def test_absence_costs_one_request(app, proxy):
    app.release("1.0.0")
    proxy.clear()
    app.release("1.1.0")
    assert [request.method for request in proxy.seen(None, "/manifests/v1.1.0$")] == ["GET", "PUT"]
    assert 404 not in [request.status for request in proxy.seen("HEAD", "/manifests/")]


@pytest.mark.parametrize("path", ["/manifests/sha256:", BLOB])
def test_a_gateways_404_is_no_lost_content(app, vspec, proxy, path):
    app.release("1.0.0")
    proxy.on("GET|HEAD", path, BARE_404, times=5)
    vspec("audit", app.path)


@pytest.mark.parametrize("honours_range", [True, False], ids=["range", "no-range"])
def test_a_registry_that_refuses_the_head_of_a_blob(app, vspec, proxy, honours_range):
    app.release("1.0.0")
    proxy.fail("HEAD", BLOB, 401, "DENIED")
    if not honours_range:
        whole = Response(200, bytes(1 << 20))
        proxy.on("GET", BLOB, lambda request: whole if request.headers["Range"] else None)
    vspec("audit", app.path)
    proxy.hooks.clear()
    proxy.fail("HEAD", BLOB, 401, "DENIED")
    layer = next(request.path for request in proxy.seen("GET", BLOB) if request.headers["Range"])
    proxy.fail("GET", layer, 404, "BLOB_UNKNOWN")
    assert layer.rpartition("/")[2] in vspec("audit", app.path, status=1).stdout


@pytest.mark.parametrize("method, path", [("PUT", TAG), ("PUT", "/manifests/"),
                                          ("PUT|HEAD", "/manifests/")])
def test_a_page_with_200_is_no_write(app, registry, proxy, method, path):
    app.stage("1.0.0")
    proxy.on(method, path, PAGE)
    done = app.publish("1.0.0", status=1)
    assert "HTTP 200 where a registry says 201" in done.stderr
    assert "created" not in outcomes(done.json).values()
    assert registry.snapshot() == {}


def test_a_write_with_200_that_reads_back_has_succeeded(app, proxy):
    dialects.edit_answers(proxy, "PUT", "/manifests/",
                          lambda answer: setattr(answer, "status", 200))
    assert set(outcomes(app.release("1.0.0")).values()) == {"created"}
    app.assert_same("latest", "v1.0.0")
    assert written_tags(proxy).count("latest") == 1


def trickle(request):
    return Response(200, " " * 100_000, pace=0.02)


def turn_pages_slowly(request):
    time.sleep(0.02)
    page = int(request.param("last", 0)) + 1
    return Response(200, {"tags": [f"t{page}"]}, {"Link": f'<?last={page}>; rel="next"'})


@pytest.mark.parametrize("answer", [trickle, turn_pages_slowly])
def test_a_listing_that_trickles_has_a_time_limit(app, proxy, answer):
    app.stage("1.0.0")
    proxy.on("GET", "/tags/list", answer)
    done = app.publish("1.0.0", status=1, env={"VSPEC_STALL_TIMEOUT_MS": 300})
    assert "not complete after the limit of 3 s" in done.stderr
    assert not proxy.writes
