"""Estimates ECCN's convolutions on ARM cores without dot products, for the release and for today's code.

qemu counts how often each basic block runs, and llvm-mca models its cycles. These are no timings: the model
knows no cache misses and no mispredicted branches.
"""

import re
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from tests.benchmarks.release import release_sources
from tests.edge.kernels.driver import Driver
from tests.edge.kernels.test_convolution import convolution
from tests.runtime_environments import PROJECT

CORES = ("cortex-a53", "cortex-a72")
# Channels, filters, taps, and the outputs at a window of 32768 samples.
LAYERS = {"First convolution": (1, 32, 150, 8155), "Second convolution": (32, 128, 8, 2039)}
TRACED_OUTPUTS = 128
CALLS = 2  # That the driver makes of each case.
ITERATIONS = 20


def built_driver(sources, program):
    kernels = sources / "edge/kernels/src"
    files = [sources / "tests/edge/kernels/driver.c", *kernels.glob("*.c")]
    command = ["aarch64-linux-gnu-gcc", "-O3", "-static", "-I", kernels, *files, "-lm", "-o", program]
    subprocess.run(command, check=True)
    return program


def traced(program, case):
    """How often each basic block ran. A block is the tuple of its instructions."""
    log = program.with_suffix(".log")
    command = ["qemu-aarch64", "-cpu", "cortex-a72", "-d", "in_asm,exec,nochain", "-D", log, program]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        driver = Driver(process)
        assert driver.path == "neon"
        np.testing.assert_allclose(driver.run(case), case.expected_levels(), atol=0.51)
    text, blocks = log.read_text(), {}
    for listing in re.findall(r"^(?:0x.*\n)+", text, re.MULTILINE):
        blocks[int(listing.partition(":")[0], 16)] = tuple(re.findall(r":\s+\w{8}\s+(.*)", listing))
    runs = Counter()
    for address, count in Counter(re.findall(r"^Trace [^/]*/(\w+)/", text, re.MULTILINE)).items():
        runs[blocks[int(address, 16)]] += count
    return runs


def cycles(blocks, core):
    """Of one turn of each block, were it a loop."""

    def for_mca(instruction):  # It takes no absolute targets, and charges 100 cycles for any call.
        if re.match(r"(b|bl|b\.\w+|[ct]bn?z|adrp?) ", instruction):
            instruction = re.sub(r"#0x\w+$", ".", instruction)
        return re.sub(r"^bl(r?) ", r"b\1 ", instruction)

    source = "".join(
        "\n".join(["# LLVM-MCA-BEGIN", *map(for_mca, block), "# LLVM-MCA-END\n"]) for block in blocks
    )
    command = ["llvm-mca", "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}"]
    report = subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout
    return np.array(re.findall(r"Total Cycles:\s+(\d+)", report), float) / ITERATIONS


def estimate(program, channels, filters, taps, outputs):
    """Millions of instructions, then of cycles on each core."""

    def runs_of(batches):
        case = convolution((batches, 4 * TRACED_OUTPUTS + taps, channels), filters, taps, stride=2, pool=2)
        return traced(program, replace(case, claimed_output_shape=(batches, TRACED_OUTPUTS, filters)))

    runs = runs_of(2) - runs_of(1)  # Leaves out what is done once for a model.
    counts = np.array(list(runs.values())) * outputs / TRACED_OUTPUTS / CALLS / 1e6
    return [counts @ [len(block) for block in runs], *(counts @ cycles(runs, core) for core in CORES)]


def main():
    print("| Millions, estimated | Instructions | Cycles, Cortex-A53 | Cycles, Cortex-A72 |")
    print("| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        programs = {
            "the last release": built_driver(release_sources(folder / "sources"), folder / "release"),
            "today": built_driver(PROJECT, folder / "today"),
        }
        for layer, shape in LAYERS.items():
            for code, program in programs.items():
                figures = " | ".join(f"{figure:.1f}" for figure in estimate(program, *shape))
                print(f"| {layer}, {code} | {figures} |")


if __name__ == "__main__":
    main()
