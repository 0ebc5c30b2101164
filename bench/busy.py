"""The feed while its node has other work."""

import random
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import ingest
import reading
import rig
import stores
from load import Request, drive, script
from pictures import PAGE
from report import Plan, require, row
from serving import FIRST_PAGE

POSTS_A_SECOND = 50
# For the node's background work to get going.
HEAD_START_SECONDS = 2


def crawled_posts(node: rig.Server) -> int:
    return sum(source["postsCount"] for source in node.json("/sources")["items"])


def p99_of_both(plan: Plan, node: rig.Server, folder: Path, paths: Iterable[str]) -> tuple[float, float]:
    """Ours, and that of nginx with one such page in a file."""
    requests = script(folder, map(Request, paths))
    (folder / "feed").write_bytes(node.ask(FIRST_PAGE)[1])
    with rig.nginx(f"root {folder}; default_type application/json;", cores=[]) as nginx:
        time.sleep(HEAD_START_SECONDS)
        ours, theirs = (drive(side, requests, plan.seconds, connections=1).p99_ms for side in (node, nginx))
    return ours, theirs


def beside_a_crawl(plan: Plan) -> Iterator[str]:
    """Pages at random cursors, which no cache serves."""

    def p99() -> tuple[float, float]:
        with rig.copy_of(stores.posts(count, False)) as folder:
            rng = random.Random(0)
            paths = (f"{FIRST_PAGE}&after={stores.post_id(rng.randrange(count))}" for _ in range(count))
            ingest.add_source(folder, site)
            with rig.bowerbird("run", folder, ingest.SOURCES, cores=[]) as node:
                both = p99_of_both(plan, node, folder, paths)
                require(0 < (crawled := crawled_posts(node)) < site.count, f"the crawl stood at {crawled} posts")
                return both

    count = plan.rows // 10
    with ingest.origin(plan.pictures) as site:
        ours, theirs = zip(*(p99() for _ in range(plan.rounds)))
    yield row("`/feed` while a crawl uses every core: p99 ms", ours, "nginx beside it", theirs, most=2)


def beside_reading(plan: Plan) -> Iterator[str]:
    """Each request has an address of its own, so that no cache serves it."""

    def p99() -> tuple[float, float]:
        with rig.copy_of(store) as folder, rig.bowerbird("run", folder, reading.settings(), cores=[]) as node:
            while (unread := node.json("/api/v1/search/status")["unreadCount"]) in (0, count):
                time.sleep(0.2)
            both = p99_of_both(plan, node, folder, (f"{FIRST_PAGE}&maxAge={10**9 + n}" for n in range(100_000)))
            require(0 < node.json("/api/v1/search/status")["unreadCount"] < unread, "no pictures were being read")
            return both

    with rig.scratch() as store:
        count = reading.crawled(store, plan, 3 * PAGE)
        ours, theirs = zip(*(p99() for _ in range(plan.rounds)))
    yield row("`/feed` while pictures are read: p99 ms", ours, "nginx beside it", theirs, most=2)


def beside_writes(plan: Plan) -> Iterator[str]:
    """The first page, which each batch of new posts changes."""

    def rate(writing: bool) -> float:
        with rig.scratch() as folder:
            ingest.add_source(folder, site)
            sources = folder / "sources.toml"
            paced = f"media_requests_per_second = {POSTS_A_SECOND}"
            sources.write_text(sources.read_text().replace("media_requests_per_second = inf", paced))
            requests, settings = script(folder, [Request(FIRST_PAGE)]), {**ingest.SOURCES, "ANALYZE_MEDIA": "false"}
            with rig.bowerbird("run", folder, settings) as node:
                while crawled_posts(node) < PAGE:
                    time.sleep(0.2)
                if writing:
                    before, load = crawled_posts(node), drive(node, requests, 2 * plan.seconds)
                    pace = (crawled_posts(node) - before) / (2 * plan.seconds)
                    require(pace >= 0.8 * POSTS_A_SECOND, f"the crawl wrote {pace:.0f} posts a second")
                    return load.rate
            with rig.bowerbird("serve", folder, settings) as node:
                return drive(node, requests, 2 * plan.seconds).rate

    with ingest.origin(plan.pictures) as site:
        busy, idle = plan.in_turns(lambda: rate(True), lambda: rate(False))
    work = f"`{FIRST_PAGE}` while a crawl writes {POSTS_A_SECOND} posts a second: requests a second"
    yield row(work, busy, "idle", idle, least=0.7)
