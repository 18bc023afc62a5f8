import json

import pytest

from swapjudge.errors import InputError
from swapjudge.inputs.read import read_pairs


@pytest.fixture
def write(tmp_path):
    """Writes rows as JSONL, or text or bytes as they are."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def notes():
    return []


@pytest.fixture
def read(notes):
    return lambda *sources, **options: list(read_pairs(sources, note=notes.append, **options))


@pytest.fixture
def refusal(read):
    def refusal(*sources, **options):
        with pytest.raises(InputError) as caught:
            read(*sources, **options)
        return str(caught.value)

    return refusal
