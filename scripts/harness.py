"""What the benchmark scripts share: simulated dumps, measured runs and Markdown tables."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    status: int
    seconds: float  # wall time
    user_seconds: float  # CPU time outside the kernel
    megabytes: float  # peak resident memory of the largest process
    output: str  # stdout and stderr together

    def last_line(self) -> str:
        return self.output.strip().rpartition("\n")[2]


def run(command: Command, folder: Path | None = None) -> Run:
    """Runs `command` in `folder` to its end. Exits if it cannot be started."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        started = time.perf_counter()
        try:
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        except OSError as error:
            sys.exit(f"error: cannot run {command[0]}: {error.strerror}")
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        megabytes = usage.ru_maxrss * 1024 / 1e6
        return Run(process.returncode, seconds, usage.ru_utime, megabytes, log.read())


def ensure_dump(rankscope: Path, folder: Path, options: Command) -> Path:
    """Simulates a job into `folder`, unless an earlier call has finished doing so."""
    if not (folder / "truth.json").exists():
        if folder.exists():
            sys.exit(f"error: {folder} is not a simulated dump; move it away")
        partial = folder.with_name(folder.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        simulated = run([rankscope, "simulate", "-o", partial, *options])
        if simulated.status != 0:
            sys.exit(f"{shlex.join(map(str, options))}: {simulated.last_line()}")
        partial.rename(folder)
    return folder


def absolute_path(text: str) -> Path:
    return Path(text).resolve()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--rankscope",
        type=absolute_path,
        default=Path(__file__).resolve().parents[1] / "build" / "rankscope",
        help="the program [build/rankscope]",
    )
    return parser


def trial_parser(description: str | None, count: int) -> argparse.ArgumentParser:
    """For a benchmark that draws one trial from each of `count` seeds."""
    parser = argument_parser(description)
    parser.add_argument("--first-seed", type=int, default=1, help="[1]")
    parser.add_argument("--count", type=positive, default=count, help=f"seeds [{count}]")
    parser.add_argument("--seeds", type=int, nargs="+", help="these seeds instead")
    parser.add_argument(
        "--keep", type=absolute_path, help="keep dumps and results here, and reuse the dumps"
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="fail if a target is missed by more than the sample's size explains",
    )
    return parser


def seeds_of(arguments: argparse.Namespace) -> list[int]:
    """Ascending, and each once, as two trials of one seed would share a folder."""
    first = arguments.first_seed
    return sorted(set(arguments.seeds or range(first, first + arguments.count)))


def markdown_row(cells: Iterable[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def markdown_header(*titles: str) -> str:
    return markdown_row(titles) + "\n" + "|---" * len(titles) + "|"
