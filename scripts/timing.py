"""Timing a command of rankscope or of msprof-analyze, for benchmark.py and sweep.py."""

import argparse
import os
import shlex
import shutil
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import harness

Words = tuple[str, ...]


@dataclass(frozen=True)
class Figures:
    seconds: float
    megabytes: float
    user_seconds: float = 0

    def __str__(self) -> str:
        return f"{self.seconds:#.3g}".rstrip(".") + f" s, {self.megabytes:,.0f} MB"


class RunFailed(Exception):
    def __init__(self, command: harness.Command, run: harness.Run) -> None:
        super().__init__(f"{shlex.join(map(str, command))}: {run.last_line()}")
        self.run = run


@dataclass(frozen=True)
class Bench:
    rankscope: Path
    work: Path
    real_dumps: Sequence[Path]  # copies, since the peer may write beside its input
    peer: Sequence[str]
    repeats: int

    def simulated(self, name: str, options: harness.Command) -> Path:
        return harness.ensure_dump(self.rankscope, self.work / name, options)

    def ours(self, words: Words, dump: Path, launcher: Sequence[str] = ()) -> Figures:
        """The median of the runs after a first, which brings the files into the page cache."""
        command: harness.Command = [*launcher, self.rankscope, *words]
        runs = [self._measure(command, dump) for _ in range(1 + self.repeats)][1:]
        return Figures(
            statistics.median(r.seconds for r in runs),
            max(r.megabytes for r in runs),
            statistics.median(r.user_seconds for r in runs),
        )

    def theirs(self, words: Words, dump: Path, launcher: Sequence[str] = ()) -> Figures:
        return self._measure([*launcher, *self.peer, *words], dump)

    def _measure(self, command: harness.Command, dump: Path) -> Figures:
        """One run into a new folder. The peer exits with 0 when it fails, so look for a result."""
        writes = "inspect" not in command
        with tempfile.TemporaryDirectory(dir=self.work) as scratch:
            output = Path(scratch)
            run = harness.run([*command, "-d", dump, *(["-o", scratch] if writes else [])], output)
            has_result = any(path.is_file() and path.stat().st_size for path in output.rglob("*"))
        if run.status != 0 or (writes and not has_result):
            raise RunFailed(command, run)
        return Figures(run.seconds, run.megabytes, run.user_seconds)


def writable_copy(dump: Path, folder: Path) -> Path:
    copy = folder / dump.name
    shutil.copytree(dump, copy)
    for path in [copy, *copy.rglob("*")]:
        path.chmod(0o700)
    return copy


def command_words(text: str) -> list[str]:
    """A command line whose program is found from any folder."""
    words = shlex.split(text)
    program = shutil.which(words[0]) if words else None
    return [os.path.abspath(program), *words[1:]] if program else words


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = harness.argument_parser(description)
    parser.add_argument("--work", type=harness.absolute_path, required=True, help="the work folder")
    parser.add_argument("--peer", type=command_words, default=[], help="such as msprof-analyze")
    parser.add_argument(
        "--real-dump",
        type=harness.absolute_path,
        action="append",
        default=[],
        help="a small real dump",
    )
    parser.add_argument(
        "--mpirun", type=command_words, default="mpirun -n 2", help="or '' for none [mpirun -n 2]"
    )
    parser.add_argument(
        "--repeats", type=harness.positive, default=3, help="of rankscope's runs [3]"
    )
    return parser


@contextmanager
def open_bench(arguments: argparse.Namespace) -> Iterator[Bench]:
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    arguments.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.work) as scratch:
        copies = [writable_copy(dump, Path(scratch)) for dump in arguments.real_dump]
        yield Bench(arguments.rankscope, arguments.work, copies, arguments.peer, arguments.repeats)
