import importlib.util
from pathlib import Path

import pytest
from labels.labelling import by_quality

import swapjudge

# By its path, since `html` is also a package of Python's own.
_spec = importlib.util.spec_from_file_location(
    "tabs", Path(__file__).parents[1] / "html/conftest.py"
)
_tabs = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_tabs)
tab = _tabs.tab


@pytest.fixture
def judge(out):
    """`swapjudge.run` with a function as judge, by default always in the same folder."""

    def judge(rows, **settings):
        return swapjudge.run(rows, **{"judge": by_quality, "out": out, "quiet": True} | settings)

    return judge


@pytest.fixture
def page(out, tmp_path):
    def page(sample=60, name="label.html", folder=out, **settings):
        return swapjudge.label(folder, sample=sample, out=tmp_path / name, **settings)

    return page
