"""The other downloaders, each without the work that this job does not need."""

import hashlib
import json
import tarfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pictures import PAGE
from PIL import Image
from report import require
from rig import BENCH, CORES, Cost, measure, scratch

THUMBNAIL_WIDTH = 474


@dataclass
class Origin:
    url: str
    folder: Path
    count: int

    def pages(self) -> list[str]:
        return [f"{self.url}/{page}.json" for page in range(-(-self.count // PAGE))]

    def list_files(self, folder: Path) -> Path:
        (folder / "urls.txt").write_text("".join(f"{self.url}/{number}.jpg\n" for number in range(self.count)))
        return folder / "urls.txt"

    def require_all(self, name: str, files: Iterable[Path]) -> None:
        missing = digests(self.folder.glob("*.jpg")) - digests(files)
        require(not missing, f"{name} lacks {len(missing)} files")


def digests(files: Iterable[Path]) -> set[bytes]:
    return {hashlib.sha256(file.read_bytes()).digest() for file in files}


def scrapy_command(pages: list[str], own_settings: dict[str, str]) -> list[str]:
    settings = {
        "CONCURRENT_REQUESTS": 16,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
        # For each page. At the default of 100 it floods the origin, takes twice as long and loses files.
        "CONCURRENT_ITEMS": 2,
        "LOG_LEVEL": "ERROR",
        **dict.fromkeys(["COOKIES_ENABLED", "REFERER_ENABLED", "METAREFRESH_ENABLED", "TELNETCONSOLE_ENABLED"], False),
        **own_settings,
    }
    options = (f"--set={name}={value}" for name, value in settings.items())
    return ["scrapy", "runspider", str(BENCH / "spider.py"), *options, f"-apages={','.join(pages)}"]


def scrapy(thumbnails: bool, origin: Origin) -> Cost:
    """One process uses the least CPU time, and one for each core the least time."""
    pipeline = "images.ImagesPipeline" if thumbnails else "files.FilesPipeline"
    pipelines = {"ITEM_PIPELINES": json.dumps({f"scrapy.pipelines.{pipeline}": 1})}
    shares = len(CORES) if thumbnails else 1
    # Processes that share a folder race to create it.
    store = "IMAGES_STORE" if thumbnails else "FILES_STORE"
    commands = [scrapy_command(origin.pages()[n::shares], {**pipelines, store: f"out/{n}"}) for n in range(shares)]
    with scratch() as folder:
        cost = measure(commands, folder, {"PYTHONDONTWRITEBYTECODE": "1"})
        if thumbnails:
            # This pipeline encodes the originals anew, so they cannot be compared.
            widths = [Image.open(file).width for file in folder.glob("out/*/thumbs/small/*")]
            require(widths == [THUMBNAIL_WIDTH] * origin.count, f"Scrapy made {len(widths)} thumbnails")
        else:
            origin.require_all("Scrapy", folder.glob("out/*/full/*"))
        return cost


def gallery_dl(origin: Origin) -> Cost:
    options = ["--config-ignore", "--quiet", "--no-part", "--no-mtime", "--no-skip", "--directory=out", "--input-file"]
    with scratch() as folder:
        cost = measure([["gallery-dl", *options, origin.list_files(folder)]], folder, {"HOME": str(folder)})
        origin.require_all("gallery-dl", folder.glob("out/*"))
        return cost


def img2dataset(origin: Origin) -> Cost:
    """It keeps the thumbnails alone, in archives, which spares it a file for each."""
    options = {
        "output_folder": "out",
        "output_format": "webdataset",
        "processes_count": len(CORES),
        "thread_count": 1,
        "number_sample_per_shard": origin.count // len(CORES),
        "resize_mode": "keep_ratio",
        "image_size": THUMBNAIL_WIDTH,
        "encode_quality": 80,
        "extract_exif": False,
    }
    settings = {"NO_ALBUMENTATIONS_UPDATE": "1", "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    with scratch() as folder:
        command = ["img2dataset", str(origin.list_files(folder)), *(f"--{k}={v}" for k, v in options.items())]
        cost, made = measure([command], folder, settings), 0
        for path in folder.glob("out/*.tar"):
            with tarfile.open(path) as archive:
                made += sum(name.endswith(".jpg") for name in archive.getnames())
        require(made == origin.count, f"img2dataset made {made} thumbnails")
        return cost
