"""The cost of a frame and the memory, at 1,000 and at 10,000 vehicles of the same density (three minutes).

Usage: python benchmarks/scale.py [cut-off]

With `cut-off`, it measures instead what ignoring weak signals does to beacon delivery.
"""

import resource
import sys
import time

from netsim import NetworkSettings, Simulation
from netsim.protocols.gpsr import Gpsr

VEHICLES_PER_KM2 = 100


def city(vehicles, flows, duration_s=10, **link):
    side_m = 1000 * (vehicles / VEHICLES_PER_KM2) ** 0.5
    blocks = [round(side_m / 250), round(side_m / 433)]
    grid = {"model": "manhattan", "blocks": blocks, "block_m": [side_m / count for count in blocks]}
    tables = {
        "duration_s": duration_s,
        "mobility": grid | {"vehicles": vehicles},
        "link": link,
        "beacons": {"rate_hz": 10, "bytes": 300},
        "traffic": {"flows": flows},
    }
    return Simulation(NetworkSettings.model_validate(tables), Gpsr)


def frame_us(vehicles, flows):
    start = time.process_time()
    frames = city(vehicles, flows).run().metrics["mac_frames"]
    cpu_s = time.process_time() - start
    print(f"{vehicles} vehicles, {flows} flows: {cpu_s:.1f} CPU s, {cpu_s / frames * 1e6:.1f} us a frame")
    return cpu_s / frames * 1e6


def cost():
    city(100, 1, duration_s=2).run()
    town_us = {flows: frame_us(1_000, flows) for flows in (0, 10, 100)}
    city_us = {flows: frame_us(10_000, flows) for flows in (0, 100)}
    for town, large in ((0, 0), (10, 100), (100, 100)):
        print(
            f"ratio with {town} and {large} flows: {city_us[large] / town_us[town]:.2f} (target: at most 2)"
        )
    print(
        f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB (target: at most 2)"
    )


def cut_off():
    for level_dbm in (-104, -110, -200):
        metrics = city(10_000, 0, duration_s=1, cut_off_dbm=level_dbm).run().metrics
        print(f"cut-off at {level_dbm} dBm: beacon_pdr {metrics['beacon_pdr']:.4f}")


if __name__ == "__main__":
    cut_off() if sys.argv[1:] == ["cut-off"] else cost()
