"""The loaded model, and the queue of calls that wait for it.

In int8, a change in the last bit of one sum can grow into another verdict. So a call always goes
through the same arithmetic: where its prompt is split depends on that call alone, and a batch
holds only prompts of one length, which need no padding.
"""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from ctranslate2 import Generator

from swapjudge.errors import SettingsError
from swapjudge.judges.local.chat import Encoded
from swapjudge.judges.local.checkpoint import Tensor

BATCH_TOKENS = 2048  # bounds the memory of one pass
KEPT_TOKENS = 2048
"""The most prefix tokens whose state is kept; CTranslate2 never lets go of one."""
PASS_COST = 32
"""What one more pass over the weights costs, roughly, in tokens."""
GATHER_SECONDS = 0.005  # next to nothing beside a pass


class _Shape(NamedTuple):
    """Calls of one shape can share a batch."""

    prefix: tuple[str, ...]
    recurs: bool
    length: int


class _Call(NamedTuple):
    encoded: Encoded
    shape: _Shape
    logits: Future[Tensor]


class Model:
    """Runs the model in a thread of its own, on batches of waiting calls that are alike."""

    def __init__(self, folder: Path, threads: int | None) -> None:
        try:
            self._generator = Generator(
                str(folder), compute_type="int8", intra_threads=threads or 0
            )
        except (RuntimeError, ValueError, MemoryError) as error:
            raise SettingsError(f"cannot load the model in {folder}: {error}") from error
        self._worker = ThreadPoolExecutor(1, "swapjudge-model")
        self._lock = Lock()
        self._waiting: list[_Call] = []
        self._kept: set[tuple[str, ...]] = set()

    async def label_logits(self, encoded: Encoded) -> Tensor:
        call = _Call(encoded, _shape(encoded), Future())
        with self._lock:
            self._waiting.append(call)
        # The delay lets the pair's other order join, even when the model is idle.
        timer = asyncio.get_running_loop().call_later(
            GATHER_SECONDS, self._worker.submit, self._serve, call
        )
        try:
            return await asyncio.wrap_future(call.logits)
        finally:
            timer.cancel()
            with self._lock:
                self._waiting = [other for other in self._waiting if other is not call]

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _serve(self, first: _Call) -> None:
        """Answer `first`, unless it is answered or cancelled, and others of its shape with it."""
        if not _claim(first.logits):
            return
        with self._lock:
            alike = [call for call in self._waiting if call.shape == first.shape]
        batch = [first]
        for call in alike:
            fits = (len(batch) + 1) * first.shape.length <= BATCH_TOKENS
            if fits and _claim(call.logits):
                batch.append(call)
        try:
            for call, logits in zip(batch, self._forward(first.shape, batch), strict=True):
                call.logits.set_result(logits)
        except Exception as error:
            for call in batch:
                call.logits.set_exception(error)

    def _forward(self, shape: _Shape, batch: list[_Call]) -> list[Tensor]:
        if shape.recurs and sum(map(len, self._kept)) + len(shape.prefix) <= KEPT_TOKENS:
            self._kept.add(shape.prefix)
        # Generating one token gives the last position's logits; forward_batch would hold them all.
        results = self._generator.generate_batch(
            [call.encoded.tokens[len(shape.prefix) :] for call in batch],
            static_prompt=list(shape.prefix),
            cache_static_prompt=shape.prefix in self._kept,
            include_prompt_in_result=False,
            max_length=1,
            return_logits_vocab=True,
        )
        return [
            np.asarray(result.logits[0][0]).ravel()[call.encoded.label_ids]
            for call, result in zip(batch, results, strict=True)
        ]


def _claim(logits: Future[Tensor]) -> bool:
    return not (logits.running() or logits.done()) and logits.set_running_or_notify_cancel()


def _shape(encoded: Encoded) -> _Shape:
    """CTranslate2 computes one prefix a batch, so take the one that saves most."""
    tokens, _, by_run, by_pair = encoded
    if len(tokens) > BATCH_TOKENS:
        # Two passes, split here, need the least memory for attention.
        return _Shape(tuple(tokens[: len(tokens) * 5 // 8]), False, len(tokens))
    if by_pair > 2 * by_run + PASS_COST:
        return _Shape(tuple(tokens[:by_pair]), False, len(tokens))
    return _Shape(tuple(tokens[:by_run]), True, len(tokens))
