#!/usr/bin/env python3
"""Scores the verdicts of `rankscope cluster` against the truth about simulated jobs.

Each seed draws one job: `rankscope simulate --random SEED [--family NAME] -o DIR` writes it again.
"""

import json
import math
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness

# The targets, as the most that may go wrong.
MISSED = 0.03
MISSED_IN_FAMILY = 0.10
MISSED_IN_CLEAN_FAMILY = 0.02
CLEAN_FAMILY = "megatron"
FALSE_ALARMS = 0.02
INNOCENTS_NAMED = 0.03
COST_ERROR = 0.10
# --check fails where a diagnosis that just meets a target would do this badly less often.
SIGNIFICANCE = 0.01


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
        return f"{self.kind} {rank_list(self.ranks)} {self.cause} {self.lost_us / 1e3:.3g} ms"


def rank_list(ranks: Sequence[int]) -> str:
    """Ascending ranks, as `1,2,8-15`."""
    runs: list[list[int]] = []
    for rank in ranks:
        if runs and runs[-1][-1] == rank - 1:
            runs[-1].append(rank)
        else:
            runs.append([rank])
    return ",".join(
        f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(map(str, run)) for run in runs
    )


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
    family: str
    job: str
    injected: list[str]  # each fault's target and cause, in the words of --fault
    truth: list[Verdict]
    found: list[Verdict]
    some_steps: bool  # a fault spares some of the steps
    failure: str  # why there is no verdict file

    def fault_named_first(self) -> Verdict | None:
        """With two faults, either may come first: their costs can be as good as equal."""
        return next((f for f in self.truth if self.found and f.same_fault(self.found[0])), None)

    def names_culprit_first(self) -> bool:
        return bool(self.found) and any(f.same_culprit(self.found[0]) for f in self.truth)

    def names_innocent(self) -> bool:
        guilty = {rank for fault in self.truth for rank in fault.ranks}
        return any(not guilty.issuperset(verdict.ranks) for verdict in self.found)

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


@dataclass(frozen=True)
class Score:
    """One entry for each job that a measure applies to."""

    right: list[bool]
    false_alarms: list[bool]
    innocents: list[bool]
    cost_errors: list[float]

    @staticmethod
    def of(trials: Sequence[Trial]) -> "Score":
        faulty = [trial for trial in trials if trial.truth]
        return Score(
            [trial.fault_named_first() is not None for trial in faulty],
            [bool(trial.found) for trial in trials if not trial.truth],
            [trial.names_innocent() for trial in faulty],
            [error for trial in faulty if (error := trial.cost_error()) is not None],
        )

    def median_cost_error(self) -> str:
        return f"{statistics.median(self.cost_errors):.1%}" if self.cost_errors else "-"

    def cells(self) -> list[str]:
        shares = map(share, (self.right, self.false_alarms, self.innocents))
        return [*shares, self.median_cost_error()]


def describe_job(truth: dict[str, Any]) -> str:
    job = truth["job"]
    traits = {
        f"ep{job['ep']}": job["ep"] > 1,
        "interleaved": job["chunks"] > 1,
        "send/receive": job["pp"] > 1 and not job["batched_exchange"],
        "overlap": job["dp"] > 1 and job["overlap"],
        "fused": job["fused"],
        f"{job['twins']} twins": job["twins"] != "none",
        f"{job['barrier']} barrier": job["barrier"] != "none",
        "slow first step": job["warm_up_ms"],
        "pauses on all ranks": truth["shared"],
        "no step marks": not job["step_marks"],
        "staggered": job["stagger"],
        f"rank {job['late_rank']} late": job["late_rank"] is not None,
        "Level0": job["level"] == "Level0",
        "summaries only": job["summaries_only"],
        "no trace": not job["trace"],
        "no metadata": not job["metadata"],
        f"{len(job['absent_ranks'])} ranks absent": job["absent_ranks"],
    }
    return ", ".join(
        [
            f"{job['workload']} tp{job['tp']} pp{job['pp']} dp{job['dp']}",
            f"{job['steps']} x {truth['step_us'] / 1e3:.0f} ms",
            f"{truth['idle_share']:.0%} idle",
            job["format"],
            *(trait for trait, holds in traits.items() if holds),
            *(f"{imbalance['kind']} imbalance" for imbalance in truth["imbalances"]),
        ]
    )


def run_trial(rankscope: Path, seed: int, family: str | None, keep: Path | None) -> Trial:
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)) / f"{family or 'seed'}-{seed}"
        options = ["--random", str(seed), *(["--family", family] if family else [])]
        dump = harness.ensure_dump(rankscope, folder, options)
        results = dump / "cluster_analysis_output"
        shutil.rmtree(results, ignore_errors=True)
        analysis = harness.run([rankscope, "cluster", "-d", dump])
        truth = json.loads((dump / "truth.json").read_text())
        succeeded = analysis.status == 0 and (results / "verdict.json").exists()
        return Trial(
            seed,
            truth["job"]["family"],
            describe_job(truth),
            [fault["injected"] for fault in truth["verdicts"]],
            verdicts_in(truth),
            verdicts_in(json.loads((results / "verdict.json").read_text())) if succeeded else [],
            some_steps=any(
                len(fault["steps"]) < truth["job"]["steps"] for fault in truth["verdicts"]
            ),
            failure=""
            if succeeded
            else f"no result (status {analysis.status}): {analysis.last_line()}",
        )


