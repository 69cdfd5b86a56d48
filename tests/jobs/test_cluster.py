"""Two Ray nodes on loopback, with usage statistics and the dashboard off."""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from gb_pixel_env.corpus import Corpus
from helpers import THICKET, gbpixel, write

SHORT = ["--runs", 6, "--budget", 400, "--no-film"]
NODES = """
import sys, ray.cluster_utils
node = {"num_cpus": 1, "object_store_memory": 10**8, "include_dashboard": False}
cluster = ray.cluster_utils.Cluster(initialize_head=True, head_node_args=node)
cluster.add_node(**node)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


class Nodes:
    def __init__(self, home):
        # Without this file, the head asks cloud metadata services where it is, statistics or no.
        write(home / "ray_bootstrap_config.yaml", "provider: {type: local}")
        self.environment = os.environ | {
            "HOME": str(home),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_worker_niceness": "0",  # or other tests starve them
            "RAY_TMPDIR": str(home),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # which means loopback only
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", NODES]
        self.process = psutil.Popen(command, env=self.environment, cwd=home, **pipes)
        self.address = self.process.stdout.readline().strip()

    def busy_workers(self):
        busy = []
        for process in self.process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                busy += [process] * "".join(process.cmdline()).startswith("ray::_work")
        return busy

    def gbpixel(self, *arguments, cwd=None, **variables):
        flags = [*map(str, arguments), "--ray", self.address, "--json"]
        command = [sys.executable, "-m", "gb_pixel_env.cli", *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            command, env=self.environment | variables, cwd=cwd, text=True, **pipes
        )


def wait_for(condition):
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.04)
    raise TimeoutError


@pytest.fixture(scope="module")
def nodes():
    with tempfile.TemporaryDirectory(
        ignore_cleanup_errors=True
    ) as home:  # short, as it holds sockets
        nodes = Nodes(Path(home))
        with nodes.process:
            assert nodes.address.startswith("127.0.0.1:")
            yield nodes


@pytest.mark.slow
def test_a_run_equals_a_local_one_even_when_a_worker_is_killed(nodes, tmp_path):
    command = nodes.gbpixel("run", *SHORT, "--out", tmp_path / "ray")
    first, second = wait_for(lambda: len(busy := nodes.busy_workers()) == 2 and busy)
    raylets = {first.ppid(), second.ppid()}
    first.kill()
    output, _ = command.communicate()
    gbpixel("run", *SHORT, "--workers", 1, "--out", tmp_path / "local")

    assert (command.returncode, json.loads(output)["runs"], len(raylets)) == (0, 6, 2)
    local, ray = ((tmp_path / where / "runs.jsonl").read_text() for where in ("local", "ray"))
    assert ray == local


@pytest.mark.slow
def test_a_benchmark_does_too(nodes, tmp_path):
    flags = "--games", "skerry", "--runs", 2

    command = nodes.gbpixel("benchmark", *flags, "--out", tmp_path / "ray")
    wait_for(nodes.busy_workers)
    command.communicate()
    gbpixel("benchmark", *flags, "--out", tmp_path / "local")

    local, ray = (tmp_path / where / "skerry" / "runs" / "runs.jsonl" for where in ("local", "ray"))
    assert command.returncode == 0 and ray.read_text() == local.read_text()


@pytest.mark.slow
def test_a_corpus_does_too_and_the_nodes_need_none_of_the_games_files(nodes, tmp_path):
    shutil.copytree(THICKET, tmp_path / "game")
    flags = ["--decisions", 500, "--budget", 100]

    command = nodes.gbpixel("collect", "game", *flags, "--out", "ray", cwd=tmp_path)
    wait_for((tmp_path / "ray").exists)
    wait_for(nodes.busy_workers)
    shutil.rmtree(tmp_path / "game")
    errors = command.communicate()[1]
    gbpixel("collect", *flags, "--workers", 1, "--out", tmp_path / "local")

    assert (command.returncode, errors) == (0, "")
    assert Corpus(tmp_path / "ray").sha256 == Corpus(tmp_path / "local").sha256


@pytest.mark.slow
def test_exploring_does_too(nodes, tmp_path):
    flags = ["explore", "thicket", "--decisions", 400, "--out"]

    command = nodes.gbpixel(*flags, tmp_path / "ray")
    gbpixel(*flags, tmp_path / "local")
    errors = command.communicate()[1]

    assert (command.returncode, errors) == (0, "")
    ray, local = (
        [trip.read_bytes() for trip in sorted(tmp_path.glob(f"{where}/archive/trip-*"))]
        for where in ("ray", "local")
    )
    assert len(ray) > 3 and ray == local
    assert len({(tmp_path / where / "game.toml").read_text() for where in ("ray", "local")}) == 1


@pytest.mark.slow
def test_a_wrong_token_gets_a_message(nodes, tmp_path):
    command = nodes.gbpixel("run", "--out", tmp_path, RAY_AUTH_TOKEN=secrets.token_hex(32))

    errors = command.communicate()[1]

    assert command.returncode == 2 and "Traceback" not in errors
    assert errors.splitlines()[-1].startswith("gbpixel: Cannot join a Ray cluster")


def test_a_wrong_address_gets_one_message_at_once(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        cases = {"head": "needs auto, or HOST:PORT", "127.0.0.1:99999": "needs auto"}
        cases[f"127.0.0.1:{deaf.getsockname()[1]}"] = "No Ray cluster answers"
        for address, message in cases.items():
            code, _, errors = gbpixel("run", "--ray", address, "--out", tmp_path / "out")

            assert (code, errors.count("\n")) == (2, 1) and message in errors
    assert not (tmp_path / "out").exists()
