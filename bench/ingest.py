"""Whole crawls of a feed on loopback."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import peers
import pictures
import rig
from peers import Origin
from report import Plan, require, row
from rig import Cost, Settings

UNLIMITED = "[defaults]\nbackfill_pages = 100000\nrequests_per_second = inf\nmedia_requests_per_second = inf\n"
SOURCES = {"SOURCES_FILE": "sources.toml"}
Side = Callable[[Origin], Cost]


@contextmanager
def origin(count: int) -> Iterator[Origin]:
    folder = pictures.site(count)
    with rig.nginx(f"root {folder};", cores=[]) as server:
        yield Origin(server.url, folder, count)


def add_source(folder: Path, site: Origin) -> None:
    source = f'[[source]]\nid = "origin"\ntype = "feed"\nurl = "{site.url}/0.json"\n'
    (folder / "sources.toml").write_text(UNLIMITED + source)


def crawl(folder: Path, posts: int, settings: Settings) -> Cost:
    cost = rig.measure([[rig.BOWERBIRD, "crawl", "--once"]], folder, {**SOURCES, **settings})
    summary = (folder / "log").read_text()
    require(f"\n{posts} new posts" in summary, f"the crawl fell short:\n{summary}")
    return cost


def stored_posts(folder: Path) -> list[Any]:
    with rig.sqlite(folder) as db:
        return [json.loads(post) for (post,) in db.execute("SELECT post FROM posts")]


def crawl_site(folder: Path, site: Origin, thumbnails: bool) -> Cost:
    add_source(folder, site)
    cost = crawl(folder, site.count, {"ANALYZE_MEDIA": str(thumbnails).lower()})
    site.require_all("Bowerbird", folder.glob("data/media/*/*"))
    if thumbnails:
        posts = stored_posts(folder)
        require(all(post["media"][0]["thumbnail"] for post in posts), "a thumbnail is missing")
        shows = {post["id"]: pictures.original_of(int(post["raw_id"])) for post in posts}
        folds = [shows[post["id"]] == shows[post["repost_of"]] for post in posts if post["repost_of"]]
        reposts = site.count // 10
        require(sum(folds) >= 0.98 * reposts, f"{sum(folds)} of {reposts} reposts were folded")
        require(folds.count(False) <= site.count / 1000, f"{folds.count(False)} pictures were folded wrongly")
    return cost


def ours(thumbnails: bool, site: Origin) -> Cost:
    with rig.scratch() as folder:
        return crawl_site(folder, site, thumbnails)


def compare(plan: Plan, thumbnails: bool, others: dict[str, Side]) -> Iterator[str]:
    count = plan.pictures
    sides: list[Side] = [partial(ours, thumbnails), *others.values()]
    with origin(count) as site:
        our, *their = plan.in_turns(*(partial(side, site) for side in sides))
    work = f"Ingest of {count:,} with thumbnails" if thumbnails else f"Ingest of {count:,}, files only"
    measures: list[tuple[str, Callable[[Cost], float], float | None, float | None]] = [
        ("posts per CPU second", lambda cost: count / cost.cpu_seconds, None if thumbnails else 5, None),
        ("posts a second", lambda cost: count / cost.seconds, 2 if thumbnails else None, None),
        ("peak MiB", lambda cost: cost.peak_mib, None, 0.7),
    ]
    for unit, measure, least, most in measures:
        for name, costs in zip(others, their):
            limit = most if name == "Scrapy" else None
            yield row(f"{work}: {unit}", list(map(measure, our)), name, list(map(measure, costs)), least, limit)


def files(plan: Plan) -> Iterator[str]:
    return compare(plan, False, {"Scrapy": partial(peers.scrapy, False), "gallery-dl": peers.gallery_dl})


def thumbnails(plan: Plan) -> Iterator[str]:
    return compare(plan, True, {"img2dataset": peers.img2dataset, "Scrapy": partial(peers.scrapy, True)})


@contextmanager
def simulated_origin(posts: int, latency_ms: int, video_bytes: int) -> Iterator[str]:
    """The sandbox's feed, which can be slow and can make up videos, as an entry of a sources file."""
    command = list(map(str, [rig.RELEASE / "examples" / "origin", posts, latency_ms, video_bytes]))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as site:
        assert site.stdout
        yield "".join(iter(site.stdout.readline, "\n"))


def simulated(posts: int, latency_ms: int, video_bytes: int, settings: Settings) -> Cost:
    with rig.scratch() as folder, simulated_origin(posts, latency_ms, video_bytes) as entry:
        (folder / "sources.toml").write_text(UNLIMITED + entry)
        return crawl(folder, posts, settings)


def latency(plan: Plan) -> Iterator[str]:
    for limit, thumbnails in (16, True), (64, False):
        settings = {"HTTP_MAX_CONN_PER_ROUTE": str(limit), "ANALYZE_MEDIA": str(thumbnails).lower()}
        posts = limit * 10 * 5 * plan.seconds
        rates = [posts / simulated(posts, 100, 0, settings).seconds for _ in range(plan.rounds)]
        work = f"Origin 100 ms away, {limit} at once, {'thumbnails' if thumbnails else 'files only'}: posts a second"
        yield row(work, rates, "limit ÷ latency", [limit * 10] * plan.rounds, least=0.9)


def memory(plan: Plan) -> Iterator[str]:
    def idle() -> float:
        with rig.scratch() as folder, origin(pictures.PAGE) as site:
            add_source(folder, site)
            crawl(folder, site.count, {})
            with rig.bowerbird("run", folder, SOURCES, cores=[]) as node:
                time.sleep(plan.seconds)
                require(node.json("/feed")["count"] == 10, "the feed is empty")
                return node.memory_mib("VmRSS")

    yield row("Idle `run`: MiB", plan.in_turns(idle)[0], "budget", [30] * plan.rounds, most=1)
    large, small = plan.in_turns(
        lambda: simulated(16, 0, 200 << 20, {}).peak_mib, lambda: simulated(16, 0, 20 << 20, {}).peak_mib
    )
    yield row("Ingest of 16 videos of 200 MiB: peak MiB", large, "of 20 MiB", small)
