"""Runs Bowerbird beside its peers, checks that each did the work, and prints a table of ratios."""

import argparse
from pathlib import Path

import busy
import cluster
import collection
import idle
import ingest
import mix
import reading
import scale
import searching
import serving
from report import HEADER, Plan

PARTS = {
    "files": ingest.files,
    "thumbnails": ingest.thumbnails,
    "cluster": cluster.files,
    "nodes": cluster.nodes,
    "latency": ingest.latency,
    "memory": ingest.memory,
    "folder": collection.rounds,
    "feed": serving.first_page,
    "feed-mongodb": serving.first_page_on_mongodb,
    "busy": busy.beside_a_crawl,
    "busy-reading": busy.beside_reading,
    "busy-writing": busy.beside_writes,
    "consumers": idle.consumers,
    "sources": idle.sources,
    "links": serving.links,
    "mix": mix.embedded,
    "mix-mongodb": mix.mongodb,
    "scale": scale.embedded,
    "scale-mongodb": scale.mongodb,
    "reposts": scale.reposts,
    "reading": reading.cost,
    "meaning": searching.by_meaning,
    "search": searching.scale,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default all: {', '.join(PARTS)}")
    parser.add_argument("--rounds", type=int, default=3, help="how often each side runs (default: 3)")
    parser.add_argument("--pictures", type=int, default=10_000, help="in an ingest run (default: 10000)")
    parser.add_argument("--files", type=int, default=100_000, help="in a local folder (default: 100000)")
    parser.add_argument("--rows", type=int, default=1_000_000, help="in a large store (default: 1000000)")
    parser.add_argument("--seconds", type=int, default=4, help="the length of the shortest load (default: 4)")
    parser.add_argument("--memes", type=Path, help="a folder of pictures for the models (default: made-up ones)")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    plan = Plan(options.rounds, options.pictures, options.files, options.rows, options.seconds, options.memes)
    print(HEADER, flush=True)
    for part in options.parts or PARTS:
        for row in PARTS[part](plan):
            print(row, flush=True)
