#!/usr/bin/env python3
"""Run histboost beside a peer on the benchmark workloads, and print how many times faster it is.

    compare.py [--device cpu] [--scale 0.05] [--rounds 0.1] [--peer lightgbm] [--json FILE] [NAME...]

workloads.py lists the names. Workloads are kept under --dir. Both sides get the same number of threads.
`loss` is how much worse histboost's held-out metric is than the peer's; below zero is better.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from workloads import WORKLOADS

HERE, TIMES = Path(__file__).parent, ("fit_s", "boost_s", "predict_s")


def measure(*command: str | Path) -> dict[str, Any] | None:
    done = subprocess.run(command, text=True, capture_output=True)
    if done.returncode:
        print(f"{Path(command[1]).name} failed on {command[-3]}:\n{done.stderr[-1500:]}", flush=True)
        return None
    return dict(json.loads(done.stdout.strip().splitlines()[-1]))


def main(args: argparse.Namespace) -> bool:
    root, names = args.dir / f"{args.scale}-{args.rounds}", args.names or list(WORKLOADS)
    if absent := [name for name in names if not (root / name / "test.y").exists()]:
        size = f"--scale={args.scale}", f"--rounds={args.rounds}"
        subprocess.run([sys.executable, HERE / "workloads.py", root, *size, *absent], check=True)
    rows: list[dict[str, Any]] = []
    print(f"{'':8}" + "".join(f"{time:>28}" for time in TIMES) + f"{'loss':>9}   (histboost / {args.peer})")
    for name in names:
        job = root / name, args.device, str(args.threads)
        ours = measure("Rscript", HERE / "histboost.R", *job)
        theirs = ours and measure(sys.executable, HERE / "peers.py", args.peer, *job)
        if not ours or not theirs:
            continue
        metric = list(theirs)[-1]
        loss = (ours[metric] / theirs[metric] - 1) * (-1 if metric.startswith("ndcg") else 1)
        ratios = {time: theirs[time] / ours[time] for time in TIMES}
        rows.append(dict(workload=name, ratios=ratios, loss=loss, histboost=ours, peer=theirs))
        cells = (f"{ours[time]:.3f} / {theirs[time]:.3f} {ratios[time]:6.1f}x" for time in TIMES)
        print(f"{name:8}" + "".join(f"{cell:>28}" for cell in cells) + f"{loss:+9.2%}", flush=True)
    if rows:
        means = (statistics.geometric_mean(row["ratios"][time] for row in rows) for time in TIMES)
        print("geomean " + "".join(f"{mean:27.1f}x" for mean in means))
    if args.json:
        args.json.write_text(json.dumps(rows, indent=1))
    return len(rows) != len(names)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--rounds", type=float, default=1.0)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--peer", default="xgboost")
    parser.add_argument("--dir", type=Path, default=Path(tempfile.gettempdir(), "histboost-workloads"))
    parser.add_argument("--json", type=Path)
    sys.exit(main(parser.parse_intermixed_args()))
