"""Reading and writing the tables of the species commands."""

import csv
import json
from dataclasses import dataclass

import numpy as np


@dataclass
class Table:
    rows: list
    columns: list
    values: np.ndarray

    def __getitem__(self, name):
        return self.values[:, self.columns.index(name)]


def read_cells(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def write_cells(path, cells, encoding="utf-8", **dialect):
    with open(path, "w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(cells)
    return path


def write_matrix(path, values, columns=None):
    """With named sites, and columns that are species unless they are named too."""
    header = ["site", *(columns or [f"sp{j + 1}" for j in range(values.shape[1])])]
    body = [[f"s{i}", *("NA" if np.isnan(cell) else cell for cell in row)] for i, row in enumerate(values)]
    return write_cells(path, [header, *body])


def read_table(path, labels=1):
    """A table of numbers whose first `labels` columns are text."""
    header, *body = read_cells(path)
    values = [[np.nan if cell == "NA" else float(cell) for cell in row[labels:]] for row in body]
    return Table([row[0] for row in body], header[labels:], np.array(values))


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def is_picture(path):
    return path.read_bytes().startswith(b"\x89PNG") and path.stat().st_size > 5000
