"""Compares a policy, by default the shipped `sac`, with the others on the same unseen drops.

netsim train sac --set seed=2 --out training/two
python benchmarks/spectrum_sac.py training/two/policy.safetensors
"""

import sys

import numpy as np

from netsim.protocols.access.random import Random
from netsim.protocols.access.sac import Sac
from netsim.protocols.access.search import Search
from netsim.protocols.access.sensing import Sensing
from netsim.results.comparison import interval_of
from netsim.scenario.documents import read_document, shipped
from netsim.spectrum import Access, SpectrumSettings, play

SEED = 77
BENCHMARK = read_document("spectrum", shipped()).table["spectrum"]
CASES = {
    "4 links, 2120 B (target +1.0, +0)": BENCHMARK | {"drops": 2000},
    "4 links, 6360 B (target +1.8, +0)": BENCHMARK | {"drops": 2000, "payload_bytes": 6360},
    "10 links, 6360 B (target +0, +0)": BENCHMARK | {"drops": 400, "payload_bytes": 6360, "links": 10},
    "20 links, 6360 B (target +0, +0)": BENCHMARK | {"drops": 100, "payload_bytes": 6360, "links": 20},
    "12 links on 4 bands": BENCHMARK | {"drops": 300, "payload_bytes": 6360, "links": 12, "bands": 4},
    "4 links, 6360 B, 3 dB sensing error": BENCHMARK
    | {"drops": 1000, "payload_bytes": 6360, "sensing_error_db": 3},
    "8 links, corrected model, full-size grid": {"drops": 400, "links": 8},
}


def compare(settings: SpectrumSettings, policies: dict[str, Access]) -> None:
    baseline = np.array(play(settings, Sensing(), SEED))
    print("  sensing  {:.2f} / {:.4f}".format(*baseline.mean(axis=1)))
    for name, access in policies.items():
        scores = np.array(play(settings, access, SEED))
        v2i, delivery = scores - baseline
        print(
            "  {:8} {:.2f} / {:.4f}".format(name, *scores.mean(axis=1)),
            "  over sensing {:+.2f} ± {:.2f}".format(*interval_of(v2i)),
            "/ {:+.4f} ± {:.4f}".format(*interval_of(delivery)),
            flush=True,
        )


if __name__ == "__main__":
    for title, table in list(CASES.items())[: 2 if sys.argv[1:] else None]:
        print(title)
        given = {path: Sac(Sac.Options(policy=path)) for path in sys.argv[1:]}
        sparing = Sensing(Sensing.Options(spare_uplinks=True))
        compare(
            SpectrumSettings(**table),
            given or {"random": Random(), "sparing": sparing, "search": Search(), "sac": Sac()},
        )
