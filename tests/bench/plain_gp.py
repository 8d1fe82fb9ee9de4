"""The baseline for one suggestion: scikit-learn's Matérn 5/2 process with expected improvement, on one-hot inputs.

It reads a planner's `results` on standard input, and prints the median time in milliseconds.
"""

import json
import statistics
import sys
import time
import warnings

import numpy as np
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

warnings.simplefilter("ignore")
results = json.load(sys.stdin)
levels = {each["label"]["name"]: each["domain"]["levels"] for each in results["space"]["parameters"]}


def encode(points: np.ndarray) -> np.ndarray:
    columns = []
    for indices, values in zip(points.T, levels.values()):
        if isinstance(values[-1], str):
            columns.append(np.eye(len(values))[indices])
        else:
            columns.append(((np.array(values) - values[0]) / (values[-1] - values[0]))[indices, None])
    return np.hstack(columns)


tried = [[values.index(one["conditions"][name]) for name, values in levels.items()] for one in results["results"]]
known, measured = encode(np.array(tried)), np.array([one["value"] for one in results["results"]])
candidates = encode(np.array([row for row in results["space"]["rows"] if row not in tried]))


def suggest() -> float:
    began = time.perf_counter()
    kernel = ConstantKernel() * Matern(nu=2.5) + WhiteKernel(1e-2)
    model = GaussianProcessRegressor(kernel, normalize_y=True).fit(known, measured)
    mean, deviation = model.predict(candidates, return_std=True)
    z = (mean - measured.max()) / deviation
    np.argmax(deviation * (z * norm.cdf(z) + norm.pdf(z)))
    return (time.perf_counter() - began) * 1e3


print(statistics.median(suggest() for _ in range(9)))
