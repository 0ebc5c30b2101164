"""The hot routes beside nginx."""

import json
import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import ingest
import rig
import stores
from load import Request, drive, script
from mix import OPEN, log_in
from pictures import PAGE, rank
from report import Plan, require, row

FIRST_PAGE = "/feed?count=20"
# Which of so many links is clicked.
Choice = Callable[[random.Random, int], int]
CLICKS: dict[str, Choice] = {
    "1,000 of them hot": lambda rng, _: rng.randrange(1000),
    "by Zipf's law": rank,
    "all equally often": random.Random.randrange,
}


def first_page(plan: Plan) -> Iterator[str]:
    with rig.scratch() as folder, ingest.origin(PAGE) as site:
        ingest.crawl_site(folder, site, thumbnails=True)
        with (
            rig.bowerbird("serve", folder, {"PUBLIC_URL": "http://127.0.0.1"}) as node,
            rig.nginx(f"root {folder}; default_type application/json;") as nginx,
            rig.nginx(f"root {folder}; default_type application/json; sendfile off;") as copying,
        ):
            (folder / "feed").write_bytes(node.ask(FIRST_PAGE)[1])
            require(nginx.json(FIRST_PAGE)["count"] == 20, "the page is short")
            requests = script(folder, [Request(FIRST_PAGE)])
            loads = plan.in_turns(*(partial(drive, side, requests, plan.seconds) for side in (node, nginx, copying)))
    ours, sent, copied = ([load.rate for load in side] for side in loads)
    yield row(f"`{FIRST_PAGE}`, unchanged: requests a second", ours, "nginx", sent, least=0.8)
    yield row(f"`{FIRST_PAGE}`, unchanged: requests a second", ours, "nginx without `sendfile`", copied)


def first_page_on_mongodb(plan: Plan) -> Iterator[str]:
    with rig.scratch() as folder, ingest.origin(PAGE) as site, rig.database(folder, True) as settings:
        ingest.add_source(folder, site)
        ingest.crawl(folder, site.count, settings)
        with (
            rig.bowerbird("serve", folder, {**settings, "PUBLIC_URL": "http://127.0.0.1"}) as node,
            rig.nginx(f"root {folder}; default_type application/json;") as nginx,
        ):
            (folder / "feed").write_bytes(node.ask(FIRST_PAGE)[1])
            require(nginx.json(FIRST_PAGE)["count"] == 20, "the page is short")
            requests = script(folder, [Request(FIRST_PAGE)])
            loads = plan.in_turns(*(partial(drive, side, requests, plan.seconds) for side in (node, nginx)))
    ours, sent = ([load.rate for load in side] for side in loads)
    yield row(f"`{FIRST_PAGE}`, MongoDB: requests a second", ours, "nginx", sent, least=0.4)


def counted_clicks(folder: Path) -> int:
    with rig.sqlite(folder) as db:
        rows = db.execute("SELECT value FROM records WHERE tbl = 'clicks'")
        return sum(json.loads(value)["clicks"]["total"] for (value,) in rows)


def link_requests(plan: Plan, choose: Choice, token: str) -> Iterator[Request]:
    """With a token, every eleventh makes a link."""
    rng = random.Random(0)
    for number in range(100_000 * plan.seconds):
        if token and number % 11 == 10:
            body = json.dumps({"longUrl": f"https://pictures.example/new/{number}"}).encode()
            yield Request("/api/v1/links", "POST", token, "application/json", body)
        else:
            yield Request(f"/s/{stores.link_code(choose(rng, plan.rows))}")


def links(plan: Plan) -> Iterator[str]:
    def ours(requests: Path, share_of_clicks: float = 1) -> float:
        with rig.copy_of(store) as folder:
            with rig.bowerbird("serve", folder, OPEN) as node:
                load = drive(node, requests, 2 * plan.seconds)
                stopping = time.monotonic()
            # Writing the last clicks is part of the work.
            seconds = load.requests / load.rate + time.monotonic() - stopping
            # wrk does not count the requests that were under way at its end.
            clicks, sent = counted_clicks(folder), load.requests * share_of_clicks
            require(abs(clicks - sent) <= 65, f"{clicks} of {sent} clicks were counted")
            return load.requests / seconds

    def nginx() -> float:
        redirect = f"add_header Cache-Control no-store; return 302 https://pictures.example/posts/{stores.post_id(0)};"
        with rig.nginx(redirect) as server:
            return drive(server, plain[0], 2 * plan.seconds).rate

    with rig.copy_of(stores.links(plan.rows)) as store, rig.scratch() as scripts:
        with rig.bowerbird("serve", store, OPEN) as node:
            creating = script(scripts, link_requests(plan, rank, log_in(node, "owner")))
        plain = [script(scripts, link_requests(plan, choose, "")) for choose in CLICKS.values()]
        sides = [partial(ours, requests) for requests in plain]
        theirs, mixed, *rates = plan.in_turns(nginx, partial(ours, creating, 10 / 11), *sides)
    for name, rate in zip(CLICKS, rates):
        work = f"`/s/{{code}}` of {plan.rows:,} links, {name}: requests a second"
        yield row(work, rate, "nginx", theirs, least=0.6 if CLICKS[name] is rank else None)
    yield row("10 redirects by Zipf's law per new link: requests a second", mixed, "nginx, redirects alone", theirs)
