"""Large stores, which `bowerbird import` fills from made-up exports. Their posts share one small file."""

import hashlib
import json
import random
from collections.abc import Callable, Iterable
from pathlib import Path

import rig
from pictures import rank, word, words
from PIL import Image

NEWEST = 1_790_000_000


def post_id(number: int) -> str:
    return hashlib.sha256(b"post %d" % number).hexdigest()[:32]


def link_code(number: int) -> str:
    return hashlib.sha256(b"link %d" % number).hexdigest()[:12]


def post(number: int, count: int, file: str, reading: object = None) -> dict[str, object]:
    rng = random.Random(number)
    published, rating = NEWEST - 30 * (count - number) - rng.randrange(3600), rank(rng, 10_000)
    origin = f"https://pictures.example/{post_id(number)}.jpg"
    media = {"file": file, "bytes": 1000, "origin_url": origin, "width": 800, "height": 900, "thumbnail_bytes": 0}
    return {
        "id": post_id(number),
        "raw_id": str(number),
        "source_type": "FEED",
        "sources": [f"source-{rank(rng, 20)}"],
        "published": published,
        "crawled": published,
        "title": words(rng, 6),
        "description": "",
        "author": word(rng),
        "permalink": f"https://pictures.example/posts/{number}",
        "tags": list({word(rng, 1000), word(rng, 1000)}),
        "nsfw": rng.random() < 0.02,
        "spoiler": False,
        "counts": {"likes": rating, "dislikes": 0, "comments": 0, "rating": rating},
        "score": rating,
        "media": [{**media, "reading": reading or {}}],
        "repost_count": 0,
        "weight": 0,
    }


def link(number: int) -> dict[str, object]:
    target = {"url": f"https://pictures.example/posts/{post_id(number)}", "permanent": False}
    value = {"code": link_code(number), "owner": "nobody", "target": target, "created": NEWEST, "stamp": str(number)}
    return {"key": link_code(number), "value": value}


def write_lines(path: Path, rows: Iterable[object]) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def imported(name: str, mongodb: bool, fill: Callable[[Path], None]) -> Path:
    def make(folder: Path) -> None:
        with rig.scratch() as source, rig.database(folder, mongodb, cores=[]) as settings:
            rig.create_store(source)
            rig.measure([[rig.BOWERBIRD, "export", "export"]], source, {})
            fill(source / "export")
            rig.measure([[rig.BOWERBIRD, "import", source / "export"]], folder, settings)
            # Or else each node that opens the store would begin with this work, in the middle of a measurement.
            rig.measure([[rig.BOWERBIRD, "index"]], folder, settings)

    return rig.kept(f"{name}-{'mongodb' if mongodb else 'sqlite'}", make)


def posts(count: int, mongodb: bool) -> Path:
    def fill(export: Path) -> None:
        Image.new("RGB", (8, 8)).save(picture := export / "picture.jpg")
        name = hashlib.sha256(picture.read_bytes()).hexdigest() + ".jpg"
        (export / "media" / name[:2]).mkdir(parents=True)
        picture.rename(export / "media" / name[:2] / name)
        write_lines(export / "posts.jsonl", (post(number, count, name) for number in range(count)))

    return imported(f"posts-{count}", mongodb, fill)


def links(count: int) -> Path:
    def fill(export: Path) -> None:
        write_lines(export / "links.jsonl", map(link, sorted(range(count), key=link_code)))

    return imported(f"links-{count}", False, fill)
