#!/usr/bin/env python3
"""Times the jobs that have a speed target, beside msprof-analyze if its command is given.

Dumps are written into the work folder when first needed: 6 GB, and 18 GB for the large ones.
"""

import fnmatch
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import harness
import sweep
import timing
from timing import Bench, Figures, RunFailed, Words

NINE_RECIPES = (
    "compute_op_sum",
    "cann_api_sum",
    "slow_rank",
    "slow_link",
    "hccl_sum",
    "freq_analysis",
    "cluster_time_summary",
    "communication_bottleneck",
    "free_analysis",
)
CLUSTER = ("cluster",)
DIAGNOSIS = ("cluster", "-m", "diagnosis")
ADVISOR = ("advisor", "all")
# Jobs with 6,700 communication ops a rank and step, as real ones of their size have.
DENSE = (
    "--tp 8 --pp 8 --layers 10 --microbatches 64 --sequence_parallel --steps 2 --summaries_only "
    "--fault rank=61,cause=compute,factor=1.3"
)
DENSE_DUMPS = {"D128": f"{DENSE} --dp 2", "D1024": f"{DENSE} --dp 16"}
SHAPES = {shape.name: shape for shape in sweep.SHAPES}
ONLY_IF_NAMED = ("XL", "D1024", *SHAPES)
# Its second rank is the input and its first the baseline.
TWO_RANKS = "two ranks of M"
GROWTHS = (("cluster-L", "cluster-XL"), ("diagnosis-D128", "diagnosis-D1024"))


@dataclass(frozen=True)
class Job:
    name: str
    dump: str  # a preset of `rankscope simulate`, one of DENSE_DUMPS or SHAPES, or "real"
    words: Words
    peer_runs: tuple[Words, ...]  # what the peer needs to do the same, one run after another
    target: str


def recipe(*names: str) -> Words:
    return ("cluster", "-m", ",".join(names))


def like_for_like(name: str, dump: str, words: Words, target: str) -> Job:
    return Job(name, dump, words, (words,), target)


JOBS = (
    like_for_like("cluster-real", "real", CLUSTER, "20x"),
    like_for_like("cluster-M", "M", CLUSTER, "15x, 150 MB"),
    like_for_like("cluster-M-text", "M-text", CLUSTER, "50x, 200 MB"),
    like_for_like("cluster-L", "L", CLUSTER, "15x, 250 MB"),
    Job("cluster-XL", "XL", CLUSTER, (), "11 times the time of L, 1 GB"),
    like_for_like("cluster-D128", "D128", CLUSTER, "18x"),
    Job("diagnosis-D128", "D128", DIAGNOSIS, (CLUSTER,), "40x"),
    # The peer would need more than 24 GB for this one.
    Job("diagnosis-D1024", "D1024", DIAGNOSIS, (), "9 times the time of D128"),
    like_for_like("cluster-kernels", "kernels", CLUSTER, "8x"),
    like_for_like("cluster-trace", "trace", CLUSTER, "8x"),
    *(like_for_like(name, "M", recipe(name), "8x") for name in NINE_RECIPES),
    Job("nine-recipes", "M", recipe(*NINE_RECIPES), tuple(map(recipe, NINE_RECIPES)), "18x"),
    like_for_like("computational_op_masking", "M", recipe("computational_op_masking"), "100x"),
    like_for_like("advisor-S", "S", ADVISOR, "100x"),
    # The peer exhausts 24 GB of memory on this one.
    Job("advisor-M", "M", ADVISOR, (), "3 s, 1 GB"),
    like_for_like("compare", TWO_RANKS, ("compare",), "20x"),
)


