#!/usr/bin/env python3
"""How fast vspec compiles: vLLM's spec, and `tags` on 1,000 and on 10,000 cells.

    tests/bench/compile.py build/vspec

It needs a Release build. Times are medians, start-up included, and each is also given as a
multiple of `vspec --version` in the same run. The targets are judged by processor time, which a
busy machine changes least.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

VLLM = Path(__file__).resolve().parents[2] / "specs/vllm/vllm.vspec"
FACTS = ["--version", "1.2.3", "--commit", "a" * 40]


@dataclass
class Cost:
    processor: float
    wall: float
    mebibytes: float


def matrix(cells):
    """A spec with settings like vLLM's in each cell, and three published tags for each."""
    chips = "".join(f'variant cu{n} {{ args {{ CUDA = "{n}.0" }} }}\n' for n in range(cells // 100))
    systems = "".join(f'variant os{n} {{ let ubuntu = "{n}.04" }}\n' for n in range(50))
    return f"""
        lane release {{
          on tag {{}}
          tag "v{{version}}{{-arch}}{{-variant}}"
          tag "latest{{-arch}}{{-variant}}" if not version.prerelease
        }}
        image app {{
          arches  = [amd64, arm64]
          stage   = "staging.example/app:{{commit}}{{-arch}}{{-variant}}"
          publish = "registry.example/app"
          args {{ JOBS = 16  BASE = "ubuntu:{{ubuntu}}" }}
          labels {{ commit = "{{commit}}" }}
          when arch == arm64 {{ queue = arm  args {{ JOBS = 8 }} }}
          axis chip {{ {chips} }}
          axis os {{ {systems} }}
        }}"""


def measure(command, folder, runs, prepare=lambda: None):
    costs = []
    for _ in range(runs):
        prepare()
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE) as process:
            messages = process.stderr.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command} failed:\n{messages}")
        costs.append((usage.ru_utime + usage.ru_stime, time.perf_counter() - start,
                      usage.ru_maxrss / 1024))
    return Cost(*map(statistics.median, zip(*costs)))


def fresh_copy(folder):
    """So that each compilation writes all of its files."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    shutil.copy(VLLM, folder)


def main():
    vspec = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        costs = {"start-up": measure([vspec, "--version"], folder, 21),
                 "compile vllm.vspec": measure([vspec, "compile"], folder / "vllm", 21,
                                               lambda: fresh_copy(folder / "vllm"))}
        for cells in (1000, 10_000):
            (folder / "matrix.vspec").write_text(matrix(cells))
            for form in ([], ["--json"]):
                costs[" ".join(["tags", *form]) + f", {cells:,} cells"] = measure(
                    [vspec, "tags", *FACTS, *form], folder, 5)

    start_up = costs["start-up"].processor
    print(f"{'':26}{'processor':>12}{'wall':>12}{'start-ups':>11}{'memory':>10}")
    for title, cost in costs.items():
        print(f"{title:26}{cost.processor * 1000:9.1f} ms{cost.wall * 1000:9.1f} ms"
              f"{cost.processor / start_up:11.1f}{cost.mebibytes:6.0f} MiB")
    growth = ((costs["tags, 10,000 cells"].processor - start_up)
              / (costs["tags, 1,000 cells"].processor - start_up))
    print(f"\nTen times the cells take {growth:.1f} times as long, less start-up.")
    large = [cost for title, cost in costs.items() if "10,000" in title]
    targets = {"vllm.vspec compiles in under 20 ms": costs["compile vllm.vspec"].processor < 0.02,
               "10,000 cells take under a second": all(cost.processor < 1 for cost in large),
               "10,000 cells take under 200 MiB": all(cost.mebibytes < 200 for cost in large)}
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED':7}{target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
