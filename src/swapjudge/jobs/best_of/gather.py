"""Brings each prompt's samples together, wherever they stand in the input."""

import struct
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from swapjudge.jobs.best_of.stored import SAMPLE, PromptSamples
from swapjudge.pairs import DIGEST_SIZE, digest
from swapjudge.store.table import ABSENT

_GATHERED = struct.Struct(f"<{DIGEST_SIZE}s{DIGEST_SIZE}s{DIGEST_SIZE}sI")
_MADE_UP_ID = 16  # hex digits


class Task(NamedTuple):
    """The hashes of all that the judge sees besides the answers. Answers compete within one."""

    prompt: bytes
    reference: bytes
    shown: tuple[bytes, ...]


class Gathered(NamedTuple):
    """A sample. One that takes no part has an ABSENT text."""

    likeness: bytes
    """Equal answers share it."""
    text: bytes
    about: bytes
    length: int


LEFT_OUT = Gathered(ABSENT, ABSENT, ABSENT, 0)


class Part(NamedTuple):
    """What holds for the rows of one task that have one id."""

    stratum: str | None
    extra: bytes
    is_chat: bool


@dataclass(slots=True)
class _Group:
    parts: dict[str | None, Part] = field(default_factory=dict)
    ids: list[str | None] = field(default_factory=list)
    """One for each sample."""
    samples: bytearray = field(default_factory=bytearray)


class Gatherer:
    """Groups samples by their prompt.

    An id may be a prompt's, a sample's or a count of samples, so the texts decide first.
    """

    def __init__(self) -> None:
        self._groups: dict[Task, _Group] = {}
        self._task_of: dict[str, _Group | None] = {}
        """None for an id that several tasks have."""
        self.most_given = 0

    @property
    def shared_id(self) -> str | None:
        return next((name for name, group in self._task_of.items() if group is None), None)

    def add(self, task: Task, name: str | None, part: Part, sample: Gathered | None) -> None:
        """Without a `sample`, the prompt counts as one that has none."""
        group = self._groups.get(task) or self._groups.setdefault(task, _Group())
        name = name and sys.intern(name)
        if name not in group.parts:
            group.parts[name] = part
            if name and self._task_of.setdefault(name, group) is not group:
                self._task_of[name] = None
        elif part.stratum != (known := group.parts[name]).stratum:
            stratum = _first_by_name([known.stratum, part.stratum])
            group.parts[name] = known._replace(stratum=stratum)
        if sample:
            group.ids.append(name)
            group.samples += _GATHERED.pack(*sample)
            self.most_given = max(self.most_given, len(group.ids))

    def prompts(self, seed: int) -> Iterator[PromptSamples]:
        for task, group in self._groups.items():
            samples = list(map(Gathered._make, _GATHERED.iter_unpack(group.samples)))
            counts = Counter(group.ids)
            names = [name for name in group.parts if name and self._task_of[name]]
            if len(names) == len(group.parts) and (
                len(names) == 1 or all(counts[name] > 1 for name in names)
            ):
                own: dict[str | None, list[Gathered]] = {name: [] for name in names}
                for each, sample in zip(group.ids, samples, strict=True):
                    own[each].append(sample)
                for name in names:
                    yield _stored(name, task, [group.parts[name]], own[name], seed)
            else:
                made_up = digest(b"".join([*task[:2], *task.shown])).hex()[:_MADE_UP_ID]
                yield _stored(made_up, task, list(group.parts.values()), samples, seed)
            group.samples.clear()


def _stored(
    name: str, task: Task, parts: list[Part], samples: list[Gathered], seed: int
) -> PromptSamples:
    """The texts and the seed decide the bracket, so that the order of the rows changes no call."""
    taking_part = [(s, number) for number, s in enumerate(samples, 1) if s.text != ABSENT]
    kept: dict[bytes, tuple[Gathered, int]] = {}
    for sample, number in sorted(taking_part, key=lambda each: (each[0].length, each[0].text)):
        kept.setdefault(sample.likeness, (sample, number))
    salt = b"%d:%s" % (seed, task.prompt)
    seeded = sorted(kept.values(), key=lambda each: digest(salt + each[0].likeness))
    return PromptSamples(
        name,
        _first_by_name([part.stratum for part in parts]),
        any(part.is_chat for part in parts),
        *task,
        extra=parts[0].extra,
        given=len(samples),
        copies=len(taking_part) - len(kept),
        samples=b"".join(SAMPLE.pack(*sample[1:], number) for sample, number in seeded),
    )


def _first_by_name(strata: list[str | None]) -> str | None:
    return min(filter(None, strata), default=None)
