"""Loads and plots rankscope's tables for stats.ipynb. Needs pandas and Matplotlib."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

ROWS_SHOWN = 20
SERIES_SHOWN = 8
LABEL_WIDTH = 60


def load(path: str, text: list[str]) -> pd.DataFrame:
    """Reads a CSV file. The columns in `text` stay text, as a group id like 007 must."""
    return pd.read_csv(
        path,
        dtype=dict.fromkeys(text, str),
        keep_default_na=False,
        na_values=[""],
        encoding_errors="replace",
        low_memory=False,
    )


def _literal(text: str) -> str:
    """Matplotlib reads what lies between dollar signs as mathematics."""
    short = text if len(text) <= LABEL_WIDTH else text[: LABEL_WIDTH - 3] + "..."
    return short.replace("$", r"\$")


def _names(table: pd.DataFrame, labels: list[str]) -> pd.Series:
    first, *rest = (table[label].fillna("").astype(str) for label in labels)
    return first.str.cat(rest, sep=" ") if rest else first


def _axis_title(column: str, unit: str) -> str:
    return _literal(column if unit.lower() in column.lower() else f"{column} ({unit})")


def _numbers(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The rows that have a finite number in each of `columns`."""
    table = table.copy()
    for column in columns:
        table[column] = pd.to_numeric(table[column], errors="coerce")
        table = table[table[column].abs() < float("inf")]
    return table


def _plot(draw: Callable[..., bool]) -> Callable[..., None]:
    """Gives `draw` a new figure's axes and shows it. `draw` returns False if it drew nothing."""

    @functools.wraps(draw)
    def show(table: pd.DataFrame, *args: object, **kwargs: object) -> None:
        figure, axes = plt.subplots(figsize=(10, 5))
        if draw(axes, table, *args, **kwargs) is False:
            plt.close(figure)
            print("Nothing to plot.")
        else:
            plt.show()

    return show


def _bars(axes: Axes, names: Iterable[str], values: Sequence[float], title: str) -> bool:
    axes.barh(range(len(values)), values)
    axes.set_yticks(range(len(values)), [_literal(name) for name in names])
    axes.invert_yaxis()
    axes.set_xlabel(title)
    return len(values) > 0


def _over_ranks(axes: Axes, title: str) -> bool:
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="rank", ylabel=title)
    return True


@_plot
def counts(axes: Axes, table: pd.DataFrame, text: list[str]) -> bool:
    """The most frequent values of the first column in `text` whose values repeat."""
    for column in text:
        found = table[column].value_counts().head(ROWS_SHOWN)
        if found.max() > 1:
            return _bars(axes, found.index, found.to_numpy(), f"rows by {_literal(column)}")
    return False


@_plot
def largest(axes: Axes, table: pd.DataFrame, labels: list[str], value: str, unit: str = "") -> bool:
    """The rows with the largest `value`."""
    top = _numbers(table, value).nlargest(ROWS_SHOWN, value)
    return _bars(axes, _names(top, labels), top[value].to_numpy(), _axis_title(value, unit))


@_plot
def spread(
    axes: Axes, table: pd.DataFrame, labels: list[str], box: list[str], value: str, unit: str = ""
) -> bool:
    """Minimum, quartiles and maximum (the `box` columns) of the rows with the largest `value`."""
    top = _numbers(table, value, *box).nlargest(ROWS_SHOWN, value)[::-1]
    if top.empty:
        return False
    parts = ["whislo", "q1", "med", "q3", "whishi"]
    axes.bxp(
        [
            dict(zip(parts, row), label=_literal(name))
            for name, row in zip(_names(top, labels), top[box].to_numpy())
        ],
        vert=False,
        showfliers=False,
    )
    if top[box[0]].min() > 0:
        axes.set_xscale("log")
    axes.set_xlabel(unit)
    axes.set_title(f"Minimum, quartiles and maximum of the rows with the largest {_literal(value)}")
    return True


@_plot
def by_rank(
    axes: Axes, table: pd.DataFrame, rank: str, labels: list[str], value: str, unit: str = ""
) -> bool:
    """Every row's `value` over its rank, the series with the largest sums each in a colour."""
    table = _numbers(table, rank, value)
    if table.empty:
        return False
    names = _names(table, labels) if labels != [rank] else pd.Series(value, index=table.index)
    shown = table[value].abs().groupby(names).sum().nlargest(SERIES_SHOWN).index
    for name in shown:
        rows = table[names == name]
        axes.plot(rows[rank], rows[value], "o", markersize=4, label=f" {_literal(name)}")
    others = table[~names.isin(shown)]
    if not others.empty:
        axes.plot(
            others[rank],
            others[value],
            "o",
            markersize=4,
            label=" others",
            color="lightgrey",
            zorder=1,
        )
    return _over_ranks(axes, _axis_title(value, unit))


@_plot
def breakdown(axes: Axes, table: pd.DataFrame, rank: str, parts: list[str], unit: str) -> bool:
    """Each rank's mean of every column in `parts`, the largest of them."""
    table = _numbers(table, rank)
    means = table[parts].apply(pd.to_numeric, errors="coerce").groupby(table[rank]).mean()
    if means.empty:
        return False
    for part in means.abs().sum().nlargest(SERIES_SHOWN).index:
        axes.plot(means.index, means[part], "o-", markersize=4, label=f" {_literal(part)}")
    return _over_ranks(axes, f"mean ({unit})")


@_plot
def links(
    axes: Axes, table: pd.DataFrame, source: str, destination: str, value: str, unit: str = ""
) -> bool:
    """The median `value` of each link between two different ranks."""
    table = _numbers(table, source, destination, value)
    table = table[table[source] != table[destination]]
    if table.empty:
        return False
    medians = table.groupby([source, destination], as_index=False)[value].median()
    rank_count = medians[[source, destination]].to_numpy().max() + 1
    marks = axes.scatter(
        medians[destination],
        medians[source],
        c=medians[value],
        marker="s",
        s=max(4, (200 / rank_count) ** 2),
        linewidths=0,
    )
    axes.figure.colorbar(marks, label=f"median {_axis_title(value, unit)}")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    axes.set(
        xlabel="receiving rank",
        ylabel="sending rank",
        aspect="equal",
        xlim=(-0.5, rank_count - 0.5),
        ylim=(rank_count - 0.5, -0.5),
    )
    return True
