"""Ingest into a real MongoDB and a real S3 server."""

import hashlib
import json
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import botocore.session  # type: ignore[import-not-found]
import ingest
import peers
import rig
from peers import Origin
from pymongo import MongoClient
from report import Plan, require, row
from rig import Cost, Settings

SOURCES = 4
# So few that a node waits for its origins, and not for the machine.
DOWNLOADS_A_NODE = 4


@contextmanager
def servers() -> Iterator[Settings]:
    """Their addresses and keys, under the names of Bowerbird's settings."""
    command = [str(rig.BENCH.parent / "scripts" / "with-services"), "sh", "-c", "env | grep ^TEST_; echo; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        lines = iter(process.stdout.readline, "\n")
        yield dict(line.strip().removeprefix("TEST_").split("=", 1) for line in lines)


class Store:
    """A new database and a new bucket."""

    def __init__(self, addresses: Settings) -> None:
        self.name = f"bench{secrets.token_hex(4)}"
        self.settings = {**addresses, "DB_NAME": self.name, "S3_BUCKET": self.name, "ANALYZE_MEDIA": "false"}
        client: MongoClient[dict[str, Any]] = MongoClient(addresses["DB_URL"])
        self.posts = client[self.name]["posts"]
        self.s3 = botocore.session.get_session().create_client(
            "s3",
            region_name="us-east-1",
            endpoint_url=addresses["S3_ENDPOINT"],
            aws_access_key_id=addresses["S3_ACCESS_KEY"],
            aws_secret_access_key=addresses["S3_SECRET_KEY"],
        )
        self.s3.create_bucket(Bucket=self.name)

    def require_all(self, name: str, site: Origin) -> None:
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        stored = {file["ETag"].strip('"') for page in pages for file in page["Contents"]}
        missing = {hashlib.md5(file.read_bytes()).hexdigest() for file in site.folder.glob("*.jpg")} - stored
        require(not missing, f"{name} lacks {len(missing)} files")
        require(self.posts.count_documents({}) == site.count, f"{name} lacks posts")


def ours(addresses: Settings, site: Origin) -> Cost:
    store = Store(addresses)
    with rig.scratch() as folder:
        ingest.add_source(folder, site)
        cost = ingest.crawl(folder, site.count, store.settings)
    store.require_all("Bowerbird", site)
    return cost


def scrapy(addresses: Settings, site: Origin) -> Cost:
    store = Store(addresses)
    settings = {
        "ITEM_PIPELINES": json.dumps({"pipelines.NewFiles": 1, "pipelines.Posts": 2}),
        "FILES_STORE": f"s3://{store.name}/",
        "AWS_ENDPOINT_URL": addresses["S3_ENDPOINT"],
        "AWS_REGION_NAME": "us-east-1",
        "AWS_ACCESS_KEY_ID": addresses["S3_ACCESS_KEY"],
        "AWS_SECRET_ACCESS_KEY": addresses["S3_SECRET_KEY"],
    }
    variables = {"PYTHONPATH": str(rig.BENCH), "AWS_REQUEST_CHECKSUM_CALCULATION": "when_required", **store.settings}
    with rig.scratch() as folder:
        command = peers.scrapy_command(site.pages(), settings)
        cost = rig.measure([command], folder, {"PYTHONDONTWRITEBYTECODE": "1", **variables})
    store.require_all("Scrapy", site)
    return cost


def files(plan: Plan) -> Iterator[str]:
    with servers() as addresses, ingest.origin(plan.pictures) as site:
        sides = plan.in_turns(partial(ours, addresses, site), partial(scrapy, addresses, site))
    our, their = ([site.count / cost.cpu_seconds for cost in costs] for costs in sides)
    work = f"Ingest of {site.count:,} into MongoDB and S3, files only: posts per CPU second of the node"
    yield row(work, our, "Scrapy", their, least=4)


def rate_of_nodes(plan: Plan, addresses: Settings, nodes: int) -> float:
    """Between the first quarter of the posts and the last, when all nodes are at work."""
    store, each = Store(addresses), 40 * plan.seconds * nodes
    settings = {"MAX_CONCURRENT_DOWNLOADS": str(DOWNLOADS_A_NODE), "MAX_SOURCES_COUNT": str(SOURCES // nodes)}
    with ExitStack() as stack:
        entries = [stack.enter_context(ingest.simulated_origin(each, 100, 0)) for _ in range(SOURCES)]
        entries = [entry.replace('"origin"', f'"origin{number}"') for number, entry in enumerate(entries)]
        for _ in range(nodes):
            folder = stack.enter_context(rig.scratch())
            (folder / "sources.toml").write_text(ingest.UNLIMITED + "".join(entries))
            stack.enter_context(rig.bowerbird("crawl", folder, {**store.settings, **ingest.SOURCES, **settings}, []))

        def reach(share: float) -> tuple[int, float]:
            deadline = time.monotonic() + 600
            while (count := store.posts.estimated_document_count()) < share * each * SOURCES:
                require(time.monotonic() < deadline, f"the nodes stopped at {count} posts")
                time.sleep(0.05)
            return count, time.monotonic()

        (first, start), (last, end) = reach(0.25), reach(0.75)
        reach(1)
        return (last - first) / (end - start)


def nodes(plan: Plan) -> Iterator[str]:
    with servers() as addresses:
        one, *several = plan.in_turns(*(partial(rate_of_nodes, plan, addresses, count) for count in (1, 2, 4)))
    for count, rates in zip((2, 4), several):
        work = f"Ingest into MongoDB and S3 from origins 100 ms away, {count} nodes: posts a second"
        yield row(work, rates, f"{count} times one node", [count * rate for rate in one], least=0.9)
