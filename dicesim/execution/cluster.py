"""Work on the workers of a dask scheduler, which hands a dead worker's chunks to the others."""

import warnings
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from dicesim.core.errors import DicesimError, DicesimWarning, InputError, quoted
from dicesim.core.version import VERSION

Output = TypeVar("Output")

_CONNECT_SECONDS = 10


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                "a scheduler needs dask. In dicesim's folder, run: pip install '.[dask]'"
            ) from None
        self._distributed: Any = distributed
        self._address = address
        self._client: Any = None
        if not self._threads():
            warning = f"the scheduler at {address} has no workers yet. Waiting for one."
            warnings.warn(warning, DicesimWarning, stacklevel=2)

    def room(self) -> int:
        return 2 * max(1, self._threads())

    def submit(self, work: Callable[[Any], Output], chunk: Any) -> Future[Output]:
        future: Future[Output] = Future()

        def pass_on(remote: Any) -> None:
            try:
                future.set_result(remote.result())
            except DicesimError as error:
                future.set_exception(error)
            except BaseException as error:  # dask's own errors come in many kinds
                reason = f"{type(error).__name__}: {quoted(error)}"
                fix = f"Check that it is running, and that its workers have dicesim {VERSION}."
                future.set_exception(DicesimError(f"the cluster failed ({reason}). {fix}"))

        # Wrapped, since dask would look inside a bare chunk for tasks of its own.
        remote = self._connected().submit(_run_job, _Job(work, chunk), pure=False)
        remote.add_done_callback(pass_on)
        return future

    def close(self) -> None:
        if client := self._client:
            self._client = None
            client.close()

    def _threads(self) -> int:
        client = self._connected()
        try:
            return sum(client.nthreads().values())
        except (OSError, RuntimeError, AttributeError):  # which one depends on how far the client has closed
            raise DicesimError(f"the scheduler at {self._address} has gone. Start it again.") from None

    def _connected(self) -> Any:
        if self._client is None:
            try:
                if not self._address.strip():
                    raise ValueError("dask would start a cluster of its own")
                self._client = self._distributed.Client(
                    self._address, timeout=_CONNECT_SECONDS, set_as_default=False
                )
            except (OSError, ValueError, TypeError):
                fix = "Start one with `dask scheduler`, and give its address, such as tcp://HOST:8786."
                raise InputError(f"no scheduler answers at {quoted(self._address)}. {fix}") from None
        return self._client


class _Job:
    def __init__(self, work: Callable[[Any], Any], chunk: Any) -> None:
        self.work, self.chunk, self.version = work, chunk, VERSION


def _run_job(job: _Job) -> Any:
    if job.version != VERSION:
        raise DicesimError(f"a worker has dicesim {VERSION}, not {job.version}. Install the same on each.")
    return job.work(job.chunk)
