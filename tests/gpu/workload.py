"""Runs one workload and prints a digest of its output, the same in every run."""

import argparse
import hashlib

from workloads import WORKLOADS, load

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("name", choices=WORKLOADS)
parser.add_argument("--steps", type=int, default=4)
options = parser.parse_args()

module, step = load(options.name, repeatable=True)
digest = hashlib.sha256()
for _ in range(options.steps):
    for array in step():
        digest.update(module.to_bytes(array))
print("digest", digest.hexdigest(), flush=True)
