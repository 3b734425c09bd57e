"""`python -m benchmarks.compare [TOPIC ...]`: each topic's claims, measured, in one table."""

import pkgutil
import sys
from importlib import import_module

from benchmarks import compare
from benchmarks.compare.measure import Claim, Measure


def side(measure: Measure, metric: str) -> str:
    error = "" if measure.error is None else f"{metric} {measure.error:.4g}"
    return f"{measure.who} | {measure.seconds:.{3 if measure.seconds < 1 else 2}f} | {error}"


def row(claim: Claim) -> str:
    ratio = claim.peer.seconds / claim.ours.seconds
    verdict = "met" if ratio >= claim.speedup else "MISSED"
    sides = f"{side(claim.ours, claim.metric)} | {side(claim.peer, claim.metric)}"
    return f"| {claim.work} | {sides} | {ratio:.1f}× | {claim.speedup:g}×, {verdict} |"


def main(topics: list[str]) -> None:
    print("| Work | Ours | Seconds | Error | Peer | Seconds | Error | Ratio | Target |")
    print("|---|---|--:|---|---|--:|---|--:|---|")
    found = [module.name for module in pkgutil.iter_modules(compare.__path__)]
    for topic in topics or [name for name in found if name != "__main__"]:
        for claim in getattr(import_module(f"{compare.__name__}.{topic}"), "claims", tuple)():
            print(row(claim), flush=True)


main(sys.argv[1:])
