#!/usr/bin/env python3
"""Scores the opportunities of `rankscope cluster` against what making each change really gains.

Each seed draws a job without a culprit. It is simulated again with each change that applies.
"""

import json
import os
import random
import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
from accuracy import too_many

MEDIAN_ERROR = 0.10
LARGEST_FIRST = 0.90
# Of the step: a smaller gain is within the noise of a second run, and its error is not counted.
LEAST_GAIN = 0.02
PAUSES = {
    "dataloader": "dataloader",
    "gc": "gc",
    "allocator": "allocator",
    "compile": "compile",
    "checkpoint": "host_call",
}

# By name without the dashes. True is a flag that is given; False and None leave the option out.
Options = dict[str, Any]


def arguments_of(options: Options) -> list[str]:
    return [
        f"--{name}" if value is True else f"--{name}={value}"
        for name, value in options.items()
        if value is not None and value is not False
    ]


def draw_layout(draw: random.Random) -> Options:
    if draw.random() < 0.2:
        tp, pp, dp = draw.choice([(2, 1, 8), (4, 1, 4), (8, 1, 2), (4, 2, 4)])
        return {"tp": tp, "pp": pp, "dp": dp, "dp_before_tp": True}
    tp, pp, dp = draw.choice([(1, 1, 8), (2, 1, 4), (1, 2, 4), (2, 2, 2), (1, 4, 2), (2, 4, 2)])
    return {"tp": tp, "pp": pp, "dp": dp}


def draw_job(seed: int) -> Options:
    draw = random.Random(seed)
    job = draw_layout(draw)
    job |= {
        "seed": seed,
        "steps": 3,
        "counters": "none",
        "layers": draw.randint(1, 3),
        "hidden": draw.choice([2048, 4096]),
        "microbatches": job["pp"] * draw.choice([1, 2, 4]),
        "chunks": 2 if job["pp"] > 1 and draw.random() < 0.2 else 1,
        "send_receive": draw.random() < 0.3,
        "sequence_parallel": draw.random() < 0.5,
        "overlap": draw.random() < 0.4,
        "no_metadata": draw.random() < 0.2,
        "format": draw.choice(["db", "db", "text"]),
        "tail": draw.choice([0, 0.002]),
        "dispatch_us": draw.choice([20, 30, 40, draw.randint(100, 600)]),
    }
    if job["chunks"] > 1:
        job["send_receive"] = False
    trouble = draw.choice([*PAUSES, "kernels", None, None])
    if trouble == "kernels":
        job["fault"] = f"all,cause=compute,kernels=SwiGlu,factor={draw.uniform(4, 9):.1f}"
    elif trouble:
        job["fault"] = f"all,cause={trouble},cost={draw.randint(8, 30)}"
    return job


def changes_of(job: Options) -> Iterator[tuple[str, Options]]:
    """The kind of each opportunity that the simulator can take, and the options that take it."""
    yield "dispatch", {"dispatch_us": 5}
    if "fault" in job:
        cause = job["fault"].split(",")[1].removeprefix("cause=")
        yield PAUSES.get(cause, "kernels"), {"fault": None}
    if job["pp"] > 1:
        yield "microbatches", {"microbatches": 2 * job["microbatches"]}
    if not job["overlap"]:
        yield "overlap", {"overlap": True}
    if job.get("dp_before_tp"):
        yield "placement", {"dp_before_tp": False}


def quoted_gain(kind: str, opportunities: Sequence[dict[str, Any]]) -> float:
    """The simulator can neither fuse kernels nor overlap the gathering of parameters."""
    own = [
        entry
        for entry in opportunities
        if entry["kind"] == kind and entry.get("detail") not in ("loss", "chain", "parameters")
    ]
    return float(sum(entry["gain_us_per_step"] for entry in own))


