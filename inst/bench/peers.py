#!/usr/bin/env python3
"""Time one peer on one folder written by workloads.py, and print a line of JSON.

    peers.py {xgboost,lightgbm} DIR/NAME [cuda|cpu] [THREADS]

`fit_s` runs from the host's float64 data to the finished model, binning included,
after a warm-up fit that creates the CUDA context; `boost_s` is a second fit on the
same data object. Settings: learning rate 0.1,
255 or 256 bins unless the workload says otherwise, L2 penalty 1, minimum child hessian 1, no sampling.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Meta = dict[str, Any]
ByRow: TypeAlias = np.ndarray | None
Predictor = Callable[[Any], np.ndarray]


def load(folder: Path, part: str, meta: Meta) -> tuple[Any, np.ndarray, ByRow]:
    y = np.fromfile(folder / f"{part}.y")
    query = np.fromfile(folder / f"{part}.q", np.int32) if meta["task"] == "rank" else None
    if (folder / f"{part}.p").exists():
        from scipy import sparse

        slots = [np.fromfile(folder / f"{part}.{s}", t) for s, t in (("v", float), ("i", np.int32), ("p", np.int32))]
        return sparse.csc_matrix(tuple(slots), shape=(len(y), meta["cols"])).tocsr(), y, query
    return np.fromfile(folder / f"{part}.x").reshape(meta["cols"], -1).T, y, query


def xgboost_types(meta: Meta) -> list[str]:
    factors = len(meta.get("factors", []))
    return ["c"] * factors + ["q"] * (meta["cols"] - factors)


def xgboost_params(meta: Meta, device: str, threads: int) -> dict[str, Any]:
    objective = dict(binary="binary:logistic", multi="multi:softprob", rank="rank:ndcg", regression="reg:squarederror")
    return dict(
        objective=objective[meta["task"]],
        device=device,
        max_depth=meta.get("depth", 0),
        max_leaves=meta.get("leaves", 0),
        grow_policy="lossguide" if "leaves" in meta else "depthwise",
        max_bin=meta.get("bins", 256),
        eta=0.1,
        num_class=meta.get("classes", 0),
        nthread=threads,
    )


def xgboost(
    x: Any, y: np.ndarray, query: ByRow, weights: ByRow, meta: Meta, device: str, threads: int
) -> Iterator[Predictor]:
    import xgboost as xgb

    params, types = xgboost_params(meta, device, threads), xgboost_types(meta)
    data = xgb.QuantileDMatrix(
        x,
        y,
        weight=weights,
        qid=query,
        feature_types=types,
        enable_categorical=True,
        max_bin=params["max_bin"],
        nthread=threads,
    )
    while True:
        model = xgb.train(params, data, meta["rounds"])
        yield lambda new: model.inplace_predict(new, predict_type="margin")


def lightgbm(
    x: Any, y: np.ndarray, query: ByRow, weights: ByRow, meta: Meta, device: str, threads: int
) -> Iterator[Predictor]:
    import lightgbm as lgb

    objective = dict(binary="binary", multi="multiclass", rank="lambdarank", regression="regression")
    params = dict(
        objective=objective[meta["task"]],
        device_type=device,
        max_depth=meta.get("depth", -1),
        learning_rate=0.1,
        num_leaves=meta.get("leaves") or 2 ** meta["depth"],
        max_bin=meta.get("bins", 255),
        min_data_in_leaf=1,
        min_sum_hessian_in_leaf=1,
        lambda_l2=1,
        num_class=meta.get("classes", 1),
        num_threads=threads,
        verbose=-1,
    )
    group = None if query is None else np.unique(query, return_counts=True)[1]
    data = lgb.Dataset(
        x, y, weight=weights, group=group, categorical_feature=list(range(len(meta.get("factors", [])))), params=params
    )
    while True:
        model = lgb.train(params, data, meta["rounds"])
        yield lambda new: model.predict(new, raw_score=True, num_threads=threads)


def quality(task: str, margin: np.ndarray, y: np.ndarray, query: ByRow) -> tuple[str, Any]:
    if task == "binary":
        return "logloss", np.mean(np.logaddexp(0, margin) - y * margin)
    if task == "multi":
        return "logloss", np.mean(np.logaddexp.reduce(margin, axis=1) - margin[np.arange(len(y)), y.astype(int)])
    if task == "regression":
        return "rmse", np.sqrt(np.mean((margin - y) ** 2))
    assert query is not None
    starts, values = np.flatnonzero(np.diff(query)) + 1, []
    for score, gain in zip(np.split(margin, starts), np.split(2**y - 1, starts)):
        discount = 1 / np.log2(np.arange(min(10, len(gain))) + 2)
        ideal = np.sort(gain)[::-1][:10] @ discount
        values.append(gain[np.argsort(-score, kind="stable")][:10] @ discount / ideal if ideal else 1)
    return "ndcg@10", np.mean(values)


def main(peer: str, path: str, device: str = "cuda", threads: str = "") -> None:
    threads = threads or str(len(os.sched_getaffinity(0)))
    fit, folder = {"xgboost": xgboost, "lightgbm": lightgbm}[peer], Path(path)
    meta = json.loads((folder / "meta.json").read_text())
    x, y, query = load(folder, "train", meta)
    weights = np.fromfile(folder / "train.w") if (folder / "train.w").exists() else None
    warm = np.random.default_rng(0).random((1000, 4))
    next(fit(warm, warm[:, 0], None, None, dict(task="regression", cols=4, rounds=2, depth=3), device, int(threads)))

    fits, start = fit(x, y, query, weights, meta, device, int(threads)), time.perf_counter()
    next(fits)
    fitted = time.perf_counter()
    predict = next(fits)
    refitted = time.perf_counter()
    x, y, query = load(folder, "test", meta)
    predict(x)
    before = time.perf_counter()
    margin = predict(x)
    predict_s = time.perf_counter() - before
    metric, value = quality(meta["task"], margin, y, query)
    print(
        json.dumps(
            {
                "peer": peer,
                "workload": folder.name,
                "fit_s": round(fitted - start, 3),
                "boost_s": round(refitted - fitted, 3),
                "predict_s": round(predict_s, 4),
                metric: round(float(value), 5),
            }
        )
    )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
