"""`swapjudge label`."""

from pathlib import Path

from swapjudge.fields import Positive, Settings, setting
from swapjudge.keywords import PathLike
from swapjudge.report.html.page_file import PageFile


class LabelSettings(Settings):
    sample: Positive = setting(60, "How many pairs to label. A larger draw extends a smaller.", "N")
    out: PageFile = setting(Path("label.html"), "The page to write.", "FILE")
    quiet: bool = setting(False, "Show no notes.")


def write_label_page(folder: PathLike, settings: LabelSettings) -> Path:
    raise NotImplementedError
