"""Reading pictures with both models."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pictures
import rig
from report import Plan, require, row

PICTURES = 40


def settings() -> rig.Settings:
    return {"MODELS_DIR": os.environ["MODELS_DIR"], "SOURCES_FILE": "sources.toml", "RATE_LIMITS": "off"}


def in_python(*arguments: str | Path) -> Any:
    command = [rig.WORK / "pytorch" / "bin" / "python", rig.BENCH / "python_models.py", *arguments]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def crawled(folder: Path, plan: Plan, count: int) -> int:
    """Stores this many pictures, or all that there are, and leaves their files in `memes`. Returns how many."""
    (folder / "memes").mkdir()
    files = sorted(plan.memes.iterdir() if plan.memes else pictures.site(count).glob("*.jpg"))
    files = files[:: max(1, len(files) // count)][:count]
    for file in files:
        shutil.copy(file, folder / "memes")
    (folder / "sources.toml").write_text(f'[[source]]\nid = "memes"\ntype = "folder"\npath = "{folder / "memes"}"\n')
    rig.measure([[rig.BOWERBIRD, "crawl", "--once"]], folder, settings())
    return len(files)


def all_read(node: rig.Server) -> bool:
    posts = node.json("/feed?count=1000&reposts=show")["items"]
    has_text = all(post["media"][0]["text"] is not None for post in posts)
    return has_text and node.json("/api/v1/search/status")["unreadCount"] == 0


def cost(plan: Plan) -> Iterator[str]:
    def ours() -> float:
        with rig.copy_of(store) as folder:
            seconds = rig.measure([[*rig.SERVER_CORE, rig.BOWERBIRD, "index"]], folder, settings()).cpu_seconds
            said = (folder / "log").read_text()
            require(all(f"{model}: {count}\n" in said for model in ("text", "meaning")), said)
            return seconds / count

    def peak_mib() -> float:
        with rig.copy_of(store) as folder, rig.bowerbird("run", folder, settings(), cores=[]) as node:
            while not all_read(node):
                node.json(f"/search?q=a+cat+at+{time.time()}")
                time.sleep(1)
            return node.memory_mib("VmHWM")

    with rig.scratch() as store:
        count = crawled(store, plan, PICTURES)
        own, theirs = plan.in_turns(ours, lambda: in_python("read", store / "memes") / count)
        yield row("Reading text and meaning: CPU seconds a picture", own, "RapidOCR and SigLIP", theirs, most=0.5)
        yield row("`run`, reading and searching with both models: peak MiB", [peak_mib()], "budget", [1536], most=1)
