"""Workers on a Ray cluster. They run the same pickled job as local ones."""

from __future__ import annotations

import contextlib
import functools
import logging
import socket
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import cloudpickle

from gb_pixel_env.errors import BadInput, require
from gb_pixel_env.jobs.pool import as_submitted
from gb_pixel_env.jobs.worker import ATTEMPTS, DIED, Lost, load_job

_CONNECT_SECONDS = 5  # Ray itself keeps trying for many minutes
_START = "Start one with: ray start --head --disable-usage-stats"


class Cluster:
    """A Ray cluster, which may be passed wherever a number of workers is taken.

    Args:
        address: The head node's ``HOST:PORT``, or ``auto`` for a cluster on this machine.
        workers: The most episodes to play at once. By default, one for each of the cluster's CPUs.
    """

    def __init__(self, address: str, workers: int | None = None) -> None:
        require("ray", "--ray", extra="cluster")
        self._address, self._workers = address.strip(), workers
        if self._address != "auto":
            _check_reachable(self._address)

    def in_order(self, pickled_job: bytes, items: Iterable[Any], ahead: int | None) -> Any:
        with self._connected() as ray:
            cpus = int(ray.cluster_resources().get("CPU", 0))
            if not cpus:
                raise BadInput(f"The Ray cluster at {self._address} has no CPU. Add a worker node.")
            job, ours = ray.put(pickled_job), version("gb-pixel-env")
            task = ray.remote(num_cpus=1, max_retries=ATTEMPTS - 1)(_work)
            unfinished: set[Any] = set()

            def submit(item: Any) -> Future[Any]:
                reference = task.remote(ours, job, cloudpickle.dumps(item))
                unfinished.add(reference)
                future: Future[Any] = Future()

                def settle(answer: Future[Any]) -> None:
                    unfinished.discard(reference)
                    error = answer.exception()
                    if isinstance(error, ray.exceptions.WorkerCrashedError):
                        future.set_result(Lost(DIED))  # Ray does not tell a hang from a crash
                    elif error is None:
                        future.set_result(cloudpickle.loads(answer.result()))
                    else:
                        future.set_exception(error)

                reference.future().add_done_callback(settle)
                return future

            try:
                yield from as_submitted(submit, items, self._workers or cpus, ahead)
            except ray.exceptions.RayError as error:
                raise _explain(error) from None
            finally:
                for reference in list(unfinished):
                    ray.cancel(reference)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Any]:
        import ray

        if ray.is_initialized():  # the caller's own connection
            yield ray
            return
        try:
            with warnings.catch_warnings(action="ignore"):
                ray.init(self._address, log_to_driver=False, logging_level=logging.CRITICAL)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise BadInput(
                f"Cannot join a Ray cluster at {self._address} ({' '.join(str(error).split())}) "
                "Run this on one of its nodes, with the same Ray, Python and token."
            ) from None
        try:
            yield ray
        finally:
            ray.shutdown()


def _check_reachable(address: str) -> None:
    parts, port = urlsplit(address if "//" in address else f"//{address}"), None
    with contextlib.suppress(ValueError):
        port = parts.port
    if not parts.hostname or not port:
        raise BadInput(f"--ray needs auto, or HOST:PORT such as 127.0.0.1:6379, not {address!r}.")
    try:
        socket.create_connection((parts.hostname, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise BadInput(
            f"No Ray cluster answers at {address} ({error.strerror or error}). {_START}"
        ) from None


def _explain(error: Exception) -> Exception:
    cause = getattr(error, "cause", None)
    if isinstance(cause, BadInput):
        return cause
    if "No module named" in str(error):
        return BadInput(
            'A Ray node lacks gb-pixel-env. On each node, run: pip install ".[cluster]"'
        )
    if cause is not None:
        return error
    return OSError(
        f"Ray could not finish an episode ({type(error).__name__}): see its logs. "
        "Finished episodes are kept, so run the same command again."
    )


def _work(sender: str, pickled_job: bytes, item: bytes) -> bytes:
    """Bytes go both ways. Ray would lend arrays from its store, which reuses them once we leave."""
    return bytes(cloudpickle.dumps(_job(sender, pickled_job)(cloudpickle.loads(item))))


@functools.lru_cache(maxsize=1)
def _job(sender: str, pickled_job: bytes) -> Callable[[Any], Any]:
    if (here := version("gb-pixel-env")) != sender:
        raise BadInput(
            f"The Ray node {socket.gethostname()} has gb-pixel-env {here}, not {sender}. "
            "Install the same version on every node."
        )
    return load_job(pickled_job)
