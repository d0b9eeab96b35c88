#!/usr/bin/env python3
"""Time SHAP values and interactions beside XGBoost's, on the same trees, and print how many times faster histboost is.

    shap.py [--device cpu] [--threads 1] [NAME...]

XGBoost trains on a small copy of each workload, and histboost imports the model. Each time is the best of six runs,
from data in the host's memory to the result there. `gap` is the largest difference between the two sides' values.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import xgboost as xgb
from compare import HERE, measure
from peers import load, xgboost_params, xgboost_types
from workloads import ALL, write

NAMES, TASKS = ("tall", "rank", "multi", "frame", "sparse", "small"), ("values", "interactions", "one_row")
MOST_CELLS, REFERENCE_ROWS = 20_000_000, 500


def choose_rows(meta: dict[str, Any], splits: int, device: str, threads: int) -> dict[str, int]:
    """As many rows as XGBoost explains in under half a second, if the result is not too large."""
    cells = meta["cols"] * meta.get("classes", 1)
    on_cpu = device == "cpu"
    values = (2_000_000 * threads if on_cpu else 2_000_000_000) // splits
    interactions = max(values // (2 * meta["cols"]), threads) if on_cpu else values // 10
    return dict(
        values=min(values, MOST_CELLS // cells, meta["test_rows"]),
        interactions=min(interactions, MOST_CELLS // (cells * meta["cols"]), meta["test_rows"]),
        one_row=1,
    )


def time_xgboost(folder: Path, device: str, threads: int) -> dict[str, Any]:
    meta = json.loads((folder / "meta.json").read_text())
    x, y, query = load(folder, "train", meta)
    form = dict(feature_types=xgboost_types(meta), enable_categorical=True, nthread=threads)
    model = xgb.train(
        xgboost_params(meta, device, threads), xgb.QuantileDMatrix(x, y, qid=query, **form), meta["rounds"]
    )
    model.save_model(folder / "model.json")
    trees = json.loads((folder / "model.json").read_text())["learner"]["gradient_booster"]["model"]["trees"]
    splits = sum(len(tree["left_children"]) // 2 for tree in trees)
    rows = {task: count for task, count in choose_rows(meta, splits, device, threads).items() if count > 0}
    (folder / "rows.json").write_text(json.dumps(rows))
    x, seconds = load(folder, "test", meta)[0], {}
    for task, count in rows.items():
        paired, some, runs = task == "interactions", x[:count].copy(), []
        for _ in range(6):
            start = time.perf_counter()
            shap = model.predict(
                xgb.DMatrix(some, **form), pred_contribs=not paired, pred_interactions=paired, strict_shape=True
            )
            runs.append(time.perf_counter() - start)
        seconds[task] = min(runs)
        if device != "cpu" and meta.get("factors"):
            # A gap on factors may be XGBoost's own.
            model.set_param(dict(device="cpu"))
            few = xgb.DMatrix(some[:REFERENCE_ROWS], **form)
            reference = model.predict(few, pred_contribs=not paired, pred_interactions=paired, strict_shape=True)
            model.set_param(dict(device=device))
            gap = abs(reference - shap[:REFERENCE_ROWS]).max()
            print(f"{folder.name}, {task}: XGBoost's devices differ by {gap:.0e}")
        # Without the baseline, and in R's order.
        (shap[..., :-1, :-1] if paired else shap[..., :-1]).swapaxes(1, -1).T.copy().tofile(folder / task)
    return dict(seconds=seconds, rows=rows, splits=splits)


def main(args: argparse.Namespace) -> bool:
    ratios: dict[str, list[float]] = {task: [] for task in TASKS}
    print(f"{'':8}{'splits':>8}" + "".join(f"{task:>38}" for task in TASKS) + f"{'gap':>9}")
    print(f"{'':16}" + f"{'rows: histboost / xgboost':>38}" * len(TASKS))
    for name in args.names or NAMES:
        with tempfile.TemporaryDirectory() as root:
            write(name, Path(root), min(1, args.rows / ALL[name]["rows"]), args.rounds)
            theirs = time_xgboost(Path(root, name), args.device, args.threads)
            ours = measure("Rscript", HERE / "shap.R", Path(root, name), args.device, str(args.threads))
        if not ours:
            return True
        cells = dict.fromkeys(TASKS, "")
        for task, seconds in theirs["seconds"].items():
            ratios[task].append(seconds / ours[task])
            cells[task] = f"{theirs['rows'][task]}: {ours[task]:.4f} / {seconds:.4f} {ratios[task][-1]:6.1f}x"
        row = "".join(f"{cell:>38}" for cell in cells.values())
        print(f"{name:8}{theirs['splits']:8}{row}{ours['gap']:9.0e}", flush=True)
    print(f"{'geomean':16}" + "".join(f"{statistics.geometric_mean(r or [1]):37.1f}x" for r in ratios.values()))
    return False


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rows", type=int, default=30_000, help="rows to train on")
    parser.add_argument("--rounds", type=float, default=0.2, help="fraction of the workloads' rounds")
    sys.exit(main(parser.parse_intermixed_args()))
