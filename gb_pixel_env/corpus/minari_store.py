"""Writing a Minari dataset whole or not at all.

It is built in a hidden folder, which Minari does not list, and then renamed. A process of its own
writes it, because HDF5 crashes the process in which a write has failed.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock

from gb_pixel_env.common import interrupts
from gb_pixel_env.errors import BadInput, require

_ID = re.compile(r"(?:[\w-]{2,60}/){0,4}[\w-]{1,100}-v\d{1,9}", re.ASCII)
_HIDDEN, _LOCK = ".gbpixel-export-", "lock"
_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def free_folder(dataset_id: str) -> Path:
    """Where Minari will look for that dataset. Raises ``BadInput`` if one is there."""
    for module in ("minari", "h5py"):
        require(module, "Exporting a dataset", extra="minari")
    with interrupts.held():
        from minari.storage import get_dataset_path

    if not _ID.fullmatch(dataset_id):
        raise BadInput(f"{dataset_id!r} is no Minari id. Write one like mine/forest-v0.")
    if (folder := Path(get_dataset_path(dataset_id)).absolute()).exists():
        raise BadInput(f"{folder} already holds {dataset_id}. Give another name, or a new version.")
    return folder


def write_dataset(
    dataset_id: str,
    options: Mapping[str, Any],
    metadata: Mapping[str, Any],
    episodes: Iterable[Mapping[str, Any]],
) -> Path:
    """Write a dataset, and return its folder.

    Args:
        options: Those of Minari's ``create_dataset_from_buffers``.
        episodes: The arguments of each ``EpisodeBuffer``.
    """
    folder, namespace = free_folder(dataset_id), dataset_id.rpartition("/")[0]
    from minari.namespace import create_namespace, list_local_namespaces

    with _hidden_folder(folder.parents[: dataset_id.count("/") + 1]) as hidden:
        messages = itertools.chain([(dataset_id, options, metadata)], episodes, [None])
        if cause := _send(messages, hidden):
            raise OSError(
                f"Cannot write {folder}: {cause}. No dataset was made. Make room and run the same "
                "command again, or give another folder in $MINARI_DATASETS_PATH."
            )
        for path in (hidden / dataset_id / "data").iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())  # some disks own up to being full only now
        free_folder(dataset_id)  # another export may have taken it meanwhile
        if namespace and namespace not in list_local_namespaces():
            with contextlib.suppress(ValueError):  # or have just made this
                create_namespace(namespace)
        (hidden / dataset_id).rename(folder)
    return folder


@contextlib.contextmanager
def _hidden_folder(places: Iterable[Path]) -> Iterator[Path]:
    """A new folder in the first place that exists. Those that killed exports left are deleted."""
    there = [place for place in places if place.is_dir()]
    for left in [path for place in there for path in place.glob(f"{_HIDDEN}*/{_LOCK}")]:
        with contextlib.suppress(OSError):  # a live export holds its lock
            with FileLock(left, timeout=0):
                pass
            shutil.rmtree(left.parent)
    hidden = Path(tempfile.mkdtemp(prefix=_HIDDEN, dir=there[0]))
    try:
        with FileLock(hidden / _LOCK):
            yield hidden / "datasets"
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


def _send(messages: Iterable[Any], datasets: Path) -> str | None:
    """Have a process write them into that folder of datasets. Returns why it failed, if it did."""
    writer: Any = subprocess.Popen(
        [sys.executable, "-c", _SERVE, *sys.path],
        env=os.environ | {"MINARI_DATASETS_PATH": str(datasets)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    try:
        for message in messages:
            try:
                pickle.dump(message, writer.stdin)
            except OSError:  # it has stopped, and its last words say why
                break
    except BaseException:
        writer.kill()
        raise
    finally:
        said = writer.communicate()[0].decode(errors="replace")
    if not writer.returncode:
        return None
    if number := re.search(r"(?i)errno(?: =)? (\d+)", said):  # HDF5 gives it only in its text
        return os.strerror(int(number[1]))
    return " ".join(said.split()) or f"its writer ended with code {writer.returncode}"


def serve() -> None:
    """The writing process."""

    def fail(error: BaseException | None) -> None:
        print(f"{type(error).__name__}: {error}", flush=True)
        os._exit(1)

    sys.excepthook = lambda _, error, __: fail(error)
    # h5py writes as its objects are deleted.
    sys.unraisablehook = lambda report: fail(report.exc_value)
    warnings.simplefilter("ignore")  # of an author and a link, which we lack
    import minari
    from minari.data_collector import EpisodeBuffer

    dataset_id, options, metadata = pickle.load(sys.stdin.buffer)
    storage = minari.create_dataset_from_buffers(dataset_id, [], **options).storage
    storage.update_metadata(metadata)
    while episode := pickle.load(sys.stdin.buffer):
        storage.update_episodes([EpisodeBuffer(**episode)])
