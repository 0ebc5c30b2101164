"""A large local collection as a `folder` source: its import, and the rounds after that."""

import json
import os
import random
import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

import ingest
import numpy as np
import rig
from pictures import words
from PIL import Image
from report import Plan, require, row

PER_FOLDER = 250
SIDECAR_EVERY = 10
# Only the sidecars have this tag.
SIDECAR_TAG = "described"


def draw(root: Path, number: int) -> None:
    """A blur of random colours, which resembles no other."""
    rng, album = random.Random(number), number // PER_FOLDER
    path = root / f"shelf{album // 20}" / f"album{album}" / f"{words(rng, 3)} {number}.jpg"
    path.parent.mkdir(parents=True, exist_ok=True)
    colours = Image.fromarray(np.random.default_rng(number).integers(0, 256, (8, 8, 3), np.uint8))
    colours.resize((128, 128), Image.Resampling.BICUBIC).save(path, quality=80)
    if number % SIDECAR_EVERY == 0:
        sidecar = {"tag_string": f"{SIDECAR_TAG} {words(rng, 8)}", "rating": rng.choice("gsqe")}
        path.with_suffix(".jpg.json").write_text(json.dumps(sidecar))


def collection(files: int) -> Path:
    def make(root: Path) -> None:
        with ProcessPoolExecutor() as pool:
            list(pool.map(partial(draw, root), range(files), chunksize=PER_FOLDER))

    return rig.kept(f"collection-{files}", make)


def require_sidecars_read(folder: Path, files: int) -> None:
    with rig.sqlite(folder) as db:
        query = "SELECT count(*) FROM posts, json_each(post, '$.tags') WHERE value = ?"
        (tagged,) = db.execute(query, [SIDECAR_TAG]).fetchone()
    sidecars = len(range(0, files, SIDECAR_EVERY))
    require(tagged == sidecars, f"{tagged} of {sidecars} sidecars gave their tags")


def rounds(plan: Plan) -> Iterator[str]:
    def nothing_new() -> float:
        return ingest.crawl(folder, 0, {}).cpu_seconds

    def one_new() -> float:
        draw(root, next(numbers))
        return ingest.crawl(folder, 1, {}).cpu_seconds

    original, numbers, work = collection(plan.files), count(plan.files), f"A folder of {plan.files:,} pictures"
    with rig.scratch() as folder:
        # The new files must not stay in the collection that is kept.
        root = shutil.copytree(original, folder / "pictures", copy_function=os.link)
        (folder / "sources.toml").write_text('[[source]]\nid = "mine"\ntype = "folder"\npath = "pictures"\n')
        peak = ingest.crawl(folder, plan.files, {}).peak_mib
        require_sidecars_read(folder, plan.files)
        yield row(f"{work}, its import: peak MiB", [peak], "budget", [150], most=1)
        unchanged, changed = plan.in_turns(nothing_new, one_new)
        yield row(f"{work}, a round with one new file: CPU seconds", changed, "with none", unchanged, most=1.5)
