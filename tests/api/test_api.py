"""The commands as Python functions."""

import ast
import functools
import json
import re
from pathlib import Path

import pytest

from gb_pixel_env import BadInput, api, cli
from gb_pixel_env.corpus import Corpus
from gb_pixel_env.evaluation.runs import read_records
from gb_pixel_env.rollout import loop
from helpers import ROOT, THICKET, gbpixel


@pytest.mark.parametrize(
    ("words", "keywords"),
    [
        ("run", {}),
        (
            "run --runs 1,000 --sticky .25 --no-film",
            {"runs": 1000, "sticky": 0.25, "no_film": True},
        ),
        ("run --drive a=x --drive b=y mine", {"drive": ["a=x", "b=y"], "game": "mine"}),
        ("collect --state a.state mine", {"state": "a.state", "game": "mine"}),
        ("teach --demo a b --demo c --actions up", {"demo": ["a", "b", "c"], "actions": ["up"]}),
        ("games", {}),
        ("games get a b", {"action": "get", "names": ["a", "b"]}),
        ("export a b --minari x-v0", {"corpus": ["a", "b"], "minari": "x-v0"}),
        ("check --workers 2", {}),
    ],
)
def test_a_command_passes_the_flags_that_were_given_as_keywords(words, keywords, monkeypatch):
    name, heard = words.split()[0], []

    @functools.wraps(getattr(api, name))
    def function(**given):
        heard.append({key: value for key, value in given.items() if not callable(value)})
        raise BadInput("That is enough.")

    monkeypatch.setattr(api, name, function)
    gbpixel(*words.split())

    assert heard == [keywords]


def test_every_flag_has_help_and_it_gives_the_default(capsys):
    for name in filter(str.islower, api.__all__):
        with pytest.raises(SystemExit):
            cli.main([name, "--help"])
    printed = capsys.readouterr().out

    assert re.findall(r"(?m)^  --[\w-]+(?: \S+)*\n(?! {8})", printed) == []
    assert "``" not in printed and "(default: 50000)" in " ".join(printed.split())


def test_a_result_has_the_json_keys_as_attributes_and_nothing_is_printed(tmp_path, capsys):
    heard = []

    result = api.run(runs=2, budget=12, no_film=True, out=tmp_path, on_progress=heard.append)

    assert capsys.readouterr() == ("", "")
    printed = gbpixel("run", "--runs", 2, "--budget", 12, "--no-film", "--out", tmp_path)[1]
    assert json.loads(json.dumps({key: getattr(result, key) for key in printed})) == printed
    assert (result.runs, result.crossed, result.links[0]["reached"]) == (2, 0, 2)
    assert [(now.done, now.total) for now in heard] == [(1, 2), (2, 2)]


@pytest.mark.slow
def test_paths_and_lists_may_be_given_as_python_has_them(played, tmp_path):
    student = THICKET / "student.npz"
    flags = {"runs": 1, "budget": 5, "no_film": True, "policy": student}
    api.run(THICKET, drive={"duel": student}, out=tmp_path / "a", **flags)
    api.run(str(THICKET), drive=f"duel={student}", out=str(tmp_path / "b"), **flags)

    result = api.trainscene(
        "healed",
        corpus=played,
        positive_select="says_mended=1",
        phrase="mended",
        stack="newest",
        margin=1,
        ignore_select="battle>0",
        out=tmp_path,
    )

    assert read_records(tmp_path / "a") == read_records(tmp_path / "b")
    assert (result.verdict, result.false_fires, result.flags["ignore"]) == ("ship", 0, ["battle>0"])
    assert api.compare(tmp_path / "a", tmp_path / "b").pairs == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.run(runs=0), "runs must be a whole number, 1 or more"),
        (lambda: api.run(seed="3"), "seed must be a whole number"),
        (lambda: api.check(seed=-1), "seed must be a whole number, 0 or more"),
        (lambda: api.run(workers=0), "workers must be"),
        (lambda: api.run(drive=["duel"]), "needs GOAL=FILE"),
        (lambda: api.collect(driver="teecher"), "Did you mean 'teacher'"),
        (lambda: api.collect(stray=3), "a chance from 0 to 0.5"),
        (lambda: api.teach(effort="ful"), "Did you mean 'full'"),
        (lambda: api.trainscene("a", corpus=[], positive_select="a=1"), "names no folder"),
        (lambda: api.trainscene("a", corpus=".", positive_select="a=1", margin=-1), "'margin'"),
    ],
)
def test_bad_arguments_are_bad_input_and_leave_no_folder(call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    with pytest.raises(BadInput, match=message):
        call()

    assert not any(tmp_path.iterdir())


def test_collect_records_what_run_plays(tmp_path):
    api.run(runs=1, budget=30, no_film=True, out=tmp_path / "r")

    result = api.collect(driver="student", stray=0, budget=30, decisions=30, out=tmp_path / "c")

    (episode,), (record,) = Corpus(result.out), read_records(tmp_path / "r")
    assert "".join(map(str, episode.buttons)) == record["buttons"]


def sources():
    folders = (ROOT / name for name in ("gb_pixel_env", "recognisers", "wrappers"))
    return {path.resolve() for folder in folders for path in folder.rglob("*.py")}


def test_only_the_play_loop_and_wrappers_step_an_environment():
    def steps_one(call):
        target = ast.unparse(call.func) if isinstance(call, ast.Call) else ""
        owner, _, method = target.rpartition(".")
        return (
            method == "step" and owner != "self.env" and owner.endswith(("env", "game", "grader"))
        )

    steppers = {
        path for path in sources() if any(map(steps_one, ast.walk(ast.parse(path.read_text()))))
    }

    # A vector environment passes each step on, as a wrapper does.
    steppers = {path for path in steppers if path.parent.name != "vector"}
    assert steppers == {Path(loop.__file__).resolve()}


def test_each_folders_first_docstring_line_names_its_job():
    folders = {path.parent for path in sources()}
    lines = [ast.get_docstring(ast.parse((path / "__init__.py").read_text())) for path in folders]

    assert len({line.splitlines()[0] for line in lines}) == len(folders) > 15
    assert all(line.splitlines()[0].endswith(".") for line in lines)
