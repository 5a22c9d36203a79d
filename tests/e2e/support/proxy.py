"""A programmable proxy in front of a registry, or any other loopback server."""

import threading
import time

from support.client import send
from support.server import PATIENCE, RESET, Response, Server


def registry_error(status, code="UNKNOWN", headers=None):
    return Response(status, {"errors": [{"code": code, "message": code.lower()}]}, headers)


class Pause:
    """Holds the requests that reach it until `release`."""

    def __init__(self):
        self.reached = threading.Event()
        self._released = threading.Event()

    def hold(self):
        self.reached.set()
        self._released.wait(PATIENCE)

    def wait(self):
        assert self.reached.wait(PATIENCE), "no request reached the pause"

    def release(self):
        self._released.set()


class Proxy(Server):
    """Passes requests to `upstream` (anything with a `url`), unless a hook answers first.

    A hook takes a Request and returns a Response, RESET, or None to pass the request on. It may
    sleep, and may call `forward` and change what comes back. `on` and its shorthands choose
    requests by `method` and `path`, as Request.matches does; they let `skip` of them by and then
    act on `times` (None: all).
    """

    def __init__(self, upstream, latency=0, certificate=None):
        self.upstream = upstream
        self.latency = latency  # seconds, for each connection and each request
        self.hooks = []
        self._pauses = []
        self._scheme = "https" if certificate else "http"
        super().__init__(certificate=certificate)

    def connected(self):
        super().connected()
        time.sleep(self.latency)

    def handle(self, request):
        time.sleep(self.latency)
        for hook in list(self.hooks):
            response = hook(request)
            if response is not None:
                return response
        return self.forward(request)

    def forward(self, request):
        # The Host header stays, so that upload locations lead back here.
        headers = {name: value for name, value in request.headers.items()
                   if name.lower() not in ("transfer-encoding", "content-length", "expect")}
        headers["X-Forwarded-Proto"] = self._scheme
        return send(request.method, self.upstream.url + request.target, request.body, headers,
                    getattr(self.upstream, "certificate", None))

    def on(self, method, path, hook, times=None, skip=0):
        """`hook` may also be a ready Response."""
        lock = threading.Lock()
        count = 0

        def chosen(request):
            nonlocal count
            if not request.matches(method, path):
                return None
            with lock:
                count += 1
                due = count > skip and (times is None or count <= skip + times)
            if not due:
                return None
            return hook(request) if callable(hook) else hook

        self.hooks.append(chosen)

    def fail(self, method, path, status, code="UNKNOWN", headers=None, **when):
        self.on(method, path, registry_error(status, code, headers), **when)

    def delay(self, method, path, seconds, **when):
        self.on(method, path, lambda request: time.sleep(seconds), **when)

    def reset(self, method, path, **when):
        self.on(method, path, RESET, **when)

    def lose_answer(self, method, path, **when):
        """The request takes effect, but the client never hears of it."""
        self.on(method, path, lambda request: self.forward(request) and RESET, **when)

    def cut(self, method, path, **when):
        """Sends half of the answer's body."""
        def halve(request):
            response = self.forward(request)
            response.cut = len(response.body) // 2
            return response

        self.on(method, path, halve, **when)

    def corrupt(self, method, path, **when):
        """Flips one bit in the middle of the answer's body."""
        def flip(request):
            response = self.forward(request)
            response.body = bytearray(response.body)
            if response.body:
                response.body[len(response.body) // 2] ^= 1
            return response

        self.on(method, path, flip, **when)

    def pause(self, method, path, answered=False, times=1, skip=0):
        """Holds a request before the registry sees it or, with `answered`, holds its answer."""
        pause = Pause()

        def hold(request):
            response = self.forward(request) if answered else None
            pause.hold()
            return response

        self._pauses.append(pause)
        self.on(method, path, hold, times, skip)
        return pause

    def clear(self):
        """Forgets the hooks and the recorded requests."""
        self.hooks.clear()
        self.requests.clear()

    def close(self):
        for pause in self._pauses:
            pause.release()
        super().close()
