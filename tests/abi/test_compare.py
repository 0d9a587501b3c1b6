"""compare.py must notice each way of breaking the ABI, even in a struct that grows at the same time."""

import shutil
from pathlib import Path

import pytest
from compare import breaks
from grow import grow

INCLUDE = Path(__file__).resolve().parents[2] / "include"

# A header, some of its text, what replaces that, and a name that the report must give.
BREAKS = {
    "function removed": ("folds.h", "gfold_folds_items(", "gfold_folds_length(", "gfold_folds_items"),
    "parameter added": (
        "csv.h",
        "csv_commit(gfold_csv *csv",
        "csv_commit(gfold_csv *csv, int n",
        "csv_commit",
    ),
    "parameter retyped": ("csv.h", "double value", "float value", "gfold_csv_real"),
    "result retyped": ("folds.h", "int gfold_folds_count", "size_t gfold_folds_count", "gfold_folds_count"),
    "callback changed": ("search.h", "int64_t *ticket", "int *ticket", "next_ticket"),
    "fields swapped": ("cells.h", "*u, *v;", "*v, *u;", "gfold_visibilities"),
    "field inserted": ("folds.h", "double buffer;", "double gap, buffer;", "gfold_block_options"),
    "field removed": ("folds.h", "double buffer;", "", "gfold_block_options"),
    "field renamed": ("folds.h", "double buffer;", "double gap;", "gfold_block_options"),
    "field retyped": ("folds.h", "double buffer;", "int64_t buffer;", "gfold_block_options"),
    "field in the padding": ("search.h", "bool prune;", "bool prune, more;", "gfold_search_options"),
    "last array lengthened": ("problem.h", "MAX_METRICS 8", "MAX_METRICS 9", "gfold_task_result"),
    "unsized struct grown": ("observer.h", "    void *user;", "    void *user, *more;", "gfold_observer"),
    "enum value changed": ("status.h", "CANCELLED = 9", "CANCELLED = 10", "GFOLD_ERROR_CANCELLED"),
    "enum value reused": ("status.h", "CANCELLED = 9", "CANCELLED = 8", "GFOLD_ERROR_CANCELLED"),
    "enumerator removed": ("folds.h", "GFOLD_ROLE_SIT_OUT = 2", "", "GFOLD_ROLE_SIT_OUT"),
    "nameless enum changed": ("options.h", "NEUTRAL = 4", "NEUTRAL = 8", "GFOLD_OPTION_NEUTRAL"),
    "macro changed": ("folds.h", "NO_FOLD (-1)", "NO_FOLD (-2)", "GFOLD_NO_FOLD"),
}


@pytest.fixture
def later(tmp_path):
    include = shutil.copytree(INCLUDE, tmp_path / "include")
    grow(include)
    return include


def edit(include, header, old, new):
    path = include / "gridfold" / header
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def test_additions_pass(later):
    edit(later, "folds.h", "GFOLD_END_DECLS", "GFOLD_API int gfold_more(void);\nGFOLD_END_DECLS")
    edit(later, "folds.h", "GFOLD_ROLE_SIT_OUT = 2", "GFOLD_ROLE_SIT_OUT = 2, GFOLD_ROLE_MORE = 3")
    edit(later, "search.h", "bool prune;", "bool prune; char reserved[6];")
    edit(later, "search.h", "MAX_AXES 16", "MAX_AXES 32")
    assert breaks(INCLUDE, later) is None


@pytest.mark.parametrize("change", BREAKS)
def test_breaks_fail(later, change):
    header, old, new, named = BREAKS[change]
    edit(later, header, old, new)
    assert named in (breaks(INCLUDE, later) or "")
