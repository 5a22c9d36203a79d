"""`vspec graph`. Graphviz reads the DOT; the Mermaid must describe the same graph."""

import html
import json
import re
import subprocess
from pathlib import Path

from support import ROOT
from support.tools import program

VLLM = ROOT / "specs/vllm/vllm.vspec"
EVERYTHING = Path(__file__).parent / "specs/everything.vspec"
PROMPT = r'Pay $0 to $HOME, \$USER, \\$PWD and ${{ secrets.X }}: "$(id)" # now'


def draw(vspec, spec, lane, kind):
    text = vspec("graph", spec, "--lane", lane, "--format", "dot").stdout
    done = subprocess.run([program("dot"), f"-T{kind}"], input=text, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_gates_stand_out_and_implied_arrows_are_left_out(vspec):
    graph = json.loads(draw(vspec, VLLM, "release", "json0"))
    nodes = {node["_gvid"]: node for node in graph["objects"] if "shape" in node}
    assert {node["name"] for node in nodes.values() if node["shape"] == "octagon"} == {
        f"release:gate-{name}" for name in
        ["build-images", "build-cpu-x86", "build-cpu-arm64", "publish-images", "upload-wheels"]}
    arrows = {(nodes[edge["tail"]]["label"], nodes[edge["head"]]["label"])
              for edge in graph["edges"]}
    assert {tail for tail, head in arrows if head == "Publish"} == {
        "Publish the release images to Docker Hub"}

    mermaid = vspec("graph", VLLM, "--lane", "release").stdout
    labels = dict(re.findall(r'(j\w+)[({]+"(.*)"', mermaid))
    assert {(labels[tail], labels[head])
            for tail, head in re.findall(r"(j\w+) -\.?-> (j\w+)", mermaid)} == arrows
    assert mermaid.count(":::gate") == 5


def test_a_plan_gives_the_same_picture_as_its_spec(vspec):
    picture = vspec("graph", VLLM).stdout
    assert picture.count("subgraph") == 2
    assert vspec("graph", VLLM.with_suffix(".plan.yaml")).stdout == picture


def test_labels_stay_text(vspec):
    assert PROMPT in html.unescape(draw(vspec, EVERYTHING, "1.x", "svg"))
    labels = re.findall(r'\{\{"([^"]*)"\}\}', vspec("graph", EVERYTHING).stdout)
    assert PROMPT in [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), text) for text in labels]


def test_wrong_usage(vspec):
    assert "release, nightly" in vspec("graph", VLLM, "--lane", "x", status=2).stderr
    assert "`mermaid` or `dot`" in vspec("graph", VLLM, "--format", "png", status=2).stderr
