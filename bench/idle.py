"""What a node costs while nothing happens."""

import resource
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import ingest
import rig
from peers import Origin
from pictures import PAGE
from PIL import Image
from report import Plan, require, row

DELIVERIES, STREAMS, SOURCES = 100, 1000, 500
# Long enough for all that a node does now and then, such as sharing out its sources.
SECONDS = 60
SECRET = "whsec_" + "A" * 32


@contextmanager
def receiver() -> Iterator[tuple[str, set[str]]]:
    """A webhook's address, and the paths under it that were posted to."""
    paths: set[str] = set()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            paths.add(self.path)
            self.send_response_only(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(DELIVERIES)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", paths
        server.shutdown()


def percent_of_a_core(node: rig.Server, seconds: float) -> float:
    """Of the threads that are left at the end, by the scheduler's count of nanoseconds."""

    def spent() -> dict[str, int]:
        threads = Path(f"/proc/{node.process.pid}/task").iterdir()
        return {thread.name: int((thread / "schedstat").read_text().split()[0]) for thread in threads}

    before = spent()
    time.sleep(seconds)
    return sum(now - before.get(thread, 0) for thread, now in spent().items()) / seconds / 1e7


def open_stream(node: rig.Server) -> socket.socket:
    stream = socket.create_connection(("127.0.0.1", node.port), timeout=60)
    stream.sendall(b"GET /stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
    require(b" 200 " in stream.recv(4096), "a stream was refused")
    return stream


def gets_a_post(stream: socket.socket) -> bool:
    return any(b"data:" in line for line in stream.makefile("rb"))


def with_consumers(deliveries: int, streams: int) -> float:
    with rig.scratch() as folder, receiver() as (url, paths), ExitStack() as stack:
        sources = folder / "sources.toml"
        entry = '[[delivery]]\nid = "d{0}"\ntype = "webhook"\nurl = "{1}/{0}"\nsecret = "{2}"\n'
        sources.write_text("".join(entry.format(number, url, SECRET) for number in range(deliveries)))
        node = stack.enter_context(rig.bowerbird("run", folder, {"SOURCES_FILE": sources.name}))
        opened = [stack.enter_context(open_stream(node)) for _ in range(streams)]
        time.sleep(5)
        percent = percent_of_a_core(node, SECONDS)

        # They were idle and not dead: a post reaches them all.
        (folder / "pictures").mkdir()
        Image.linear_gradient("L").save(folder / "pictures" / "one.png")
        with sources.open("a") as file:
            file.write('[[source]]\nid = "folder"\ntype = "folder"\npath = "pictures"\nevery = "1s"\n')
        require(all(map(gets_a_post, opened)), "a stream missed the post")
        deadline = time.monotonic() + 60
        while len(paths) < deliveries:
            require(time.monotonic() < deadline, f"only {len(paths)} deliveries sent the post")
            time.sleep(0.1)
        return percent


def consumers(plan: Plan) -> Iterator[str]:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    waiting, alone = plan.in_turns(lambda: with_consumers(DELIVERIES, STREAMS), lambda: with_consumers(0, 0))
    work = f"An idle node with {DELIVERIES} deliveries and {STREAMS:,} streams: % of a core"
    yield row(work, waiting, "budget", [1] * plan.rounds, most=1)
    yield row(work, waiting, "with none", alone)


def with_sources(site: Origin) -> float:
    with rig.scratch() as folder:
        entry = '[[source]]\nid = "s{0}"\ntype = "feed"\nurl = "{1}/0.json?{0}"\nevery = "1h"\nmin_rating = 1\n'
        entries = "".join(entry.format(number, site.url) for number in range(SOURCES))
        (folder / "sources.toml").write_text(ingest.UNLIMITED + entries)
        with rig.bowerbird("run", folder, ingest.SOURCES) as node:
            deadline = time.monotonic() + 300
            while sum(source["state"] == "ok" for source in node.json("/sources")["items"]) < SOURCES:
                require(time.monotonic() < deadline, "not all sources have had their first round")
                time.sleep(1)
            time.sleep(5)
            return percent_of_a_core(node, SECONDS)


def sources(plan: Plan) -> Iterator[str]:
    with ingest.origin(PAGE) as site:
        (percents,) = plan.in_turns(lambda: with_sources(site))
    work = f"A node with {SOURCES} sources, between their rounds: % of a core"
    yield row(work, percents, "budget", [1] * plan.rounds, most=1)
