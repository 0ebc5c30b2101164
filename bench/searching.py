"""Searching a large store, written straight into the database: reading its pictures would take a week.

Its texts follow Zipf's law. Its embeddings are drawn from the distribution of those that the model gave for real files.
"""

import base64
import itertools
import json
import random
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit
from urllib.parse import quote

import numpy as np
import reading
import rig
import stores
from load import Request, drive, script
from numpy.typing import NDArray
from pictures import words
from report import Plan, require, row

SAMPLE, CHUNK, DIMENSIONS = 700, 10_000, 768
SUBJECTS = ["cat", "dog", "old man", "woman", "crying child", "robot", "bird", "stick figure", "skeleton", "frog"]
SCENES = ["at a desk", "in a burning room", "pointing at a screen", "in a comic", "driving a car"]
# No post has their words, so they are found by meaning alone.
DESCRIPTIONS = [f"{subject} {scene}" for subject, scene in itertools.product(SUBJECTS, SCENES)]

Vectors = NDArray[np.float32]


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


def real_embeddings(plan: Plan) -> Vectors:
    def make(folder: Path) -> None:
        reading.crawled(folder, plan, SAMPLE)
        rig.measure([[rig.BOWERBIRD, "index"]], folder, reading.settings())

    with rig.sqlite(rig.kept("search-sample", make)) as db:
        rows = db.execute("SELECT value ->> '$.embeddings[0]' FROM records WHERE tbl = 'embeddings'")
        return unit(np.array([np.frombuffer(base64.b64decode(text), np.int8) for (text,) in rows], np.float32))


def drawn(real: Vectors, count: int) -> Iterator[NDArray[np.int8]]:
    """In chunks. A small sample spans too few dimensions, so a fifth of the variance is independent in each."""
    rng, mean = np.random.default_rng(0), real.mean(0)
    for _ in range(0, count, CHUNK):
        mixed = rng.standard_normal((CHUNK, len(real)), np.float32) @ (real - mean) / len(real) ** 0.5
        vectors = mean + 0.8**0.5 * mixed + 0.2**0.5 * real.std(0) * rng.standard_normal(mixed.shape, np.float32)
        yield (vectors / abs(vectors).max(1, keepdims=True) * 127).round().astype(np.int8)


def store(plan: Plan, count: int) -> Path:
    def make(folder: Path) -> None:
        rig.create_store(folder)
        embeddings = itertools.chain.from_iterable(drawn(real_embeddings(plan), count))
        with rig.sqlite(folder) as db, db, (folder / "embeddings").open("wb") as copy:
            db.executescript("PRAGMA cache_size = -1000000; PRAGMA journal_mode = OFF")
            for number, embedding in zip(range(count), embeddings):
                file, text = f"{number:064x}.jpg", words(random.Random(-number), 20)
                post = stores.post(number, count, file, {"text": text, "text_version": 1, "embedding_version": 1})
                values = bytes.fromhex(stores.post_id(number)), post["published"], json.dumps(post)
                db.execute("INSERT INTO posts VALUES (NULL, ?, ?, 0, 0, 0, 0, ?)", values)
                record = {"version": 1, "embeddings": [base64.b64encode(embedding.tobytes()).decode()]}
                db.execute("INSERT INTO records VALUES ('embeddings', ?, ?)", [file, json.dumps(record)])
                copy.write(embedding.tobytes())
        with rig.sqlite(folder) as db:
            db.execute("PRAGMA journal_mode = WAL")

    return rig.kept(f"search-{count}", make)


def half_remembered(rng: random.Random, posts: int) -> str:
    """Four words in a row of some post's text, one of them with a letter missing."""
    remembered = words(random.Random(-rng.randrange(posts)), 20).split()[5:9]
    remembered[1] = remembered[1][:3] + remembered[1][4:]
    return " ".join(remembered)


def p99(plan: Plan, node: rig.Server, folder: Path, posts: int) -> float:
    rng = random.Random()
    paths = [f"/search?count=20&q={quote(half_remembered(rng, posts))}" for _ in range(2000 * plan.seconds)]
    require(node.json(paths.pop())["count"] > 0, "a search finds nothing")
    with rig.scratch() as scratch:
        subprocess.run(["cat", *folder.glob("data/search-index/*")], check=True, stdout=subprocess.DEVNULL)
        return drive(node, script(scratch, map(Request, paths)), 5 * plan.seconds, connections=1).p99_ms


def recall(node: rig.Server, folder: Path) -> float:
    """The share of each description's ten nearest posts that the search lists at all, where it lists any."""
    queries = unit(np.array(reading.in_python("embed", *DESCRIPTIONS), np.float32))
    stored = np.memmap(folder / "embeddings", np.int8, "r").reshape(-1, CHUNK, DIMENSIONS)
    cosines = np.concatenate([unit(chunk.astype(np.float32)) @ queries.T for chunk in stored])
    hits = []
    for description, column in zip(DESCRIPTIONS, cosines.T):
        found = {int(post["rawId"]) for post in node.json(f"/search?count=200&nsfw=show&q={quote(description)}")["items"]}
        if len(found) >= 20:
            hits += [number in found for number in np.argpartition(-column, 10)[:10]]
    require(len(hits) >= 100, "too few descriptions find anything")
    return float(np.mean(hits))


def by_meaning(plan: Plan) -> Iterator[str]:
    """Whole searches, against the encoding of their queries alone. A new node has none of them at hand."""

    def ours() -> float:
        with rig.bowerbird("serve", folder, reading.settings()) as node:
            node.wait_for_index()
            paths = [f"/search?count=20&q={quote(description)}" for description in DESCRIPTIONS]
            seconds = median(timeit(partial(node.json, path), number=1) for path in paths)
            found = [post["matched"] for path in paths for post in node.json(path)["items"]]
            require("meaning" in json.dumps(found), "nothing was found by meaning")
            return 1000 * seconds

    with rig.scratch() as folder:
        reading.crawled(folder, plan, reading.PICTURES)
        rig.measure([[rig.BOWERBIRD, "index"]], folder, reading.settings())
        own, theirs = plan.in_turns(ours, lambda: 1000 * median(reading.in_python("time", *DESCRIPTIONS)))
    yield row("A search by meaning on an idle node: median ms", own, "SigLIP, the query alone", theirs, most=1)


def scale(plan: Plan) -> Iterator[str]:
    folders = {posts: store(plan, posts) for posts in (plan.rows, plan.rows // 10)}
    for folder in folders.values():
        rig.measure([[rig.BOWERBIRD, "index"]], folder, {"ANALYZE_MEDIA": "false"})
    for models, settings in ("with both models", reading.settings()), ("without models", {"RATE_LIMITS": "off"}):
        with ExitStack() as stack:
            nodes = {n: stack.enter_context(rig.bowerbird("serve", folders[n], settings)) for n in folders}
            for node in nodes.values():
                node.wait_for_index()
            large, small = plan.in_turns(*(partial(p99, plan, nodes[n], folders[n], n) for n in folders))
            yield row(f"`/search` {models}, {plan.rows:,} posts: p99 ms", large, "a tenth", small, most=2)
            if "MODELS_DIR" in settings:
                heaps = [[nodes[n].memory_mib("RssAnon")] for n in folders]
                yield row("That node's memory, without mapped files: MiB", heaps[0], "a tenth", heaps[1])
                recalls = [[100 * recall(nodes[n], folders[n])] for n in folders]
                yield row("Recall of the ten nearest pictures: %", recalls[0], "a tenth", recalls[1])
