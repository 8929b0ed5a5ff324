#!/usr/bin/env python3
"""Times every command, recipe and export type on dumps of several shapes.

Each simulated shape is also timed at a tenth of its size, to show how time and memory grow.
Dumps are written into the work folder when first needed: 12 GB for all shapes.
"""

import fnmatch
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import harness
import timing
from timing import Bench, Figures, RunFailed, Words

EXPORT_TYPES = ("db", "text", "notebook", "hdf5", "xlsx")
# A GPU profile of the same model; a dump without communication ops.
NEED_OTHER_INPUT = ("calibrate_npu_gpu", "mstx2commop")
OURS_ALONE = ("inspect", "export-", "everything", "compare", "trace")
# Stands for the dump itself where a feature takes a baseline.
SAME_DUMP = "{dump}"
TIMED_OUT = 124


@dataclass(frozen=True)
class Shape:
    name: str
    options: str  # of `rankscope simulate`
    grown: str  # the option that sets the size
    size: int

    def dump(self, bench: Bench, divisor: int) -> Path:
        size = self.size // divisor
        options = ["--preset", "S", "--seed", "77", *self.options.split(), self.grown, str(size)]
        return bench.simulated(f"{self.name}-{size}", options)


SLOW_RANK = "--fault rank=1,cause=compute,factor=1.5"
SHAPES = (
    # 4 ranks with a million kernels each.
    Shape("kernels", f"--tp 2 --pp 2 --dp 1 --layers 32 --mstx {SLOW_RANK}", "--microbatches", 250),
    # 2,560 ranks of a mixture of experts.
    Shape(
        "ranks",
        "--tp 4 --pp 4 --ep 4 --layers 1 --microbatches 4 --small_kernels 4 --send_receive "
        f"--mstx {SLOW_RANK}",
        "--dp",
        160,
    ),
    # 32 ranks with an interleaved pipeline.
    Shape(
        "steps",
        f"--tp 2 --pp 4 --dp 4 --chunks 2 --layers 1 --small_kernels 16 --mstx {SLOW_RANK}",
        "--steps",
        50,
    ),
    # As text: 2 ranks with a trace of 2 GB each.
    Shape(
        "trace",
        f"--tp 2 --pp 1 --dp 1 --layers 32 --format text {SLOW_RANK}",
        "--microbatches",
        140,
    ),
)


def features_of(rankscope: Path) -> Iterator[tuple[str, Words]]:
    yield "inspect", ("inspect",)
    yield "cluster", ("cluster",)
    for export in EXPORT_TYPES:
        yield f"export-{export}", ("cluster", "--export_type", export)
    listing = harness.run([rankscope, "recipes"]).output.splitlines()
    for name in (line.split(":")[0].strip() for line in listing if line[:3].strip().islower()):
        if name == "cluster_time_compare_summary":
            yield name, ("cluster", "-m", name, "--bp", SAME_DUMP)
        elif name not in NEED_OTHER_INPUT:
            yield name, ("cluster", "-m", name)
    yield "everything", ("cluster", "-m", "everything")
    yield "advisor", ("advisor", "all")
    yield "compare", ("compare",)
    yield "trace", ("trace", "--rank_list", "0,1")


def on_dump(words: Words, dump: Path) -> Words:
    return tuple(str(dump) if word == SAME_DUMP else word for word in words)


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@dataclass(frozen=True)
class Sweep:
    bench: Bench
    features: Sequence[tuple[str, Words]]
    launcher: Sequence[str]
    peer_seconds: int

    def beside_peer(self, words: Words, copy: Path, ours: Figures) -> tuple[str, str]:
        """The peer's figures, and the ratio."""
        limits = ["timeout", str(self.peer_seconds), "prlimit", f"--as={8 << 30}"]
        try:
            theirs = self.bench.theirs(on_dump(words, copy), copy, limits)
        except RunFailed as failure:
            if failure.run.status != TIMED_OUT:
                return "no result", "-"
            return f"over {self.peer_seconds} s", f"over {self.peer_seconds / ours.seconds:.0f}x"
        return str(theirs), f"{theirs.seconds / ours.seconds:.1f}x"

    def row(self, words: Words, dump: Path, tenth: Path | None, copy: Path | None) -> list[object]:
        plain = self.bench.ours(on_dump(words, dump), dump)
        cells: list[object] = [plain, "-", "-", "-", "-"]
        if self.launcher:
            cells[1] = self.bench.ours(on_dump(words, dump), dump, self.launcher)
        if tenth:
            small = self.bench.ours(on_dump(words, tenth), tenth)
            cells[2] = (
                f"{plain.seconds / small.seconds:.1f}, "
                f"{plain.user_seconds / max(small.user_seconds, 0.01):.1f}, "
                f"{plain.megabytes / small.megabytes:.1f}"
            )
        if copy:
            cells[3:] = self.beside_peer(words, copy, plain)
        return cells

    def print_table(self, dump: Path, tenth: Path | None = None) -> None:
        size = bytes_in(dump)
        growth = f", {size / bytes_in(tenth):.1f} times the smaller dump" if tenth else ""
        print(f"\n{dump.name}: {size / 1e6:,.0f} MB{growth}\n")
        titles = (
            "rankscope",
            "Under mpirun",
            "Growth of time, user CPU, memory",
            "msprof-analyze",
            "Ratio",
        )
        print(harness.markdown_header("Feature", *titles))
        with tempfile.TemporaryDirectory(dir=self.bench.work) as scratch:
            # Some of the peer's recipes change their input.
            copy = timing.writable_copy(dump, Path(scratch)) if self.bench.peer else None
            for name, words in self.features:
                try:
                    cells = self.row(
                        words, dump, tenth, None if name.startswith(OURS_ALONE) else copy
                    )
                except RunFailed as failure:
                    cells = [failure.run.last_line()[:100], *["-"] * 4]
                print(harness.markdown_row([name, *cells]), flush=True)


def main() -> int:
    parser = timing.argument_parser(__doc__)
    names = [shape.name for shape in SHAPES]
    parser.add_argument("features", nargs="*", default=["*"], help="names or patterns [all]")
    parser.add_argument("--shapes", nargs="*", choices=names, default=names, help="[all]")
    parser.add_argument(
        "--peer-seconds", type=harness.positive, default=60, help="stop the peer after this [60]"
    )
    arguments = parser.parse_args()
    features = [
        (name, words)
        for name, words in features_of(arguments.rankscope)
        if any(fnmatch.fnmatch(name, pattern) for pattern in arguments.features)
    ]
    if not features:
        sys.exit("error: no feature matches; give names such as cluster, export-db or hccl_sum")
    with timing.open_bench(arguments) as bench:
        sweep = Sweep(bench, features, arguments.mpirun, arguments.peer_seconds)
        for dump in bench.real_dumps:
            sweep.print_table(dump)
        for shape in SHAPES:
            if shape.name in arguments.shapes:
                sweep.print_table(shape.dump(bench, 1), shape.dump(bench, 10))
    return 0


if __name__ == "__main__":
    sys.exit(main())
