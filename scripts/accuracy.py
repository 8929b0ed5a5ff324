#!/usr/bin/env python3
"""Scores the verdicts of `rankscope cluster` against the truth about simulated jobs.

Each seed draws one job: `rankscope simulate --random SEED -o DIR` writes it again.
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness


@dataclass(frozen=True)
class Verdict:
    kind: str
    ranks: tuple[int, ...]
    cause: str
    lost_us: float

    def same_culprit(self, other: "Verdict") -> bool:
        return (self.kind, self.ranks) == (other.kind, other.ranks)

    def same_fault(self, other: "Verdict") -> bool:
        return self.same_culprit(other) and self.cause == other.cause

    def __str__(self) -> str:
        joint = "-" if self.kind == "host" else ","
        ranks = (self.ranks[0], self.ranks[-1]) if self.kind == "host" else self.ranks
        return f"{self.kind} {joint.join(map(str, ranks))} {self.cause} {self.lost_us / 1e3:.1f} ms"


def verdicts_in(document: dict[str, Any]) -> list[Verdict]:
    return [
        Verdict(
            entry["kind"], tuple(sorted(entry["ranks"])), entry["cause"], entry["lost_us_per_step"]
        )
        for entry in document["verdicts"]
    ]


@dataclass(frozen=True)
class Trial:
    seed: int
    job: str
    truth: list[Verdict]
    found: list[Verdict]
    one_step: bool = False
    failure: str = ""  # why there is no verdict file

    def fault_named_first(self) -> Verdict | None:
        """With two faults, either may come first: their costs can be as good as equal."""
        return next((f for f in self.truth if self.found and f.same_fault(self.found[0])), None)

    def names_culprit_first(self) -> bool:
        return bool(self.found) and any(f.same_culprit(self.found[0]) for f in self.truth)

    def is_exact(self) -> bool:
        """Every fault was found, and nothing else."""
        return (
            not self.failure
            and len(self.found) == len(self.truth)
            and all(any(map(fault.same_fault, self.found)) for fault in self.truth)
        )

    def cost_error(self) -> float | None:
        fault = self.fault_named_first()
        return abs(self.found[0].lost_us / fault.lost_us - 1) if fault else None

    def category(self) -> str:
        if len(self.truth) > 1:
            return "two faults"
        return f"{self.truth[0].kind}, {self.truth[0].cause}"


def describe_job(truth: dict[str, Any]) -> str:
    job = truth["job"]
    traits = {
        f"ep{job['ep']}": job["ep"] > 1,
        "interleaved": job["chunks"] > 1,
        "send/receive": job["pp"] > 1 and not job["batched_exchange"],
        "overlap": job["dp"] > 1 and job["overlap"],
        "Level0": job["level"] == "Level0",
        "summaries only": job["summaries_only"],
        "no metadata": not job["metadata"],
        "absent ranks": job["absent_ranks"],
    }
    return ", ".join(
        [
            f"tp{job['tp']} pp{job['pp']} dp{job['dp']}",
            f"{job['steps']} x {truth['step_us'] / 1e3:.0f} ms",
            job["format"],
            *(trait for trait, holds in traits.items() if holds),
            *(f"{imbalance['kind']} imbalance" for imbalance in truth["imbalances"]),
        ]
    )


def run_trial(rankscope: Path, seed: int, keep: Path | None) -> Trial:
    with tempfile.TemporaryDirectory() as scratch:
        parent = keep or Path(scratch)
        dump = harness.ensure_dump(rankscope, parent / f"seed-{seed}", ["--random", str(seed)])
        results = dump / "cluster_analysis_output"
        shutil.rmtree(results, ignore_errors=True)
        analysis = harness.run([rankscope, "cluster", "-d", dump])
        truth = json.loads((dump / "truth.json").read_text())
        succeeded = analysis.status == 0 and (results / "verdict.json").exists()
        return Trial(
            seed,
            describe_job(truth),
            verdicts_in(truth),
            verdicts_in(json.loads((results / "verdict.json").read_text())) if succeeded else [],
            one_step=any(
                len(fault["steps"]) < truth["job"]["steps"] for fault in truth["verdicts"]
            ),
            failure=""
            if succeeded
            else f"no result (status {analysis.status}): {analysis.last_line()}",
        )


def share(hits: Sequence[object]) -> str:
    count = sum(map(bool, hits))
    return f"{count / len(hits):.1%} ({count} of {len(hits)})" if hits else "-"


def median_cost_error(trials: Sequence[Trial]) -> str:
    errors = [error for trial in trials if (error := trial.cost_error()) is not None]
    return f"{statistics.median(errors):.1%}" if errors else "-"


def print_totals(faulty: Sequence[Trial], healthy: Sequence[Trial]) -> None:
    print(harness.markdown_header("Measure", "Result", "Target"))
    for row in (
        (
            "Faulty runs whose first verdict has the exact culprit and cause",
            share([trial.fault_named_first() for trial in faulty]),
            "at least 95%",
        ),
        ("Healthy runs with a verdict", share([trial.found for trial in healthy]), "at most 3%"),
        (
            "Median error of the cost, where the fault is right",
            median_cost_error(faulty),
            "at most 10%",
        ),
    ):
        print(harness.markdown_row(row))


def print_breakdown(faulty: Sequence[Trial]) -> None:
    categories: defaultdict[str, list[Trial]] = defaultdict(list)
    for trial in sorted(faulty, key=Trial.category):
        categories[trial.category()].append(trial)
    categories["of all these, in one step only"] = [trial for trial in faulty if trial.one_step]
    print()
    print(
        harness.markdown_header(
            "Fault", "Culprit first", "And its cause", "All faults and no other", "Cost error"
        )
    )
    for category, trials in categories.items():
        culprit = share([trial.names_culprit_first() for trial in trials])
        cause = share([trial.fault_named_first() for trial in trials])
        exact = share([trial.is_exact() for trial in trials])
        print(harness.markdown_row([category, culprit, cause, exact, median_cost_error(trials)]))


def print_misses(trials: Sequence[Trial]) -> None:
    misses = [trial for trial in trials if not trial.is_exact()]
    if misses:
        print()
        print(harness.markdown_header("Seed", "Job", "Truth", "Verdicts"))
    for trial in misses:
        truth = "; ".join(map(str, trial.truth)) + (" (one step)" if trial.one_step else "")
        found = trial.failure or "; ".join(map(str, trial.found[:3])) or "none"
        print(harness.markdown_row([trial.seed, trial.job, truth or "healthy", found]))


def main() -> int:
    parser = harness.argument_parser(__doc__)
    parser.add_argument("--first-seed", type=int, default=1, help="[1]")
    parser.add_argument("--count", type=harness.positive, default=201, help="jobs [201]")
    parser.add_argument("--seeds", type=int, nargs="+", help="these seeds instead")
    parser.add_argument(
        "--keep",
        type=harness.absolute_path,
        help="keep dumps and results here, and reuse the dumps",
    )
    arguments = parser.parse_args()
    seeds = arguments.seeds or range(arguments.first_seed, arguments.first_seed + arguments.count)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        trials = list(
            pool.map(
                lambda seed: run_trial(arguments.rankscope, seed, arguments.keep),
                sorted(set(seeds)),
            )
        )
    faulty = [trial for trial in trials if trial.truth]
    print_totals(faulty, [trial for trial in trials if not trial.truth])
    print_breakdown(faulty)
    print_misses(trials)
    return 1 if any(trial.failure for trial in trials) else 0


if __name__ == "__main__":
    sys.exit(main())