@dataclass(frozen=True)
class Price:
    kind: str
    real: float  # of the step, as is the next
    quoted: float

    def error(self) -> float:
        return abs(self.quoted / self.real - 1)

    def __str__(self) -> str:
        return f"{self.kind} {self.quoted:.1%} for {self.real:.1%}"


@dataclass(frozen=True)
class Trial:
    job: Options
    prices: list[Price]

    def counted(self) -> list[Price]:
        return [price for price in self.prices if price.real >= LEAST_GAIN]

    def has_largest_first(self) -> bool:
        return max(self.prices, key=lambda p: p.quoted) == max(self.prices, key=lambda p: p.real)


def run_trial(rankscope: Path, seed: int, keep: Path | None) -> Trial:
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)) / str(seed)
        folder.mkdir(parents=True, exist_ok=True)

        def truth_of(name: str, options: Options) -> Any:
            dump = harness.ensure_dump(rankscope, folder / name, arguments_of(options))
            return json.loads((dump / "truth.json").read_text())

        job = draw_job(seed)
        truth = truth_of("job", job)
        if ",cost=" in job.get("fault", ""):
            job["fault"] = job["fault"].partition("cost=")[0] + f"ms={truth['shared'][0]['size']}"
        done = harness.run([rankscope, "-m", "diagnosis", "-d", folder / "job", "-o", folder])
        if done.status != 0:
            sys.exit(f"error: seed {seed}: {done.last_line()}")
        found = json.loads((folder / "cluster_analysis_output" / "verdict.json").read_text())

        prices = []
        for kind, change in changes_of(job):
            after = truth_of(kind, job | change | {"summaries_only": True})["step_us"]
            gain = truth["step_us"] - after / (2 if kind == "microbatches" else 1)
            quoted = quoted_gain(kind, found["opportunities"])
            prices.append(Price(kind, gain / truth["step_us"], quoted / truth["step_us"]))
        return Trial(job, prices)


def report(trials: Sequence[Trial]) -> bool:
    """Prints the scores, and tells whether they meet the targets."""
    errors: dict[str, list[float]] = {}
    for price in (price for trial in trials for price in trial.counted()):
        errors.setdefault(price.kind, []).append(price.error())
    errors = dict(sorted(errors.items())) | {"all": [e for own in errors.values() for e in own]}
    print(harness.markdown_header("Kind", "Changes", "Median error", "Within 20%"))
    for kind, own in errors.items():
        close = sum(error <= 0.2 for error in own)
        print(harness.markdown_row([kind, len(own), f"{statistics.median(own):.1%}", close]))
    first = [trial.has_largest_first() for trial in trials if trial.counted()]
    print(f"\nThe largest real gain comes first in {sum(first)} of {len(first)} jobs.")
    # The median is within its target if no more than half of the errors are beyond it.
    beyond = [error > MEDIAN_ERROR for error in errors["all"]]
    misplaced = [not is_first for is_first in first]
    return not too_many(beyond, 0.5) and not too_many(misplaced, 1 - LARGEST_FIRST)


def main() -> int:
    parser = harness.trial_parser(__doc__, count=120)
    parser.add_argument(
        "--errors",
        type=float,
        metavar="PERCENT",
        help="list the jobs with a price further off than this, or in the wrong order",
    )
    arguments = parser.parse_args()
    seeds = harness.seeds_of(arguments)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        trials = list(pool.map(lambda s: run_trial(arguments.rankscope, s, arguments.keep), seeds))

    meets_targets = report(trials)
    for trial in trials if arguments.errors is not None else []:
        is_off = any(
            100 * abs(price.quoted - price.real) > arguments.errors * max(price.real, LEAST_GAIN)
            for price in trial.prices
        )
        if is_off or (trial.counted() and not trial.has_largest_first()):
            print(f"\n{'; '.join(map(str, trial.prices))}\n  {' '.join(arguments_of(trial.job))}")
    return 1 if arguments.check and not meets_targets else 0


if __name__ == "__main__":
    sys.exit(main())
