"""An open run folder: its manifest, its texts and what its journal adds up to."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from swapjudge.store.folder import RunFolder
from swapjudge.store.ledger import Ledger
from swapjudge.store.manifest import Manifest
from swapjudge.store.texts import Texts


@dataclass(frozen=True)
class StoredRun:
    """A run folder that is open: its settings, its texts and the state of its calls."""

    folder: RunFolder
    manifest: Manifest
    texts: Texts
    ledger: Ledger


@contextmanager
def open_run(
    folder: RunFolder,
    manifest: Manifest,
    staging: Path | None = None,
    *,
    keeps_costs: bool = False,
    needs_texts: bool = False,
) -> Iterator[StoredRun]:
    ledger = Ledger(manifest.judges, keeps_costs=keeps_costs)
    with closing(Texts(folder.inputs, staging)) as texts:
        if needs_texts:
            texts.start_checking()
        ledger.replay(folder.journal)
        yield StoredRun(folder, manifest, texts, ledger)
