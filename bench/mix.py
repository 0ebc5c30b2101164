"""The peak mix of a published design for Pinterest, which plans 21,303 requests a second on 170 cores."""

import random
from collections.abc import Iterator
from pathlib import Path

import pictures
import rig
import stores
from load import Request, drive, script
from report import Plan, require, row

OPEN = {"REGISTRATION": "open", "RATE_LIMITS": "off"}
SHARES = {"save": 28, "search": 22, "view": 18, "create": 16, "feed": 5, "session": 5, "follow": 5}
PLANNED_PER_CORE = 125
USERS = 50


def log_in(node: rig.Server, name: str) -> str:
    account = {"username": name, "password": "only for the benchmark"}
    node.json("/api/v1/users", "POST", account)
    return str(node.json("/api/v1/sessions", "POST", account)["token"])


def upload(rng: random.Random, token: str, picture: Path) -> Request:
    text = {"title": pictures.words(rng, 6), "tags": pictures.word(rng, 1000)}
    parts = [f'name="{name}"\r\n\r\n{value}'.encode() for name, value in text.items()]
    parts.append(b'name="file"; filename="pin.jpg"\r\n\r\n' + picture.read_bytes())
    body = b"".join(b"--next-part\r\nContent-Disposition: form-data; %b\r\n" % part for part in parts)
    return Request("/api/v1/pins", "POST", token, "multipart/form-data; boundary=next-part", body + b"--next-part--")


def requests(rng: random.Random, tokens: list[str], posts: int, uploads: list[Path]) -> Iterator[Request]:
    """They end with the pictures, so that none is uploaded twice."""
    while uploads:
        token, post = rng.choice(tokens), stores.post_id(rng.randrange(posts))
        match rng.choices(list(SHARES), list(SHARES.values()))[0]:
            case "save":
                yield Request(f"/api/v1/me/saved/{post}", "PUT", token)
            case "search":
                yield Request(f"/feed?count=20&q={pictures.word(rng)}")
            case "view":
                yield Request(f"/feed/{post}")
            case "create":
                yield upload(rng, token, uploads.pop())
            case "feed":
                yield Request("/api/v1/me/feed?count=20", token=token)
            case "session":
                yield Request("/api/v1/me", token=token)
            case "follow":
                yield Request(f"/api/v1/me/following/users/user{rng.choice(range(USERS, 2 * USERS))}", "PUT", token)


def count_pins(node: rig.Server) -> int:
    return sum(node.json(f"/api/v1/users/user{number}")["pinsCount"] for number in range(USERS))


def rate(plan: Plan, mongodb: bool) -> float:
    posts, site = plan.rows // 10, pictures.site(plan.pictures)
    with (
        rig.copy_of(stores.posts(posts, mongodb)) as folder,
        rig.database(folder, mongodb) as settings,
        rig.bowerbird("serve", folder, {**settings, **OPEN}) as node,
    ):
        tokens = [log_in(node, f"user{number}") for number in range(2 * USERS)][:USERS]
        rng = random.Random(0)
        for token in tokens * 5:
            node.ask(f"/api/v1/me/following/tags/{pictures.word(rng, 1000)}", "PUT", token=token)

        def load(numbers: range) -> float:
            uploads, before = [site / f"{number}.jpg" for number in reversed(numbers)], count_pins(node)
            sent = drive(node, script(folder, requests(rng, tokens, posts, uploads)), 2 * plan.seconds)
            pins = count_pins(node) - before
            require(0.12 * sent.requests < pins < len(numbers), f"{sent.requests} requests made {pins} pins")
            return sent.rate

        # The first load opens the connections and fills the database's cache.
        each = min(plan.pictures // 2, 500 * plan.seconds)
        load(range(each))
        return load(range(each, 2 * each))


def compare(plan: Plan, mongodb: bool, least: float) -> Iterator[str]:
    work = f"Pinterest's peak mix, {'MongoDB' if mongodb else 'SQLite'}: requests a second on one core"
    rates = [rate(plan, mongodb) for _ in range(plan.rounds)]
    yield row(work, rates, "its published plan", [PLANNED_PER_CORE] * plan.rounds, least)


def embedded(plan: Plan) -> Iterator[str]:
    return compare(plan, False, 5)


def mongodb(plan: Plan) -> Iterator[str]:
    return compare(plan, True, 2)
