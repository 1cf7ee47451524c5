"""Recordings of robot joints from `plant.py`, a simulator that shares no code with ours."""

import runpy

import numpy as np

from tests.scoreboard.plant import SCRIPT
from tests.signals import write_wav

# A sun tooth meets each of three planets, and a planet's tooth comes round more slowly.
FAULT_ORDERS = {"sun": 2.77, "planet": 0.63}
CYCLE_S = 2.9


def write_joints(folder, name, labels, seeds):
    """A manifest with a joint for each seed, each in every condition. No two faults ring alike."""
    plant, rows = runpy.run_path(str(SCRIPT)), ["path,label,part\n"]
    for seed in seeds:
        for index, label in enumerate(labels):
            rng = np.random.default_rng([seed, index])
            joint = plant["robot"](rng, CYCLE_S)
            for fault in sorted(FAULT_ORDERS.keys() & set(label.split("+"))):
                joint.impacts(FAULT_ORDERS[fault], rng.uniform(0.5, 1.5), phase=rng.random())
            write_wav(folder / f"{label}-{seed}.wav", joint.g.astype(np.float32)[:, None], plant["RATE_HZ"])
            rows.append(f"{label}-{seed}.wav,{label},{label}-{seed}\n")
    (folder / name).write_text("".join(rows))
    return folder / name
