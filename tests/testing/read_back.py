"""Prints a workbook or HDF5 file as its users' libraries see it, or runs a folder's notebooks."""

import os
import sys
import tempfile
from pathlib import Path


def print_workbook(path):
    import openpyxl

    for sheet in openpyxl.load_workbook(path):
        print(f"sheet {sheet.title}")
        for row in sheet.iter_rows():
            print([("formula", c.value) if c.data_type == "f" else c.value for c in row])
        for merged in sorted(map(str, sheet.merged_cells.ranges)):
            print(f"merged {merged}")


def print_hdf5(path):
    import h5py

    def walk(group):
        for item in group.values():
            if isinstance(item, h5py.Group):
                walk(item)
                continue
            is_text = h5py.check_string_dtype(item.dtype)
            values = (item.asstr() if is_text else item)[()].tolist()
            notes = [f"{k}={item.attrs[k]}" for k in ("units", "missing_value") if k in item.attrs]
            print(item.name, "text" if is_text else item.dtype, item.compression, *notes, values)

    with h5py.File(path) as file:
        walk(file)


def run_notebooks(folder):
    """One kernel runs them all, each in its own folder and with nothing left of the last."""
    import nbformat
    from nbclient import NotebookClient

    joined = nbformat.v4.new_notebook()
    spans = {}
    for path in sorted(Path(folder).rglob("*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        nbformat.validate(notebook)
        spans[path] = [
            nbformat.v4.new_code_cell(cell.source)
            for cell in notebook.cells
            if cell.cell_type == "code"
        ]
        enter = (
            f"%reset -f\nimport os, sys\nos.chdir({str(path.parent)!r})\n"
            "sys.dont_write_bytecode = True\nsys.modules.pop('cluster_display', None)"
        )
        joined.cells += [nbformat.v4.new_code_cell(enter), *spans[path]]
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(IPYTHONDIR=home, JUPYTER_RUNTIME_DIR=home)
        NotebookClient(joined, kernel_name="python3", timeout=300).execute()
    for path, cells in spans.items():
        outputs = [output for cell in cells for output in cell.outputs]
        tables = sum("text/html" in output.get("data", {}) for output in outputs)
        plots = sum("image/png" in output.get("data", {}) for output in outputs)
        empty = sum("Nothing to plot" in output.get("text", "") for output in outputs)
        print(f"{path.parent.name}: {tables} tables, {plots} plots, {empty} empty")


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")
    readers = {".xlsx": print_workbook, ".h5": print_hdf5}
    readers.get(Path(sys.argv[1]).suffix, run_notebooks)(sys.argv[1])
