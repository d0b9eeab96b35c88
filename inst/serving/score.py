"""Scores a pandas frame with a model file, through the C library.

    python score.py libhistboost.so model.hbm rows.csv
"""

import ctypes
import sys
import weakref
from ctypes import c_char_p, c_double, c_int, c_int32, c_int64, c_void_p

import numpy as np
import pandas as pd

RESPONSE = 0
SECONDS_IN = {"date": 86400, "time": 1}
SIGNATURES: dict[str, list] = {
    "error": [c_char_p],
    "load": [c_void_p, c_char_p],
    "free": [None, c_void_p],
    "column_count": [c_int32, c_void_p],
    "column_name": [c_char_p, c_void_p, c_int32],
    "column_kind": [c_char_p, c_void_p, c_int32],
    "label_code": [c_double, c_void_p, c_int32, c_char_p],
    "output_count": [c_int32, c_void_p, c_int],
    "output_name": [c_char_p, c_void_p, c_int, c_int32],
    "scorer_new": [c_void_p, c_void_p, c_int],
    "scorer_free": [None, c_void_p],
    "score_dense": [c_int, c_void_p, c_void_p, c_int64, c_int32, c_void_p],
}


class Model:
    def __init__(self, library: str, path: str) -> None:
        self.c = c = ctypes.CDLL(library)
        for name, (result, *arguments) in SIGNATURES.items():
            function = getattr(c, "histboost_" + name)
            function.restype, function.argtypes = result, arguments
        self.model = model = c.histboost_load(path.encode())
        self.require(model is not None)
        weakref.finalize(self, c.histboost_free, model)
        self.kinds = {
            c.histboost_column_name(model, j).decode(): c.histboost_column_kind(model, j).decode()
            for j in range(c.histboost_column_count(model))
        }
        outputs = range(c.histboost_output_count(model, RESPONSE))
        self.outputs = [c.histboost_output_name(model, RESPONSE, k).decode() for k in outputs]

    def require(self, has_worked: bool) -> None:
        if not has_worked:
            raise ValueError(self.c.histboost_error().decode())

    def as_numbers(self, j: int, column: pd.Series, kind: str) -> pd.Series:
        if kind == "label":
            labels = column.dropna().unique()
            column = column.map({x: self.c.histboost_label_code(self.model, j, str(x).encode()) for x in labels})
        elif kind in SECONDS_IN:
            elapsed = pd.to_datetime(column, utc=True, format="ISO8601") - pd.Timestamp(0, tz="UTC")
            column = elapsed / pd.Timedelta(seconds=SECONDS_IN[kind])
        return column.astype("float64")

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        columns = [self.as_numbers(j, frame[name], kind) for j, (name, kind) in enumerate(self.kinds.items())]
        values = np.ascontiguousarray(np.column_stack(columns))
        scores = np.empty((len(frame), len(self.outputs)))
        scorer = self.c.histboost_scorer_new(self.model, RESPONSE)
        status = self.c.histboost_score_dense(scorer, values.ctypes.data, *values.shape, scores.ctypes.data)
        self.c.histboost_scorer_free(scorer)
        self.require(status == 0)
        return pd.DataFrame(scores, frame.index, self.outputs)


if __name__ == "__main__":
    loaded = Model(sys.argv[1], sys.argv[2])
    texts = {name: str for name, kind in loaded.kinds.items() if kind == "label"}
    # Only an empty cell is missing, since "NA" can be a label.
    rows = pd.read_csv(sys.argv[3], dtype=texts, keep_default_na=False, na_values=[""], float_precision="round_trip")
    loaded.predict(rows).to_csv(sys.stdout, index=False)
