"""A stand-in for the parts of GitHub's REST API that a job asks about its own run."""

import time

from support.server import Response, Server

TOKEN = "ghs_tokenOfTheJob"


class ActionsApi(Server):
    """`reviews` is {environment: "approved" or "rejected"}; `created_at` outlasts re-runs."""

    def __init__(self, repository, run_id, reviews=None):
        self.run_path = f"/repos/{repository}/actions/runs/{run_id}"
        self.reviews = dict(reviews or {})
        self.created_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        super().__init__()

    def handle(self, request):
        if request.headers.get("Authorization") not in (f"Bearer {TOKEN}", f"token {TOKEN}"):
            return Response(401, {"message": "Bad credentials"})
        if (request.method, request.path) == ("GET", self.run_path):
            return Response(200, {"created_at": self.created_at})
        if (request.method, request.path) != ("GET", f"{self.run_path}/approvals"):
            return Response(404, {"message": "Not Found"})
        return Response(200, [
            {"state": state, "comment": "", "user": {"login": "reviewer"},
             "environments": [{"id": number, "name": name}]}
            for number, (name, state) in enumerate(self.reviews.items())])
