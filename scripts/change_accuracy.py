#!/usr/bin/env python3
"""Scores the changes that `rankscope cluster -bp` finds between two simulated runs.

Each seed draws a job of `rankscope simulate --random`, and one thing that has changed in it.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import accuracy
import harness

MISSED = 0.05
COST_ERROR = 0.15
FALSE_ALARMS = 0.01
LEAST_COST = 0.03  # of the step

# What is put into `--fault all,...`, and the cause that it must be given.
ON_DEVICES = {
    "cause=compute": "compute",
    "cause=compute,kernels=MatMul": "compute",
    "cause=compute,kernels=FlashAttention": "compute",
    "cause=bandwidth": "bandwidth",
    "cause=bandwidth,transport=rdma": "bandwidth",
}
ON_HOSTS = {
    "cause=frequency": "frequency",
    "cause=dispatch": "dispatch",
    "cause=gc": "gc",
    "cause=gc,every=2": "gc",
    "cause=dataloader": "dataloader",
    "cause=allocator": "allocator",
    "cause=compile": "compile",
    "cause=checkpoint": "host_call",
}
KINDS = ["shared", "shared", "shared", "local", "local", "work", "layout", "noise", "noise"]


@dataclass(frozen=True)
class Trial:
    seed: int
    kind: str
    change: str
    job: str
    truth: dict[str, float]  # by cause, in microseconds a step; empty for noise
    found: list[tuple[str, float]]

    def is_right(self) -> bool:
        return self.found[0][0] in self.truth if self.found else not self.truth

    def cost_error(self) -> float:
        if not (self.truth and self.is_right()):
            return float("inf")
        cause, cost = self.found[0]
        return abs(cost / self.truth[cause] - 1)


def shared_faults(job: dict[str, Any]) -> dict[str, str]:
    """Those that the capture can show."""
    faults = dict(ON_DEVICES)
    if job["summaries_only"] or job["family"] == "msmonitor":
        return faults
    if job["level"] != "Level0" and job["workload"] != "decode":
        faults["cause=memory"] = "memory"
    return faults | ON_HOSTS if job["format"] == "db" or job["trace"] else faults


def changed_settings(kind: str, job: dict[str, Any], draw: random.Random) -> list[str]:
    if kind == "layout":
        tp, dp = job["tp"], job["dp"]
        tp, dp = (tp // 2, dp * 2) if tp > 1 else (2, dp // 2)
        return ["--tp", str(tp), "--dp", str(dp)]
    if job["workload"] == "decode":
        return ["--requests", "1024"]
    return draw.choice([["--microbatches", str(2 * job["microbatches"])], ["--hidden", "6144"]])


class Pair:
    """A baseline and a later run, in `folder`."""

    def __init__(self, rankscope: Path, seed: int, folder: Path) -> None:
        self.rankscope, self.seed, self.folder = rankscope, seed, folder
        self.draw = random.Random(seed)
        self.kind = KINDS[seed % len(KINDS)]
        # Multiples of 3 draw no culprit.
        self.job = ["--random", str(3 * seed + (self.kind == "local")), "--host_spread", "0.1"]

    def simulate(self, name: str, options: Sequence[str]) -> dict[str, Any] | None:
        """The truth; None if the simulator refuses these options for this job."""
        truth = self.folder / name / "truth.json"
        if not truth.exists():
            harness.run([self.rankscope, "simulate", "-o", truth.parent, *self.job, *options])
        return json.loads(truth.read_text()) if truth.exists() else None

    def trial(self, other_noise: bool) -> Trial | None:
        """None if the change cannot be made, or costs too little."""
        rerun = ["--healthy", "--first_step", "200"]
        # A change of the job has no true cost but the difference of two runs with the same noise.
        differs = self.kind == "noise" or (other_noise and self.kind in ("shared", "local"))
        rerun += ["--seed", str(self.seed + 1_000_000)] * differs
        baseline = "rerun" if differs else "before"
        before = self.simulate(baseline, rerun)
        if before is None:
            return None
        options, cause = self.change(before["job"])
        now = self.simulate("now", options)
        if now is None:
            return None
        truth: dict[str, float] = {}
        for fault in now["verdicts"] + now["shared"]:
            name = cause or fault["cause"]
            truth[name] = truth.get(name, 0) + fault["lost_us_per_step"]
        if self.kind in ("work", "layout"):
            truth = {self.kind: now["step_us"] - before["step_us"]}
        if truth and max(abs(cost) for cost in truth.values()) < LEAST_COST * now["step_us"]:
            return None
        change = " ".join(options) or ", ".join(fault["injected"] for fault in now["verdicts"])
        runs = ["now", baseline]
        if len(truth) == 1 and self.draw.random() < 0.2:
            runs.reverse()
            change += ", undone"
            truth = {name: -cost for name, cost in truth.items()}
        job = accuracy.describe_job(now)
        return Trial(self.seed, self.kind, change, job, truth, self.find(*runs))

    def change(self, job: dict[str, Any]) -> tuple[list[str], str]:
        if self.kind == "shared":
            fault, cause = self.draw.choice(list(shared_faults(job).items()))
            return ["--fault", f"all,{fault},cost={self.draw.randint(4, 30)}"], cause
        if self.kind == "local":
            return [], ""
        changed = [] if self.kind == "noise" else changed_settings(self.kind, job, self.draw)
        return ["--healthy", *changed], ""

    def find(self, now: str, before: str) -> list[tuple[str, float]]:
        out = self.folder / "out"
        shutil.rmtree(out, ignore_errors=True)
        dumps = ["-d", str(self.folder / now), "-bp", str(self.folder / before)]
        analysis = harness.run([self.rankscope, "cluster", "-m", "diagnosis", *dumps, "-o", out])
        if analysis.status != 0:
            sys.exit(f"error: seed {self.seed}: {analysis.last_line()}")
        verdict = json.loads((out / "cluster_analysis_output" / "verdict.json").read_text())
        return [(change["cause"], change["us_per_step"]) for change in verdict["changes"]]


def run_trial(seed: int, arguments: argparse.Namespace) -> Trial | None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)) / f"pair-{seed}"
        return Pair(arguments.rankscope, seed, folder).trial(arguments.other_noise)


def print_scores(trials: Sequence[Trial]) -> None:
    titles = "Pairs", "First cause right", f"And within {COST_ERROR:.0%}", "Median cost error"
    print(harness.markdown_header(*titles))
    changed = [trial for trial in trials if trial.truth]
    for kind in [*sorted({trial.kind for trial in changed}), "all"]:
        some = [trial for trial in changed if kind in (trial.kind, "all")]
        errors = [trial.cost_error() for trial in some]
        right = accuracy.share([trial.is_right() for trial in some])
        close = accuracy.share([error <= COST_ERROR for error in errors])
        print(harness.markdown_row([kind, right, close, f"{statistics.median(errors or [0]):.1%}"]))
    alarms = [trial.found for trial in trials if not trial.truth]
    print(f"\nPairs that differ by noise and have a change: {accuracy.share(alarms)}")


def print_misses(trials: Sequence[Trial]) -> None:
    def listed(changes: Sequence[tuple[str, float]]) -> str:
        return "; ".join(f"{cause} {cost / 1e3:.3g} ms" for cause, cost in changes) or "none"

    misses = [t for t in trials if (t.cost_error() > COST_ERROR if t.truth else t.found)]
    if misses:
        print("\n" + harness.markdown_header("Seed", "Change", "Truth", "Found", "Job"))
    for t in misses:
        truth = listed(list(t.truth.items()))
        print(harness.markdown_row([t.seed, t.change, truth, listed(t.found), t.job]))


def main() -> int:
    parser = harness.trial_parser(__doc__, count=360)
    parser.add_argument(
        "--other-noise",
        action="store_true",
        help="run a fault's baseline on other machines and data",
    )
    arguments = parser.parse_args()
    seeds = harness.seeds_of(arguments)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        drawn = pool.map(lambda seed: run_trial(seed, arguments), seeds)
        trials = [trial for trial in drawn if trial]
    print_scores(trials)
    print_misses(trials)
    missed = accuracy.too_many([not t.is_right() for t in trials if t.truth], MISSED)
    alarmed = accuracy.too_many([bool(t.found) for t in trials if not t.truth], FALSE_ALARMS)
    return int(arguments.check and (missed or alarmed))


if __name__ == "__main__":
    sys.exit(main())
