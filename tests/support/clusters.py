"""A Dask scheduler and its workers, as separate processes on loopback."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from waiting import eventually

PROJECT = str(Path(__file__).resolve().parents[2])  # so that Dask runs this checkout, installed or not


class Cluster:
    def __init__(self, folder, protocol="tcp", **env):
        self.folder, self.env, self.processes = folder, os.environ | env, []
        self._quiet = f"--host 127.0.0.1 --protocol {protocol} --no-dashboard --dashboard-address 127.0.0.1:0".split()
        self.scheduler = self._start("dask_scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        self.address = eventually(self._announced)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            if process.poll() is None:
                process.kill()
                process.wait()

    def add_workers(self, count=1, **env):
        """Each with one thread, and no nanny to restart it."""
        flags = ("--nthreads", "1", "--no-nanny", "--local-directory", self.folder)
        workers = [self._start("dask_worker", self.address, *flags, **env) for _ in range(count)]
        eventually(lambda: all("Registered to" in self._log_of(worker).read_text() for worker in workers))
        return workers

    def set_status(self, worker, status):
        """Pauses or resumes a worker, as Dask does when the worker's memory passes a threshold."""
        from distributed import Client
        from distributed.core import Status

        def change(dask_worker, pid, value):
            dask_worker.memory_manager.memory_pause_fraction = False  # or it would resume by itself
            if os.getpid() == pid:
                dask_worker.status = value

        with Client(self.address, set_as_default=False) as client:
            client.run(change, pid=worker.pid, value=Status[status])

    def logs(self):
        return "".join(self._log_of(process).read_text() for process in self.processes)

    def _log_of(self, process):
        return self.folder / f"{self.processes.index(process)}.log"

    def _start(self, program, *flags, **env):
        command = [sys.executable, "-m", f"distributed.cli.{program}", *flags, *self._quiet]
        env = self.env | env
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), PROJECT]))
        with (self.folder / f"{len(self.processes)}.log").open("w") as log:
            self.processes.append(psutil.Popen(command, cwd=self.folder, env=env, stderr=subprocess.STDOUT, stdout=log))
        return self.processes[-1]

    def _announced(self):
        with suppress(OSError, ValueError):
            return json.loads((self.folder / "scheduler.json").read_text())["address"]
        return None
