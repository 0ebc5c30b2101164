"""Folders and processes. Every server listens on loopback, and ends with its `with` block."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from report import require

BENCH = Path(__file__).resolve().parent
WORK = BENCH.parent / "target" / "bench"
RELEASE = BENCH.parent / "target" / "release"
BOWERBIRD = Path(os.environ.get("BOWERBIRD") or RELEASE / "bowerbird")
CORES = sorted(os.sched_getaffinity(0))
# Under load, a server has one core to itself and the load generator another.
SERVER_CORE, LOAD_CORE = (["taskset", "-c", str(core)] for core in (CORES[0], CORES[-1]))

Command = Sequence[str | Path]
Settings = dict[str, str]


def environment(settings: Settings) -> Settings:
    """Nothing of the caller's, whose proxy or database would be used."""
    return {"PATH": os.environ["PATH"], "CRAWL_LOG_LEVEL": "error", "SERVER_PORT": "0", **settings}


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder. The disk has caught up first, so that no run pays for the one before."""
    os.sync()
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        yield Path(folder)


def kept(name: str, make: Callable[[Path], None]) -> Path:
    """A folder that is slow to make, and stays for later runs."""
    folder, unfinished = WORK / name, WORK / f"{name}.unfinished"
    if not folder.exists():
        print(f"bench: making {name}", file=sys.stderr)
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir()
        make(unfinished)
        unfinished.rename(folder)
    return folder


@contextmanager
def copy_of(original: Path) -> Iterator[Path]:
    with scratch() as folder:
        shutil.copytree(original, folder, dirs_exist_ok=True)
        os.sync()
        yield folder


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    # Of the largest single process, which flatters a peer that runs several.
    peak_mib: float


def measure(commands: Sequence[Command], folder: Path, settings: Settings) -> Cost:
    """Runs the commands side by side, to their end."""
    usage, log, start = folder / "usage", folder / "log", time.monotonic()
    timed = ["time", "--append", "--output", str(usage), "--format", "%U %S %M"]
    usage.unlink(missing_ok=True)
    with log.open("w") as output:
        processes = [
            subprocess.Popen([*timed, *command], cwd=folder, env=environment(settings), stdout=output, stderr=output)
            for command in commands
        ]
    statuses = [process.wait() for process in processes]
    seconds = time.monotonic() - start
    require(not any(statuses), f"{commands[0][0]} failed:\n{log.read_text()[-2000:]}")
    user, system, kib = zip(*(map(float, line.split()) for line in usage.read_text().splitlines()))
    return Cost(seconds, sum(user) + sum(system), max(kib) / 1024)


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def ask(self, path: str, method: str = "GET", body: object = None, token: str = "") -> tuple[int, bytes]:
        connection = HTTPConnection("127.0.0.1", self.port)
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        connection.request(method, path, json.dumps(body) if body else None, headers)
        reply = connection.getresponse()
        return reply.status, reply.read()

    def json(self, path: str, method: str = "GET", body: object = None, token: str = "") -> Any:
        status, reply = self.ask(path, method, body, token)
        require(status < 300, f"{method} {path} gave {status}: {reply!r}")
        return json.loads(reply)

    def memory_mib(self, kind: str) -> float:
        """`kind` is a line of the process's status, such as `VmRSS`."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{kind}:")[1].split()[0]) / 1024

    def wait_for_index(self) -> None:
        while self.json("/api/v1/search/status")["indexing"]:
            time.sleep(0.2)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serve(command: Command, port: int, folder: Path, settings: Settings) -> Iterator[Server]:
    with subprocess.Popen(command, cwd=folder, env=environment(settings), stdout=subprocess.DEVNULL) as process:
        try:
            while not listens(port):
                require(process.poll() is None, f"{command} did not start")
                time.sleep(0.02)
            yield Server(process, port)
        finally:
            process.terminate()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def bowerbird(role: str, folder: Path, settings: Settings, cores: Command = SERVER_CORE) -> Iterator[Server]:
    port = free_port()
    with serve([*cores, BOWERBIRD, role], port, folder, {**settings, "SERVER_PORT": str(port)}) as server:
        while server.ask("/readyz")[0] != 200:
            time.sleep(0.02)
        yield server


def sqlite(folder: Path) -> closing[sqlite3.Connection]:
    """The database of the store in this folder."""
    return closing(sqlite3.connect(folder / "data" / "bowerbird.db"))


def create_store(folder: Path) -> None:
    with bowerbird("serve", folder, {}):
        pass


@contextmanager
def nginx(directives: str, cores: Command = SERVER_CORE) -> Iterator[Server]:
    with scratch() as folder:
        port, kinds = free_port(), ["client_body", "fastcgi", "proxy", "scgi", "uwsgi"]
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; error_log stderr;
            events {{ worker_connections 1024; }}
            http {{
                access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000000; open_file_cache max=200;
                types {{ image/jpeg jpg; application/json json; }}
                {" ".join(f"{kind}_temp_path .;" for kind in kinds)}
                server {{ listen 127.0.0.1:{port}; {directives} }}
            }}""")
        with serve([*cores, "nginx", "-p", folder, "-c", "nginx.conf"], port, folder, {}) as server:
            yield server


@contextmanager
def database(folder: Path, mongodb: bool, cores: Command = SERVER_CORE) -> Iterator[Settings]:
    """The settings that open the store in this folder."""
    if not mongodb:
        yield {}
        return
    (folder / "mongodb").mkdir(exist_ok=True)
    port = free_port()
    command = f"mongod --bind_ip 127.0.0.1 --port {port} --dbpath mongodb --nounixsocket --wiredTigerCacheSizeGB 4"
    with serve([*cores, *command.split()], port, folder, {}):
        yield {"DB_URL": f"mongodb://127.0.0.1:{port}"}
