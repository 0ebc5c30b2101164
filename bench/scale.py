"""A large store beside one of a tenth of its size."""

import random
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import ingest
import rig
import similarity
import stores
from load import Request, drive, script
from pictures import word
from report import Plan, require, row

# From a random source and a random post's id, a path. With the random cursors, no cache serves a page.
READS: dict[str, Callable[[random.Random, str], str]] = {
    "`/feed` at random cursors": lambda rng, post: f"/feed?count=20&after={post}",
    "With a `tag`": lambda rng, post: f"/feed?count=20&after={post}&tag={word(rng, 1000)}",
    "With one word in `q`": lambda rng, post: f"/feed?count=20&after={post}&q={word(rng, 1000)}",
    "With two words in `q`": lambda rng, post: f"/feed?count=20&after={post}&q={word(rng, 1000)}+{word(rng, 1000)}",
    "`/feed/{id}`": lambda rng, post: f"/feed/{post}",
}


def p99(plan: Plan, node: rig.Server, store: Path, posts: int, read: str) -> float:
    rng = random.Random()
    paths = [READS[read](rng, stores.post_id(rng.randrange(posts))) for _ in range(20_000 * plan.seconds)]
    require(any(b'"title"' in node.ask(path)[1] for path in paths[:20]), f"{paths[0]} finds nothing")
    with rig.scratch() as folder:
        requests = script(folder, map(Request, paths))
        # Both stores are measured in memory, from which the system may have dropped the larger.
        files = [*store.glob("data/*.db"), *store.glob("mongodb/*.wt")]
        subprocess.run(["cat", *files], check=True, stdout=subprocess.DEVNULL)
        return drive(node, requests, plan.seconds, connections=1).p99_ms


def walk(node: rig.Server) -> int:
    """Counts the posts, which also brings them into memory."""
    count, after = 0, ""
    while after is not None:
        page = node.json(f"/feed?count=1000&nsfw=show&after={after}")
        count, after = count + page["count"], page["nextAfter"]
    return count


def reads(plan: Plan, mongodb: bool) -> Iterator[str]:
    folders = {posts: stores.posts(posts, mongodb) for posts in (plan.rows, plan.rows // 10)}
    with ExitStack() as stack:
        nodes = {}
        for posts, folder in folders.items():
            settings = stack.enter_context(rig.database(folder, mongodb))
            nodes[posts] = stack.enter_context(rig.bowerbird("serve", folder, settings))
            require(walk(nodes[posts]) == posts, f"{folder} lacks posts")
        for read in READS:
            large, small = plan.in_turns(*(partial(p99, plan, nodes[n], folders[n], n, read) for n in folders))
            work = f"{read}, {plan.rows:,} posts, {'MongoDB' if mongodb else 'SQLite'}: p99 ms"
            yield row(work, large, "a tenth", small, most=1.5)


def embedded(plan: Plan) -> Iterator[str]:
    return reads(plan, False)


def mongodb(plan: Plan) -> Iterator[str]:
    return reads(plan, True)


def reposts(plan: Plan) -> Iterator[str]:
    def milliseconds(indexed: int) -> float:
        with rig.copy_of(similarity.index(indexed)) as folder:
            return ingest.crawl_site(folder, site, thumbnails=True).cpu_seconds * 1000 / site.count

    with ingest.origin(plan.pictures // 5) as site:
        large, small = plan.in_turns(lambda: milliseconds(plan.rows), lambda: milliseconds(plan.rows // 10))
    yield row(f"Ingest, {plan.rows:,} pictures in the repost indexes: CPU ms a post", large, "a tenth", small, most=1.5)
