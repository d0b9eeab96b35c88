#!/usr/bin/env python3
"""Write the benchmark workloads as raw files that R and Python both read.

    workloads.py DIR [--scale 0.05] [--rounds 0.1] [NAME...]

The content is synthetic; each shape follows a public data set. DIR/NAME holds:
  meta.json             task, rows, cols, rounds, depth or leaves, bins, classes, factors, test_rows
  {train,test}.x        float64, column-major, as R stores a matrix; factors as codes from 0
  {train,test}.{p,i,v}  instead of .x for `sparse`: the slots of a dgCMatrix (int32, int32, float64)
  {train,test}.y        float64
  {train,test}.q        int32 query of each row, ascending, for `rank`
  train.w               float64 weights, for `weighted`
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

WORKLOADS: dict[str, dict[str, Any]] = {
    "tall": dict(task="binary", rows=10_000_000, cols=28, rounds=500, depth=8),  # HIGGS
    "wide": dict(task="binary", rows=400_000, cols=2000, rounds=100, depth=8),  # Epsilon
    "rank": dict(task="rank", rows=2_270_000, cols=136, rounds=500, depth=8),  # MSLR-WEB30K
    "multi": dict(task="multi", rows=580_000, cols=54, rounds=200, depth=8, classes=7),  # Covertype
    "frame": dict(
        task="binary", rows=10_000_000, cols=8, rounds=100, depth=10, factors=[12, 31, 7, 22, 300, 300]
    ),  # airline delays
    "sparse": dict(task="binary", rows=680_000, cols=47_000, rounds=50, depth=8),  # RCV1
    "small": dict(task="regression", rows=10_000, cols=20, rounds=500, depth=6),
}

# Other shapes of data, run only by name.
SHAPES: dict[str, dict[str, Any]] = {
    "heavy": dict(task="regression", rows=2_000_000, cols=40, rounds=100, depth=8),  # Student's t noise, 2.5 df
    "constant": dict(task="binary", rows=2_000_000, cols=40, rounds=100, depth=8),  # 98% of each column is one value
    "weighted": dict(task="binary", rows=2_000_000, cols=40, rounds=100, depth=8),  # log-normal weights, sigma 2
    "shallow": dict(task="binary", rows=2_000_000, cols=40, rounds=300, depth=3),
    "deep": dict(task="binary", rows=2_000_000, cols=40, rounds=30, depth=14),
    "levels": dict(task="binary", rows=2_000_000, cols=8, rounds=50, depth=8, factors=[5000, 2000, 40]),
    "medium": dict(task="regression", rows=150_000, cols=100, rounds=200, depth=6),
    "narrow": dict(task="binary", rows=30_000_000, cols=4, rounds=100, depth=6),
    "genes": dict(task="binary", rows=2_000, cols=50_000, rounds=50, depth=6, test_rows=1_000),
    "ids": dict(task="binary", rows=2_000_000, cols=8, rounds=20, depth=8, factors=[100_000, 20_000, 1000]),
    "leafwise": dict(task="binary", rows=2_000_000, cols=40, rounds=50, leaves=255),
    "fine": dict(task="binary", rows=2_000_000, cols=40, rounds=100, depth=8, bins=1024),
}
ALL = WORKLOADS | SHAPES


def column(name: str, j: int, n: int) -> np.ndarray:
    rng = np.random.default_rng([1, j])
    levels = ALL[name].get("factors", [])
    if j < len(levels):
        return np.floor(levels[j] * rng.random(n) ** (3 if levels[j] > 100 else 1))
    if name == "multi" and j >= 10:
        return (rng.random(n) < 0.3 / (j - 9)).astype(float)
    if name == "rank" and j % 3 == 0:
        return rng.poisson(1 + j % 7, n).astype(float)
    x = rng.standard_normal(n)
    if name == "constant":
        return np.where(rng.random(n) < 0.02, x, 1.0)
    if name == "rank" and j % 3 == 1:
        return np.maximum(x, 0) ** 2
    return np.exp(x / 2) if j % 4 == 3 else x


def signal(name: str, x: np.ndarray, seed: int) -> np.ndarray:
    """Main effects and interactions of falling strength, standardised."""
    rng = np.random.default_rng([2, seed])
    levels = ALL[name].get("factors", [])
    used = rng.permutation(x.shape[1])[:60]
    effects = {j: rng.standard_normal(count) for j, count in enumerate(levels)}

    def term(j: int) -> np.ndarray:
        return effects[j][x[:, j].astype(int)] if j in effects else np.tanh(x[:, j] - x[:10_000, j].mean())

    total = np.zeros(len(x))
    for k, j in enumerate(used):
        total += term(j) * (rng.standard_normal() + 2 * term(used[(3 * k + 1) % len(used)])) / np.sqrt(1 + k)
    return (total - total.mean()) / total.std()


def sparse_matrix(n: int, cols: int, rng: np.random.Generator) -> Any:
    from scipy import sparse

    lengths = np.clip(rng.lognormal(4.1, 0.75, n), 3, 2000).astype(int)
    rows = np.repeat(np.arange(n), lengths)
    columns = (20 * ((cols / 20 + 1) ** rng.random(len(rows)) - 1)).astype(np.int32)
    return sparse.csr_matrix((rng.random(len(rows)) + 0.01, (rows, columns)), shape=(n, cols))


def write(name: str, root: Path, scale: float, rounds: float) -> None:
    meta = dict(ALL[name])
    meta["rounds"] = max(10, int(meta["rounds"] * rounds))
    meta["rows"] = max(min(10_000, meta["rows"]), int(meta["rows"] * scale))
    meta.setdefault("test_rows", max(50_000, int(200_000 * scale)) if name != "wide" else meta["rows"] // 8)
    n, cols, rng = meta["rows"] + meta["test_rows"], meta["cols"], np.random.default_rng(3)
    if name == "sparse":
        x = sparse_matrix(n, cols, rng)
        score = x @ (rng.standard_normal(cols) * (rng.random(cols) < 0.05))
        score = (score - score.mean()) / score.std()
    else:
        x = np.empty((n, cols), order="F")
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda j: np.copyto(x[:, j], column(name, j, n)), range(cols)))
        score = signal(name, x, 0)
    query, noise = None, rng.logistic(size=n)
    if meta["task"] == "binary":
        y = 2 * score + noise > 0
    elif meta["task"] == "multi":
        y = np.argmax([3 * signal(name, x, k) + rng.gumbel(size=n) for k in range(meta["classes"])], axis=0)
    elif meta["task"] == "rank":
        sizes = np.clip(rng.lognormal(4.6, 0.6, n // 20), 1, 1251).astype(int)
        query = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[:n]
        score += 0.7 * noise + 0.6 * rng.standard_normal(len(sizes))[query]
        y = np.searchsorted(np.quantile(score, [0.52, 0.84, 0.975, 0.992]), score)
    else:
        y = score + 0.3 * (rng.standard_t(2.5, n) if name == "heavy" else noise)

    folder = root / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "meta.json").write_text(json.dumps(meta))
    if name == "weighted":
        rng.lognormal(-2, 2, meta["rows"]).tofile(folder / "train.w")
    for part, rows in (("train", slice(meta["rows"])), ("test", slice(meta["rows"], n))):
        y[rows].astype(float).tofile(folder / f"{part}.y")
        if query is not None:
            query[rows].tofile(folder / f"{part}.q")
        if name == "sparse":
            csc = x[rows].tocsc()
            for slot, values in (
                ("p", csc.indptr.astype(np.int32)),
                ("i", csc.indices.astype(np.int32)),
                ("v", csc.data),
            ):
                values.tofile(folder / f"{part}.{slot}")
        else:
            with open(folder / f"{part}.x", "wb") as out:
                for j in range(cols):
                    out.write(x[rows, j].data)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dir", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--scale", type=float, default=1.0, help="fraction of the rows")
    parser.add_argument("--rounds", type=float, default=1.0, help="fraction of the rounds")
    args = parser.parse_intermixed_args()
    with ThreadPoolExecutor() as workers:
        list(workers.map(lambda name: write(name, args.dir, args.scale, args.rounds), args.names or WORKLOADS))
