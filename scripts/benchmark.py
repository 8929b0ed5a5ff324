#!/usr/bin/env python3
"""Times rankscope on simulated dumps, beside msprof-analyze if its command is given.

Dumps are written into the work folder when first needed: 5 GB, and 4 GB more for XL.
"""

import fnmatch
import os
import shlex
import shutil
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import harness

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
ADVISOR = ("advisor", "all")

Words = tuple[str, ...]


@dataclass(frozen=True)
class Job:
    name: str
    dump: str  # a preset of `rankscope simulate`, or "real"
    words: Words
    peer_runs: tuple[Words, ...]  # what the peer needs to do the same, one run after another
    target: str


def recipe(*names: str) -> Words:
    return ("cluster", "-m", ",".join(names))


def like_for_like(name: str, dump: str, words: Words, target: str) -> Job:
    return Job(name, dump, words, (words,), target)


JOBS = (
    like_for_like("cluster-real", "real", CLUSTER, "20x"),
    like_for_like("cluster-M", "M", CLUSTER, "12x, 150 MB"),
    like_for_like("cluster-M-text", "M-text", CLUSTER, "30x, 200 MB"),
    like_for_like("cluster-L", "L", CLUSTER, "15x, 250 MB"),
    Job("cluster-XL", "XL", CLUSTER, (), "11 times the time of L, 1 GB"),
    *(like_for_like(name, "M", recipe(name), "5x") for name in NINE_RECIPES),
    Job("nine-recipes", "M", recipe(*NINE_RECIPES), tuple(map(recipe, NINE_RECIPES)), "15x"),
    like_for_like("computational_op_masking", "M", recipe("computational_op_masking"), "100x"),
    like_for_like("advisor-S", "S", ADVISOR, "50x"),
    # The peer exhausts 24 GB of memory on this one.
    Job("advisor-M", "M", ADVISOR, (), "5 s, 1 GB"),
)


@dataclass(frozen=True)
class Figures:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:#.3g}".rstrip(".") + f" s, {self.megabytes:,.0f} MB"


class RunFailed(Exception):
    pass


@dataclass
class Bench:
    rankscope: Path
    work: Path
    real_dump: Path | None
    peer: Sequence[str]
    repeats: int
    peer_figures: dict[tuple[str, Words], Figures] = field(default_factory=dict)

    def dump_of(self, job: Job) -> Path:
        if job.dump == "real" and self.real_dump:
            return self.real_dump
        return harness.ensure_dump(self.rankscope, self.work / job.dump, ["--preset", job.dump])

    def measure(self, command: harness.Command, dump: Path) -> Figures:
        """One run into a new folder. The peer exits with 0 when it fails, so look for a result."""
        with tempfile.TemporaryDirectory(dir=self.work) as scratch:
            output = Path(scratch)
            finished = harness.run([*command, "-d", dump, "-o", output], output)
            has_result = any(path.is_file() and path.stat().st_size for path in output.rglob("*"))
        if finished.status != 0 or not has_result:
            raise RunFailed(f"{shlex.join(map(str, command))}: {finished.last_line()}")
        return Figures(finished.seconds, finished.megabytes)

    def ours(self, job: Job, launcher: Sequence[str]) -> Figures:
        """The median of the runs after a first, which brings the files into the page cache."""
        command: harness.Command = [*launcher, self.rankscope, *job.words]
        runs = [self.measure(command, self.dump_of(job)) for _ in range(1 + self.repeats)][1:]
        return Figures(statistics.median(r.seconds for r in runs), max(r.megabytes for r in runs))

    def theirs(self, job: Job) -> Figures | None:
        if not self.peer or not job.peer_runs:
            return None
        for words in job.peer_runs:
            if (job.dump, words) not in self.peer_figures:
                figures = self.measure([*self.peer, *words], self.dump_of(job))
                self.peer_figures[job.dump, words] = figures
        runs = [self.peer_figures[job.dump, words] for words in job.peer_runs]
        return Figures(sum(r.seconds for r in runs), max(r.megabytes for r in runs))


def select_jobs(patterns: Sequence[str], has_real_dump: bool) -> list[Job]:
    possible = [job for job in JOBS if job.dump != "real" or has_real_dump]
    if not patterns:
        return [job for job in possible if job.dump != "XL"]
    for pattern in patterns:
        if not fnmatch.filter((job.name for job in possible), pattern):
            sys.exit(
                f"error: no job matches '{pattern}'; see --help (cluster-real needs --real-dump)"
            )
    return [job for job in possible if any(fnmatch.fnmatch(job.name, p) for p in patterns)]


def print_table(bench: Bench, jobs: Sequence[Job], launcher: Sequence[str]) -> bool:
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
            plain[job.name] = bench.ours(job, ())
            parallel = bench.ours(job, launcher) if launcher else None
            peer = bench.theirs(job)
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
    if plain.keys() >= {"cluster-L", "cluster-XL"}:
        growth = plain["cluster-XL"].seconds / plain["cluster-L"].seconds
        print(f"\nXL takes {growth:.1f} times as long as L.")
    return succeeded


def command_words(text: str) -> list[str]:
    """A command line whose program is found from any folder."""
    words = shlex.split(text)
    program = shutil.which(words[0]) if words else None
    return [os.path.abspath(program), *words[1:]] if program else words


def main() -> int:
    parser = harness.argument_parser(__doc__)
    names = ", ".join(job.name for job in JOBS)
    parser.add_argument("jobs", nargs="*", help=f"names or patterns of: {names} [all but XL]")
    parser.add_argument("--work", type=harness.absolute_path, required=True, help="the work folder")
    parser.add_argument("--peer", type=command_words, default=[], help="such as msprof-analyze")
    parser.add_argument("--real-dump", type=harness.absolute_path, help="a real dump of two ranks")
    parser.add_argument(
        "--mpirun", type=command_words, default="mpirun -n 2", help="or '' for none [mpirun -n 2]"
    )
    parser.add_argument(
        "--repeats", type=harness.positive, default=3, help="of rankscope's runs [3]"
    )
    arguments = parser.parse_args()
    jobs = select_jobs(arguments.jobs, arguments.real_dump is not None)

    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    arguments.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.work) as scratch:
        # The peer may write beside its input, so it never sees the original.
        real_dump = arguments.real_dump and shutil.copytree(
            arguments.real_dump, Path(scratch) / "real"
        )
        for path in Path(scratch).rglob("*"):
            path.chmod(0o700)
        bench = Bench(
            arguments.rankscope, arguments.work, real_dump, arguments.peer, arguments.repeats
        )
        return 0 if print_table(bench, jobs, arguments.mpirun) else 1


if __name__ == "__main__":
    sys.exit(main())
