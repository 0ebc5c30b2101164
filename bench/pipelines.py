"""What Scrapy does with its items beside a cluster."""

import os
from typing import Any

from pymongo import MongoClient
from scrapy.pipelines.files import FilesPipeline

BATCH = 1000


class NewFiles(FilesPipeline):
    """Spares it the request that asks S3 whether it has the file already."""

    def media_to_download(self, *_: Any, **__: Any) -> None:
        return None


class Posts:
    """Writes in batches of the size that Bowerbird's have at most."""

    def __init__(self) -> None:
        client: MongoClient[dict[str, Any]] = MongoClient(os.environ["DB_URL"])
        self.posts = client[os.environ["DB_NAME"]]["posts"]
        self.batch: list[dict[str, Any]] = []

    def process_item(self, item: dict[str, Any]) -> dict[str, Any]:
        self.batch.append({**item["post"], "_id": item["post"]["id"], "files": item["files"]})
        if len(self.batch) == BATCH:
            self.close_spider()
        return item

    def close_spider(self) -> None:
        if self.batch:
            self.posts.insert_many(self.batch, ordered=False)
        self.batch = []
