"""A stand-in for the parts of GitHub's REST API that a job asks about its own run."""

from support.server import Response, Server

TOKEN = "ghs_tokenOfTheJob"


class ActionsApi(Server):
    """`reviews` is {environment: "approved" or "rejected"}."""

    def __init__(self, repository, run_id, reviews=None):
        self.run_path = f"/repos/{repository}/actions/runs/{run_id}"
        self.reviews = dict(reviews or {})
        super().__init__()

    def handle(self, request):
        if request.headers.get("Authorization") not in (f"Bearer {TOKEN}", f"token {TOKEN}"):
            return Response(401, {"message": "Bad credentials"})
        if request.method != "GET" or request.path != f"{self.run_path}/approvals":
            return Response(404, {"message": "Not Found"})
        return Response(200, [
            {"state": state, "comment": "", "user": {"login": "reviewer"},
             "environments": [{"id": number, "name": name}]}
            for number, (name, state) in enumerate(self.reviews.items())])
