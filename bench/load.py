"""HTTP load, from wrk."""

import json
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from report import require
from rig import BENCH, LOAD_CORE, Server

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"


@dataclass
class Request:
    path: str
    method: str = "GET"
    token: str = ""
    content_type: str = ""
    body: bytes = b""

    def encode(self) -> bytes:
        headers = {
            "Host": "127.0.0.1",
            "User-Agent": BROWSER,
            "Authorization": self.token and f"Bearer {self.token}",
            "Content-Type": self.content_type,
            "Content-Length": len(self.body),
        }
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
        return f"{self.method} {self.path} HTTP/1.1\r\n{lines}\r\n".encode() + self.body


@dataclass
class Load:
    requests: int
    rate: float
    p99_ms: float


def script(folder: Path, requests: Iterable[Request]) -> Path:
    """Writes the requests for `replay.lua`."""
    with NamedTemporaryFile(dir=folder, delete=False) as file:
        file.writelines(b"%d\n%b" % (len(encoded), encoded) for encoded in map(Request.encode, requests))
    return Path(file.name)


def drive(server: Server, requests: Path, seconds: int, connections: int = 64) -> Load:
    """Sends the requests in their order, and starts again at their end. All must succeed."""
    options = ["--threads=1", f"--connections={connections}", f"--duration={seconds}s", "--timeout=60s"]
    command = [*LOAD_CORE, "wrk", *options, f"--script={BENCH / 'replay.lua'}", server.url, "--", str(requests)]
    result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout.splitlines()[-1])
    require(result["requests"] > 0 and result["errors"] == 0, f"wrk reports {result}")
    return Load(result["requests"], result["requests"] / result["microseconds"] * 1e6, result["p99"] / 1000)
