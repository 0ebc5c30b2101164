"""A large repost index, written straight into the database: ingesting its pictures would take an hour.

Its views are drawn from those that a real crawl stored: most from their distribution, and the rest are other captions
on the same templates, which crowd a few keys. They have no posts, so no pixels are compared with theirs.
"""

import base64
from pathlib import Path

import ingest
import keypoints
import numpy as np
import rig
from numpy.typing import NDArray
from pictures import has_template, original_of
from report import require

# As in `media/src/similarity/keys.rs`.
SIDE, BITS, VERSION, BIAS = 16, 27, 1, 24
FRAME_BYTES = 16
SAMPLE, CHUNK = 2000, 10_000
# How far another caption moves each grey: only in the rows at the top and at the bottom.
CAPTIONS = np.repeat([6, 6] + [0] * 12 + [6, 6], SIDE)


def keys(greys: NDArray[np.uint8]) -> NDArray[np.int64]:
    def wave(turns: int) -> NDArray[np.float64]:
        return np.cos(np.pi * turns * (np.arange(SIDE) + 0.5) / SIDE)

    turns = [(across, total - across) for total in range(1, 8) for across in range(total + 1)][:BITS]
    waves = np.array([np.outer(wave(down), wave(across)).ravel() for across, down in turns])
    return np.asarray((greys @ waves.T > BIAS) @ (1 << np.arange(BITS)) | VERSION << BITS)


def index(pictures: int) -> Path:
    def make(folder: Path) -> None:
        with rig.scratch() as crawled, ingest.origin(SAMPLE) as site:
            ingest.crawl_site(crawled, site, thumbnails=True)
            posts = ingest.stored_posts(crawled)
            on_template = {post["id"]: has_template(original_of(int(post["raw_id"]))) for post in posts}
            with rig.sqlite(crawled) as db:
                rows = db.execute("SELECT key, value FROM records WHERE tbl = 'looks'").fetchall()
                real_keypoints = keypoints.sample(db)
        real_keys, views = [int(key[:8], 16) for key, _ in rows], [base64.b64decode(value) for _, value in rows]
        shared = [on_template[key[-32:]] for key, _ in rows]
        real = np.array([np.frombuffer(view[FRAME_BYTES:], np.uint8) for view in views])
        require(bool(np.mean(keys(real) == real_keys) > 0.8), "this file's keys are no longer the product's")
        rng = np.random.default_rng(0)
        rig.create_store(folder)
        with rig.sqlite(folder) as db, db:
            db.execute("PRAGMA cache_size = -1000000")
            keypoints.fill(db, real_keypoints, on_template, pictures)
            for _ in range(0, pictures * len(views) // (SAMPLE * 9 // 10), CHUNK):
                spread = rng.multivariate_normal(real.mean(0), np.cov(real.T), CHUNK)
                captioned = rng.choice(real[shared], CHUNK) + rng.normal(0, CAPTIONS, spread.shape)
                drawn = np.where(rng.random((CHUNK, 1)) < np.mean(shared), captioned, spread)
                drawn = drawn.clip(0, 255).astype(np.uint8)
                for key, greys in zip(keys(drawn), drawn):
                    view = base64.b64encode(views[0][:FRAME_BYTES] + greys.tobytes()).decode()
                    db.execute("REPLACE INTO records VALUES ('look_keys', ?, 'null')", [f"{key:08x}"])
                    name = f"{key:08x}{rng.bytes(24).hex()}"
                    db.execute("INSERT INTO records VALUES ('looks', ?, ?)", [name, f'"{view}"'])

    return rig.kept(f"similarity-{pictures}", make)
