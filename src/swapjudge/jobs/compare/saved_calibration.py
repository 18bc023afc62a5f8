"""`--calibration`: an earlier run's curve, copied into this run's manifest."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from swapjudge.errors import SettingsError
from swapjudge.jobs.compare.panel.voters import Voters
from swapjudge.report.calibration import check_calibration
from swapjudge.report.summary import Calibration
from swapjudge.store.folder import RunFolder
from swapjudge.store.manifest import Manifest


class _Holder(BaseModel):
    """The part of a summary.json, or of a manifest's `job`, that matters here."""

    calibration: Calibration | None = None
    calibration_from: str | None = None


def adopt_calibration(manifest: Manifest) -> Calibration | None:
    """The calibration that the report settings name, or else the copy from an earlier command."""
    source, saved = str(manifest.report.pop("calibration", None) or ""), _stored(manifest)
    # The same command must still resume once the other folder is gone.
    if source and (source != saved.calibration_from or _summary_of(source).exists()):
        judge = manifest.judges[Voters.of(manifest)[0].judge]
        curve = check_calibration(_read(_summary_of(source)), judge.fingerprint)
        manifest.keep(saved := _Holder(calibration=curve, calibration_from=source))
    return saved.calibration


def _stored(manifest: Manifest) -> _Holder:
    try:
        return manifest.state(_Holder)
    except SettingsError:
        raise SettingsError("The calibration in run.json is damaged. Give --calibration.") from None


def _summary_of(source: str) -> Path:
    folder = RunFolder(source)
    return folder.summary if folder.path.is_dir() else folder.path


def _read(path: Path) -> Calibration | None:
    try:
        return _Holder.model_validate_json(path.read_bytes()).calibration
    except OSError as error:
        cause = error.strerror
    except ValidationError as error:
        cause = error.errors()[0]["msg"]
    raise SettingsError(
        f"--calibration takes a run folder or its summary.json, and {path} cannot be read: "
        f"{cause}. `swapjudge report RUN` writes that file anew."
    )
