"""python -m tests.faults.power_cuts --cuts 600"""

import argparse
import logging
import sys
from collections import Counter

from tests.faults.power_cuts import trial

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--cuts", type=int, default=600)
parser.add_argument("--rounds", type=int, default=16, help="of work, at each stage")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--synchronous", choices=["FULL", "OFF"], default="FULL")
options = parser.parse_args()

logging.disable()
cuts = list(trial.run(**vars(options)))
failed = [cut for cut in cuts if cut.problem]
for cut in failed[:10]:
    print(cut)
for (stage, syncing), count in Counter((cut.stage, cut.syncing) for cut in cuts).items():
    print(f"{stage}, at a sync of {syncing}: {count:,}")
print(f"cuts: {len(cuts):,}, at {len({cut.position for cut in cuts}):,} different points")
print(f"acknowledgements checked: {sum(cut.acknowledged for cut in cuts):,}")
print(f"failed: {len(failed):,}")
sys.exit(bool(failed))
