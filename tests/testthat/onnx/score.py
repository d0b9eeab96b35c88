"""Checks ONNX files and runs them. It reads a JSON list of a file and its columns, and prints each one's results."""

import json
import sys

import numpy as np
import onnx
import onnxruntime

results = []
for job in json.load(sys.stdin):
    onnx.checker.check_model(job["file"], full_check=True)
    session = onnxruntime.InferenceSession(job["file"])
    feed = {
        one.name: np.array(job["columns"][one.name], object if "string" in one.type else float).reshape(-1, 1)
        for one in session.get_inputs()
    }
    (response,) = session.run(["response"], feed)
    names = json.loads(session.get_modelmeta().custom_metadata_map["outputs"])
    results.append({"names": names, "values": [repr(value) for value in response.ravel().tolist()]})
json.dump(results, sys.stdout)
