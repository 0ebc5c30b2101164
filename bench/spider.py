"""Scrapy's side of the ingest runs: `scrapy runspider spider.py -a pages=URL,URL…`."""

import json
from collections.abc import AsyncIterator, Iterator
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response


class Feed(Spider):
    name = "feed"
    pages: str
    custom_settings = {"IMAGES_THUMBS": {"small": (474, 10_000)}}  # noqa: RUF012

    async def start(self) -> AsyncIterator[Request]:
        for page in self.pages.split(","):
            yield Request(page)

    def parse(self, response: Response, *_: Any, **__: Any) -> Iterator[dict[str, Any]]:
        for item in json.loads(response.body)["items"]:
            urls = [response.urljoin(item["image"])]
            yield {"file_urls": urls, "image_urls": urls, "post": item}
