"""Runs `rankscope advisor` for the notebooks in this folder, and shows its answer."""

from __future__ import annotations

import json
import subprocess

import pandas as pd
from IPython.display import display


class Advice:
    """One run of the advisor. Its HTML page and workbook are written to `output`."""

    def __init__(self, program: str, scope: str, dumps: str, output: str, language: str) -> None:
        command = [
            program,
            "advisor",
            scope,
            f"--profiling_path={dumps}",
            f"--output_path={output}",
            f"--language={language}",
            "--agent",
            "--reports",
        ]
        run = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
        self.message = json.loads(run.stdout)["message"]
        for warning in self.message["warnings"]:
            print(warning)
        if "err" in self.message:
            raise RuntimeError(self.message["err"])
        for path in self.message["result_files"].values():
            print(path)

    def sheet(self, name: str) -> pd.DataFrame:
        """A sheet of the workbook, as a DataFrame."""
        sheet = self.message[name]
        return pd.DataFrame(sheet["data"], columns=sheet["headers"])

    def overview(self, check: str) -> pd.DataFrame:
        """Prints the summary of `time_breakdown`, `slow_rank` or `slow_link`; returns its rows."""
        for overview in self.message["overviews"]:
            if overview["check"] == check:
                print(overview["summary"])
                return self.sheet(overview["sheet"])
        print(f"{check}: not in these dumps; see the checks at the end")
        return pd.DataFrame()

    def show_findings(self, *dimensions: str, rows: int = 5) -> None:
        """The findings of those dimensions, most time at stake first, with their first rows."""
        findings = [each for each in self.message["findings"] if each["dimension"] in dimensions]
        if not findings:
            print("No findings.")
        for finding in findings:
            print(
                f"[{finding['priority']}] {finding['title']}: ranks {finding['ranks']}, "
                f"{finding['stake_us_per_step'] / 1000:.3f} ms a step"
            )
            print(finding["problem"], *finding["remedies"], sep="\n  - ", end="\n\n")
            for name in finding["sheets"]:
                display(self.sheet(name).head(rows))

    def show_comparisons(self, rows: int = 10) -> None:
        if not self.message["comparisons"]:
            print("No two ranks differ enough to be compared.")
        for comparison in self.message["comparisons"]:
            print(comparison["title"], comparison["summary"], sep="\n")
            display(self.sheet(comparison["sheet"]).head(rows))

    def checks(self) -> pd.DataFrame:
        """Every check with its state, and why it was skipped where it was."""
        return pd.DataFrame(
            [
                (
                    check["title"],
                    check["state"],
                    " ".join(f"{skip['reason']}; {skip['remedy']}" for skip in check["skips"]),
                )
                for check in self.message["check_states"]
            ],
            columns=["check", "state", "skipped because"],
        )
