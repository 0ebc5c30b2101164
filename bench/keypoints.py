"""A large index of keypoints, made up from the one that a real crawl stored.

Pictures on a template have the keypoints of a real one. The bits of the others' keys and signatures are drawn with the
real ones' means and correlations. Each picture has a real one's miniature.
"""

import base64
import json
import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

# As in `catalog/src/folding/index.rs` and `media/src/matching/`. An entry is an id, a file, a place and a signature.
KEY_BITS, PER_KEY, PER_PICTURE = 35, 32, 10
ENTRY = np.dtype([("id", "V16"), ("file", "u1"), ("place", "V8"), ("signature", "<u8")])
CHUNK = 100_000


@dataclass
class Sample:
    keys: NDArray[np.uint64]
    entries: NDArray[np.void]
    # By the post's id.
    records: dict[str, str]


def sample(db: sqlite3.Connection) -> Sample:
    rows = db.execute("SELECT key, value FROM records WHERE tbl = 'landmarks'")
    buckets = {int(key, 16): np.frombuffer(base64.b64decode(json.loads(value)), ENTRY) for key, value in rows}
    keys = np.repeat(np.array(list(buckets), np.uint64), [len(bucket) for bucket in buckets.values()])
    records = dict(db.execute("SELECT key, value FROM records WHERE tbl = 'miniatures'"))
    return Sample(keys, np.concatenate(list(buckets.values())), records)


def drawn(real: Sample, count: int, rng: np.random.Generator) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Keys and signatures."""
    places = np.arange(64, dtype=np.uint64)
    bits = np.hstack([real.keys[:, None] >> places[:KEY_BITS] & 1, real.entries["signature"][:, None] >> places & 1])
    means = [NormalDist().inv_cdf(share) for share in bits.mean(0).clip(1e-6, 1 - 1e-6)]
    # For the signs of normal values, this undoes what taking the sign does to a correlation.
    with np.errstate(invalid="ignore"):  # One bit is always set.
        correlations = np.sin(np.pi / 2 * np.nan_to_num(np.corrcoef(bits.T)))
    keys, signatures = [], []
    for _ in range(0, count, CHUNK):
        signs = rng.multivariate_normal(means, correlations, CHUNK, check_valid="ignore") > 0
        keys.append(signs[:, :KEY_BITS] @ (np.uint64(1) << places[:KEY_BITS]))
        signatures.append(signs[:, KEY_BITS:] @ (np.uint64(1) << places))
    return np.concatenate(keys)[:count], np.concatenate(signatures)[:count]


def fill(db: sqlite3.Connection, real: Sample, on_template: dict[str, bool], pictures: int) -> None:
    rng, rows_of = np.random.default_rng(0), defaultdict(list)
    for row, entry in enumerate(real.entries):
        rows_of[entry["id"].tobytes().hex()].append(row)
    names = [name for name, rows in rows_of.items() if len(rows) == PER_PICTURE]
    models = rng.integers(len(names), size=pictures)
    ids = np.sort(np.frombuffer(rng.bytes(16 * pictures), "V16"))
    records = ((id.tobytes().hex(), real.records[names[model]]) for id, model in zip(ids, models))
    db.executemany("INSERT INTO records VALUES ('miniatures', ?, ?)", records)

    copied = np.array([rows_of[name] for name in names])[models].ravel()
    keys, entries = real.keys[copied], real.entries[copied]
    entries["id"] = np.repeat(ids, PER_PICTURE)
    is_new = ~np.repeat(np.array([on_template[name] for name in names])[models], PER_PICTURE)
    keys[is_new], entries["signature"][is_new] = drawn(real, int(is_new.sum()), rng)
    order = np.argsort(keys)
    distinct, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    data, size = entries[order].tobytes(), ENTRY.itemsize
    buckets = (data[start * size : (start + min(count, PER_KEY)) * size] for start, count in zip(starts, counts))
    values = ((f"{key:x}", f'"{base64.b64encode(bucket).decode()}"') for key, bucket in zip(distinct.tolist(), buckets))
    db.executemany("INSERT INTO records VALUES ('landmarks', ?, ?)", values)
