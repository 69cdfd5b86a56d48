"""Playing reports to nobody. No test lets ONNX Runtime load with its telemetry on."""

import os
import subprocess
import sys

import cloudpickle
import pytest

from gb_pixel_env.student import Student
from helpers import ROOT, THICKET, command, write

# Every Python process runs this first. It ends one that is about to report, or to use a socket.
WATCH = """
import os, sys

def watch(event, arguments):
    loads = event == "import" and arguments[0] == "onnxruntime"
    if loads or event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        quiet = loads and os.environ.get("ORT_DISABLE_TELEMETRY") == "1"
        with open(os.environ["WATCH_LOG"], "a") as log:
            print(os.getpid(), "quiet" if quiet else event, file=log)
        if not quiet:
            os._exit(9)

sys.addaudithook(watch)
"""
SPAWNED = """
from gb_pixel_env.sb3 import make_vec_env
from gb_pixel_env.student import Student

def predicting(env):
    Student.load("thicket").predict(env.reset(seed=0)[0])
    return env

envs = make_vec_env("GBPixel/ThicketGoals-v0", 1, wrap=predicting, processes=True)
envs.close()
"""


@pytest.fixture
def watched(tmp_path):
    """Runs a command as a new user would. Returns how many processes loaded ONNX Runtime."""
    write(tmp_path / "site" / "sitecustomize.py", WATCH)
    home, log = tmp_path / "home", write(tmp_path / "log", "")
    home.mkdir()
    # Little is passed on, since ONNX Runtime keeps quiet by itself where it sees CI's variables.
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    search = os.pathsep.join(map(str, [tmp_path / "site", ROOT]))
    fresh = kept | {"HOME": str(home), "WATCH_LOG": str(log), "PYTHONPATH": search}

    def run(line, given=None, **variables):
        done = subprocess.run(line, input=given, cwd=tmp_path, env=fresh | variables)
        notes = [note.split() for note in log.read_text().splitlines()]
        assert ({what for _, what in notes}, done.returncode) == ({"quiet"}, 0)
        assert [path for path in home.rglob("*") if "onnxruntime" in str(path)] == []
        return len({process for process, _ in notes})

    return run


@pytest.mark.slow
@pytest.mark.parametrize("variables", [{}, {"ORT_DISABLE_TELEMETRY": "0"}])
def test_a_run_and_its_workers_leave_no_device_id_and_open_no_connection(watched, variables):
    line = command("run", "--runs", 4, "--budget", 20, "--workers", 2, "--no-film")

    assert watched(line, **variables) >= 2


@pytest.mark.slow
def test_nor_do_the_processes_of_sb3(watched):
    assert watched([sys.executable, "-c", SPAWNED]) >= 1


@pytest.mark.slow
def test_nor_does_a_process_that_inherits_nothing_and_is_sent_a_job_as_on_another_machine(watched):
    program = """
import numpy, pickle, sys
pickle.load(sys.stdin.buffer).predict({"pixels": numpy.zeros((4, 36, 40), "uint8"), "goal": 0})
"""
    assert watched([sys.executable, "-c", program], cloudpickle.dumps(Student.load(THICKET))) == 1


@pytest.mark.slow
def test_events_are_off_before_any_session_in_a_program_that_imported_the_runtime_first(watched):
    program = """
import onnxruntime as ort
calls, disable, session = [], ort.disable_telemetry_events, ort.InferenceSession
ort.disable_telemetry_events = lambda: calls.append("off") or disable()
ort.InferenceSession = lambda *given, **named: calls.append("session") or session(*given, **named)
import gymnasium, gb_pixel_env.student as student
student.Student.load("thicket").predict(gymnasium.make("GBPixel/ThicketGoals-v0").reset()[0])
assert calls[:2] == ["off", "session"], calls
"""
    assert watched([sys.executable, "-c", program], ORT_DISABLE_TELEMETRY="1") == 1