@dataclass
class Targets:
    bench: Bench
    peer_figures: dict[tuple[str, Words], Figures] = field(default_factory=dict)

    def dump_of(self, job: Job) -> Path:
        if job.dump == "real":
            return self.bench.real_dumps[0]
        if job.dump in SHAPES:
            return SHAPES[job.dump].dump(self.bench, 1)
        if job.dump == TWO_RANKS:
            return self.ranks_of_m()[1]
        options = DENSE_DUMPS.get(job.dump, f"--preset {job.dump}")
        return self.bench.simulated(job.dump, options.split())

    def ranks_of_m(self) -> list[Path]:
        return sorted(self.bench.simulated("M", ["--preset", "M"]).glob("*_ascend_pt"))

    def with_baseline(self, job: Job, words: Words) -> Words:
        return (*words, "-bp", str(self.ranks_of_m()[0])) if job.dump == TWO_RANKS else words

    def ours(self, job: Job, launcher: Sequence[str]) -> Figures:
        return self.bench.ours(self.with_baseline(job, job.words), self.dump_of(job), launcher)

    def theirs(self, job: Job) -> Figures | None:
        if not self.bench.peer or not job.peer_runs:
            return None
        for words in job.peer_runs:
            if (job.dump, words) not in self.peer_figures:
                self.peer_figures[job.dump, words] = self.bench.theirs(
                    self.with_baseline(job, words), self.dump_of(job)
                )
        runs = [self.peer_figures[job.dump, words] for words in job.peer_runs]
        return Figures(sum(r.seconds for r in runs), max(r.megabytes for r in runs))


def select_jobs(patterns: Sequence[str], has_real_dump: bool) -> list[Job]:
    possible = [job for job in JOBS if job.dump != "real" or has_real_dump]
    if not patterns:
        return [job for job in possible if job.dump not in ONLY_IF_NAMED]
    for pattern in patterns:
        if not fnmatch.filter((job.name for job in possible), pattern):
            sys.exit(
                f"error: no job matches '{pattern}'; see --help (cluster-real needs --real-dump)"
            )
    return [job for job in possible if any(fnmatch.fnmatch(job.name, p) for p in patterns)]


def print_table(targets: Targets, jobs: Sequence[Job], launcher: Sequence[str]) -> bool:
    """Prints each row when it is known. Returns whether every run succeeded."""
    print(
        harness.markdown_header(
            "Job", "msprof-analyze", "rankscope", "Ratio", "Under mpirun", "Target"
        )
    )
    plain: dict[str, Figures] = {}
    ratios: dict[str, float] = {}
    succeeded = True
    for job in jobs:
        parallel = peer = None
        try:
            plain[job.name] = targets.ours(job, ())
            parallel = targets.ours(job, launcher) if launcher else None
            peer = targets.theirs(job)
        except RunFailed as failure:
            print(f"error: {failure}", file=sys.stderr)
            succeeded = False
        if peer:
            ratios[job.name] = peer.seconds / plain[job.name].seconds
        ratio = f"{ratios[job.name]:.1f}x" if peer else "-"
        cells = [
            job.name,
            peer or "-",
            plain.get(job.name, "failed"),
            ratio,
            parallel or "-",
            job.target,
        ]
        print(harness.markdown_row(cells), flush=True)

    if ratios.keys() >= set(NINE_RECIPES):
        mean = statistics.geometric_mean(ratios[name] for name in NINE_RECIPES)
        print(f"\nGeometric mean of the nine recipes: {mean:.1f}x (target 10x).")
    for small, large in GROWTHS:
        if plain.keys() >= {small, large}:
            growth = plain[large].seconds / plain[small].seconds
            print(f"\n{large} takes {growth:.1f} times as long as {small}.")
    return succeeded


def main() -> int:
    parser = timing.argument_parser(__doc__)
    names = ", ".join(job.name for job in JOBS)
    parser.add_argument(
        "jobs", nargs="*", help=f"names or patterns of: {names} [all but those on large dumps]"
    )
    arguments = parser.parse_args()
    jobs = select_jobs(arguments.jobs, bool(arguments.real_dump))
    with timing.open_bench(arguments) as bench:
        return 0 if print_table(Targets(bench), jobs, arguments.mpirun) else 1


if __name__ == "__main__":
    sys.exit(main())