def share(hits: Sequence[object]) -> str:
    count = sum(map(bool, hits))
    return f"{count / len(hits):.1%} ({count} of {len(hits)})" if hits else "-"


def grouped(trials: Iterable[Trial], key: Callable[[Trial], str]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in sorted(trials, key=key):
        groups.setdefault(key(trial), []).append(trial)
    return groups


def print_families(trials: Sequence[Trial]) -> None:
    print(
        harness.markdown_header(
            "Family",
            "Culprit and cause",
            "Healthy jobs with a verdict",
            "Faulty jobs with an innocent rank named",
            "Median cost error",
        )
    )
    for family, members in {**grouped(trials, lambda t: t.family), "all": trials}.items():
        print(harness.markdown_row([family, *Score.of(members).cells()]))
    right = f"{1 - MISSED:.0%}; {1 - MISSED_IN_FAMILY:.0%} in a family"
    limits = (f"{limit:.0%}" for limit in (FALSE_ALARMS, INNOCENTS_NAMED, COST_ERROR))
    print(harness.markdown_row(["target", right, *limits]))


def print_faults(faulty: Sequence[Trial]) -> None:
    categories = grouped(faulty, lambda t: "two faults" if t.injected[1:] else t.injected[0])
    categories["of all these, in some steps only"] = [t for t in faulty if t.some_steps]
    print()
    print(
        harness.markdown_header(
            "Fault", "Culprit first", "And its cause", "All faults and no other", "Cost error"
        )
    )
    for category, trials in categories.items():
        score = Score.of(trials)
        culprit = share([trial.names_culprit_first() for trial in trials])
        exact = share([trial.is_exact() for trial in trials])
        cells = [category, culprit, share(score.right), exact, score.median_cost_error()]
        print(harness.markdown_row(cells))


def print_seeds(trials: Sequence[Trial]) -> None:
    if trials:
        print()
        print(harness.markdown_header("Seed", "Family", "Truth", "Verdicts", "Job"))
    for trial in sorted(trials, key=lambda t: t.family):
        faults = [
            f"{fault} ({words})" for fault, words in zip(trial.truth, trial.injected, strict=True)
        ]
        truth = "; ".join(faults) + (", in some steps" if trial.some_steps else "")
        found = trial.failure or "; ".join(map(str, trial.found[:3])) or "none"
        if trial.found[3:]:
            found += f"; {len(trial.found) - 3} more"
        print(
            harness.markdown_row([trial.seed, trial.family, truth or "healthy", found, trial.job])
        )


def too_many(wrong: Sequence[bool], rate: float) -> bool:
    """Whether so many would seldom go wrong, if each did with the chance `rate`."""
    total = len(wrong)
    fewer = sum(
        math.exp(
            math.log(math.comb(total, k)) + k * math.log(rate) + (total - k) * math.log1p(-rate)
        )
        for k in range(sum(wrong))
    )
    return 1 - fewer < SIGNIFICANCE


def missed_targets(trials: Sequence[Trial]) -> Iterator[str]:
    whole = Score.of(trials)
    families = grouped(trials, lambda trial: trial.family)
    checks = [
        ("healthy jobs with a verdict", whole.false_alarms, FALSE_ALARMS),
        ("faulty jobs with an innocent rank named", whole.innocents, INNOCENTS_NAMED),
    ]
    if len(families) > 1:
        checks.append(("faults missed", [not right for right in whole.right], MISSED))
    for family, members in families.items():
        score = Score.of(members)
        allowed = MISSED_IN_CLEAN_FAMILY if family == CLEAN_FAMILY else MISSED_IN_FAMILY
        checks.append((f"{family}: faults missed", [not right for right in score.right], allowed))
        # The median is within its target if no more than half of the errors are beyond it.
        beyond = [error > COST_ERROR for error in score.cost_errors]
        checks.append((f"{family}: costs more than {COST_ERROR:.0%} off", beyond, 0.5))
    for what, wrong, rate in checks:
        if too_many(wrong, rate):
            yield f"{what}: {share(wrong)}, where the target is {rate:.0%}"


def main() -> int:
    parser = harness.trial_parser(__doc__, count=360)
    parser.add_argument("--family", help="draw only this kind of job")
    parser.add_argument(
        "--costs",
        type=float,
        default=math.inf,
        metavar="PERCENT",
        help="also list the seeds whose cost is further off than this",
    )
    arguments = parser.parse_args()
    seeds = harness.seeds_of(arguments)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        trials = list(
            pool.map(
                lambda seed: run_trial(arguments.rankscope, seed, arguments.family, arguments.keep),
                seeds,
            )
        )
    print_families(trials)
    print_faults([trial for trial in trials if trial.truth])
    print_seeds(
        [t for t in trials if not t.is_exact() or 100 * (t.cost_error() or 0) > arguments.costs]
    )
    missed = list(missed_targets(trials)) if arguments.check else []
    for line in missed:
        print(f"error: {line}", file=sys.stderr)
    return 1 if missed or any(trial.failure for trial in trials) else 0


if __name__ == "__main__":
    sys.exit(main())
