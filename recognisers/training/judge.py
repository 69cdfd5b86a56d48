"""From a probe to the figures of a report, and the reasons to refuse."""

from __future__ import annotations

from typing import Any

from gb_pixel_env.common import interrupts
from gb_pixel_env.recognisers.training.probe import Probe
from gb_pixel_env.recognisers.training.scene import Scene

CONFIDENCE = 0.95
_SWEPT = (1e-5, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999, 0.99999)


def judge(scene: Scene, probe: Probe) -> tuple[dict[str, Any], list[str]]:
    """The probe's figures, and the reasons to refuse the recogniser, of which there may be none."""
    threshold, release = probe.recogniser.threshold, probe.recogniser.release
    false_fires, probed = probe.false_fires(threshold), len(probe.negatives)
    caught, occurrences = probe.caught(threshold), len(probe.peaks)
    reasons = []
    if false_fires > scene.tolerate_false_fires:
        reasons.append(f"It fired falsely on {false_fires:,} of {probed:,} rows.")
    if occurrences - caught > scene.tolerate_misses:
        reasons.append(f"It missed {occurrences - caught:,} of {occurrences:,} occurrences.")
    figures = {
        "threshold": threshold,
        "rows": sum(map(len, probe.scores)),
        "false_fires": false_fires,
        "probed": probed,
        "distinct_negatives": probe.distinct_negatives,
        "false_fire_bound": upper_bound(false_fires, probed),
        "caught": caught,
        "occurrences": occurrences,
        **probe.gap._asdict(),
        "confused_areas": probe.confused_areas(threshold),
        "sweep": [
            {"threshold": at, "false_fires": probe.false_fires(at), "caught": probe.caught(at)}
            for at in sorted({*_SWEPT, threshold})
        ],
    }
    if release is not None:
        under, patience = release
        dropouts = probe.dropouts(threshold, under)
        early, late = sum(n >= patience for n in dropouts), probe.late_releases(under, patience)
        figures["release"] = {
            "threshold": under,
            "patience": patience,
            "longest_dropout": max(dropouts, default=0),
            "early": early,
            "late": late,
        }
        if early:
            reasons.append(f"Its latch let go {early} times inside the rows it must hold through.")
        if late:
            reasons.append(f"Its latch held on {late} times after those rows had ended.")
    return figures, reasons


def upper_bound(events: int, trials: int) -> float:
    """The rate that the true one is under, with 95% confidence (Clopper and Pearson's).

    It takes the trials as independent. Neighbouring rows are not, so read it as a best case.
    """
    if events >= trials:
        return 1.0
    with interrupts.held():
        from scipy.special import betaincinv  # which is slow to import

    return float(betaincinv(events + 1, trials - events, CONFIDENCE))
