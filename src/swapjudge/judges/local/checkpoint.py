"""A Llama-family checkpoint on disk, read one tensor at a time."""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray

from swapjudge.errors import SettingsError

Tensor: TypeAlias = NDArray[np.float32]

# numpy has no bfloat16, so the safetensors package cannot read most checkpoints without torch.
STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
SHARD_INDEX = "model.safetensors.index.json"


def read_json(path: Path) -> Any:
    try:
        return orjson.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise SettingsError(f"cannot read {path}: {error}") from error


class Checkpoint:
    """Reads a model's weights from its safetensors files, one tensor at a time."""

    def __init__(self, folder: Path) -> None:
        self.config: dict[str, Any] = read_json(folder / "config.json")
        self._tensors: dict[str, tuple[Path, int, dict[str, Any]]] = {}
        for path in _shards(folder):
            self._index(path)
        self.unread = set(self._tensors)

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def read(self, name: str) -> Tensor:
        if name not in self:
            raise SettingsError(f"the checkpoint lacks the tensor {name}")
        path, start, entry = self._tensors[name]
        if entry["dtype"] not in STORED_AS:
            raise SettingsError(f"the tensor {name} is {entry['dtype']}, not F32, F16 or BF16")
        self.unread.discard(name)
        values = np.fromfile(
            path,
            STORED_AS[entry["dtype"]],
            count=int(np.prod(entry["shape"])),
            offset=start + entry["data_offsets"][0],
        ).reshape(entry["shape"])
        if entry["dtype"] == "BF16":
            return np.left_shift(values, 16, dtype=np.uint32).view(np.float32)
        return values.astype(np.float32, copy=False)

    def _index(self, path: Path) -> None:
        size = path.stat().st_size
        damaged = SettingsError(f"{path} is cut short, or is not a safetensors file")
        with path.open("rb") as file:
            start = 8 + int.from_bytes(file.read(8), "little")
            if start > size:
                raise damaged
            header = orjson.loads(file.read(start - 8))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            if start + entry["data_offsets"][1] > size:
                raise damaged
            self._tensors[name] = (path, start, entry)


def _shards(folder: Path) -> list[Path]:
    if (folder / "model.safetensors").exists():
        return [folder / "model.safetensors"]
    if (folder / SHARD_INDEX).exists():
        names = read_json(folder / SHARD_INDEX)["weight_map"].values()
        return [folder / name for name in set(names)]
    raise SettingsError(f"{folder} holds neither model.safetensors nor {SHARD_INDEX}")
