"""Made-up memes and their text, each from its number."""

import json
import random
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont
from rig import kept

PAGE = 100
TEMPLATES = 200
SYLLABLES = ["ba", "do", "fe", "gi", "ku", "la", "mo", "ni", "ru", "se"]


def rank(rng: random.Random, among: int) -> int:
    """From 0, by Zipf's law: the nth is about n times as rare as the first."""
    return int(among ** rng.random()) - 1


def word(rng: random.Random, among: int = 50_000) -> str:
    digits = f"{rank(rng, among) + 100}"
    return "".join(SYLLABLES[int(digit)] for digit in digits)


def words(rng: random.Random, count: int) -> str:
    return " ".join(word(rng) for _ in range(count))


def is_repost(number: int) -> bool:
    return number % 10 == 9


@cache
def grain() -> Image.Image:
    return Image.fromarray(np.random.default_rng(0).normal(128, 4, (1500, 1200)).astype(np.uint8)).convert("RGB")


def backdrop(seed: int) -> Image.Image:
    """Blurs of colour with detail at every scale, as in a photograph. 600 to 1,080 pixels wide."""
    rng = np.random.default_rng(seed)
    width = int(rng.integers(600, 1081))
    size = width, int(width * rng.uniform(1, 1.25))
    picture = Image.fromarray(rng.integers(0, 256, (4, 4, 3), np.uint8))
    for side, strength in (8, 28), (20, 16), (60, 8):
        detail = Image.fromarray(rng.normal(128, strength, (side, side)).clip(0, 255).astype(np.uint8)).convert("RGB")
        picture = ImageChops.add(picture.resize(detail.size, Image.Resampling.BICUBIC), detail, offset=-128)
    picture = picture.resize(size, Image.Resampling.BILINEAR)
    return ImageChops.add(picture, grain().crop((0, 0, *size)), offset=-128)


def template(rng: random.Random) -> int | None:
    """Three in ten share their backdrop with others."""
    return rng.randrange(TEMPLATES) if rng.random() < 0.3 else None


def has_template(number: int) -> bool:
    return template(random.Random(number)) is not None


def original_of(number: int) -> int:
    return random.Random(number).randrange(0, number, 10) if is_repost(number) else number


def meme(number: int) -> Image.Image:
    rng = random.Random(number)
    shared = template(rng)
    picture = backdrop(TEMPLATES + number if shared is None else shared)
    font, draw = ImageFont.load_default(picture.width // 18), ImageDraw.Draw(picture)
    for height in 0.1, 0.9:
        place = picture.width / 2, picture.height * height
        draw.text(place, words(rng, 3).upper(), "white", font, "mm", stroke_width=2, stroke_fill="black")
    return picture


def draw(folder: Path, number: int) -> None:
    picture = meme(original_of(number))
    if is_repost(number):
        picture = picture.resize((picture.width * 9 // 10, picture.height * 9 // 10))
    picture.save(folder / f"{number}.jpg", quality=70 if is_repost(number) else 80)


def entry(number: int) -> dict[str, object]:
    rng = random.Random(-number)
    return {
        "id": str(number),
        "url": f"/posts/{number}",
        "image": f"/{number}.jpg",
        "title": words(rng, 6),
        "tags": [word(rng, 1000), word(rng, 1000)],
        "authors": [{"name": word(rng)}],
    }


def site(count: int) -> Path:
    """A folder of `N.jpg`, and of the pages `N.json` of a JSON Feed that lists them."""

    def make(folder: Path) -> None:
        with ProcessPoolExecutor() as pool:
            list(pool.map(partial(draw, folder), range(count), chunksize=50))
        for page, first in enumerate(range(0, count, PAGE)):
            items = [entry(number) for number in range(first, min(first + PAGE, count))]
            more = {"next_url": f"/{page + 1}.json"} if first + PAGE < count else {}
            feed = {"version": "https://jsonfeed.org/version/1.1", "title": "Memes", "items": items, **more}
            (folder / f"{page}.json").write_text(json.dumps(feed))

    return kept(f"site-{count}", make)
