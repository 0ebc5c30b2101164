"""The same models as a Python program would run them, on one thread: RapidOCR, and SigLIP 2 in PyTorch.

`read FOLDER` reads its pictures, and prints the CPU seconds that this took once the models were loaded.
`embed QUERY…` prints the queries' embeddings.
`time QUERY…` prints how many seconds each one's embedding took.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import timeit

import torch  # type: ignore[import-not-found]
import transformers  # type: ignore[import-not-found]
from PIL import Image
from rapidocr import RapidOCR  # type: ignore[import-not-found]

SIGLIP = "google/siglip2-base-patch16-224"


def read(folder: str) -> float:
    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    ocr = RapidOCR(params={**threads, "Global.log_level": "error"})
    tower = transformers.SiglipVisionModel.from_pretrained(SIGLIP)
    prepare = transformers.SiglipImageProcessorPil.from_pretrained(SIGLIP)
    start, lines = time.process_time(), 0
    for path in Path(folder).iterdir():
        picture = Image.open(path).convert("RGB")
        lines += len(ocr(picture).txts or ())
        tower(**prepare(images=picture, return_tensors="pt"))
    assert lines, "no text was read"
    return time.process_time() - start


def query_encoder() -> Callable[[list[str]], object]:
    tokenize = transformers.AutoTokenizer.from_pretrained(SIGLIP)
    tower = transformers.SiglipTextModel.from_pretrained(SIGLIP)

    def embed(queries: list[str]) -> object:
        tokens = tokenize(queries, padding="max_length", max_length=64, return_tensors="pt").input_ids
        return tower(input_ids=tokens).pooler_output.tolist()

    return embed


def time_each(queries: list[str]) -> list[float]:
    embed = query_encoder()
    return [timeit(partial(embed, [query]), number=1) for query in queries]


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    match sys.argv[1:]:
        case ["read", folder]:
            print(json.dumps(read(folder)))
        case ["embed", *queries]:
            print(json.dumps(query_encoder()(queries)))
        case ["time", *queries]:
            print(json.dumps(time_each(queries)))
