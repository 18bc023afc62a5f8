"""Finding, fetching and caching a model. The hub is a stand-in on loopback."""

import asyncio
import hashlib
import os
import pickle
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from filelock import FileLock
from local.tiny_llama import question, write_checkpoint

from swapjudge.errors import SettingsError
from swapjudge.judges.local.cache import locate
from swapjudge.judges.local.convert import convert
from swapjudge.judges.local.judge import LocalJudge

pytestmark = pytest.mark.usefixtures("cache")
COMMIT = "1" * 40


async def odds(model):
    judge = LocalJudge(str(model), threads=1)
    async with judge.open():
        return (await judge.ask(question())).probabilities


@pytest.fixture
async def hub(checkpoint, tmp_path, monkeypatch):
    """Serves the checkpoint's folder as acme/tiny. Weights wait until `flowing` is set."""
    state = SimpleNamespace(flowing=asyncio.Event(), reached=asyncio.Event())
    state.flowing.set()

    async def answer(request):
        name = request.path.rsplit("/", 1)[-1]
        if "acme/tiny" not in request.path:
            return web.Response(status=404, headers={"X-Error-Code": "RepoNotFound"})
        if "/tree/" in request.path:
            listing = [
                {"type": "file", "path": file.name, "size": file.stat().st_size, "oid": COMMIT}
                for file in checkpoint.iterdir()
            ]
            return web.json_response(listing)
        if request.path.startswith("/api/"):
            files = [{"rfilename": file.name} for file in checkpoint.iterdir()]
            return web.json_response({"id": "acme/tiny", "sha": COMMIT, "siblings": files})
        if name.endswith("safetensors"):
            state.reached.set()
            await state.flowing.wait()
        body = (checkpoint / name).read_bytes()
        headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(body).hexdigest()}
        return web.Response(body=body, headers=headers)

    app = web.Application()
    app.router.add_get("/{path:.*}", answer)
    async with TestServer(app) as state.server:
        monkeypatch.setenv("HF_ENDPOINT", str(state.server.make_url("")))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield state
        state.flowing.set()


def test_constructing_imports_no_extra_and_can_be_pickled():
    program = (
        "import sys; from swapjudge.judges.local.judge import EXTRA, LocalJudge; LocalJudge();"
        "assert not set(EXTRA) & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    judge = pickle.loads(pickle.dumps(LocalJudge("some/model", threads=3)))
    assert (judge.model, judge.threads) == ("some/model", 3)


async def test_a_missing_extra_names_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    with pytest.raises(SettingsError, match=r"pip install .*\[local\]"):
        await odds("acme/tiny")


@pytest.mark.slow
async def test_two_runs_convert_once_and_then_need_no_network(hub, tmp_path, capfd):
    one, other = await asyncio.gather(odds("acme/tiny"), odds("acme/tiny"))
    out, err = capfd.readouterr()
    assert (out, err.count("Converting")) == ("", 1)
    await hub.server.close()
    shutil.rmtree(tmp_path / "hub")
    assert one == other == await odds("acme/tiny")


@pytest.mark.slow
async def test_cancelling_stops_the_work_and_leaves_nothing_half_done(hub):
    hub.flowing.clear()
    opening = asyncio.create_task(odds("acme/tiny"))
    await asyncio.wait_for(hub.reached.wait(), 120)
    opening.cancel()
    await asyncio.wait([opening])
    assert opening.cancelled()
    with FileLock(f"{locate('acme/tiny')}.lock", timeout=30):
        assert not locate("acme/tiny").exists()
    hub.flowing.set()
    assert sum((await odds("acme/tiny")).values()) == pytest.approx(1)


@pytest.mark.slow
async def test_a_converted_model_is_used_as_it_is(hub, checkpoint, cache):
    convert(checkpoint, checkpoint)
    (checkpoint / "model.safetensors").unlink()
    from_folder = await odds(checkpoint)
    assert not cache.exists()
    assert await odds("acme/tiny") == from_folder
    (checkpoint / "model.bin").write_bytes(b"")
    with pytest.raises(SettingsError, match="cannot load the model"):
        await odds(checkpoint)


@pytest.mark.slow
async def test_an_unknown_model_or_no_network_is_a_settings_error(hub, monkeypatch):
    with pytest.raises(SettingsError, match="acme/other: it is neither a folder nor a model"):
        await odds("acme/other")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # a refused connection is retried for 20 s
    with pytest.raises(SettingsError, match="fetching it from the hub failed"):
        await odds("acme/tiny")


async def test_a_model_of_another_family_is_refused_before_its_weights_come(hub, checkpoint):
    write_checkpoint(checkpoint, model_type="gpt2")
    with pytest.raises(SettingsError, match="model_type is 'gpt2'"):
        await odds("acme/tiny")
    assert not hub.reached.is_set()


@pytest.mark.slow
async def test_a_checkpoint_saved_anew_is_converted_anew(checkpoint):
    before = await odds(checkpoint)
    write_checkpoint(checkpoint, seed=1)
    assert await odds(checkpoint) != before


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="a child gets its streams another way")
async def test_a_model_is_prepared_though_nobody_reads_the_notes(hub):
    program = (
        "import asyncio; from swapjudge.judges.local.cache import ready_folder;"
        "asyncio.run(ready_folder('acme/tiny'))"
    )
    reader, writer = os.pipe()
    os.close(reader)
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", program, stderr=writer)
    os.close(writer)
    assert await process.wait() == 0
    assert (locate("acme/tiny") / "model.bin").exists()
