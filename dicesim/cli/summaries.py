"""A run's statistics, for people and for programs."""

import json
from dataclasses import asdict

from dicesim.stats import Share
from dicesim.studies.runs import Run, Thrower


def summary_json(run: Run) -> str:
    settings = run.settings.model_dump(include={"seed", "accuracy", "thrower"})
    return json.dumps({"board": run.board.name, **settings, **asdict(run.summary())}, indent=2)


def summary_text(run: Run) -> str:
    summary, thrower = run.summary(), run.settings.thrower
    points = summary.mean_points
    interval = "" if points.low is None else f"  (95% interval {points.low:.2f} to {points.high:.2f})"
    fairness = "too few to test" if summary.fairness_p is None else f"p = {summary.fairness_p:.3f}"
    sections = {
        "Zone": [(f"{zone.zone} x{zone.multiplier}", zone.share) for zone in summary.zones]
        + [("missed", summary.missed)],
        "Face": [(str(face), share) for face, share in summary.faces.items()],
        "Ending": [
            ("settled", summary.settled),
            ("off the table", summary.off_table),
            ("timed out", summary.timed_out),
            ("foul", summary.fouls),
            ("cocked", summary.cocked),
        ],
    }
    width = max(len(label) for rows in sections.values() for label, _ in rows)

    seed = "" if run.seed is None else f", seed {run.seed}"
    lines = [f"{summary.throws} {'die' if summary.throws == 1 else 'dice'} on {run.board.name}{seed}"]
    if thrower:
        lines.append(f"Thrown as with: {_flags(thrower)}")
    lines += ["", f"Mean points: {points.value:.2f}{interval}"]
    for title, rows in sections.items():
        lines += ["", f"{title:<{width}}    Count   Share    95% interval"]
        lines += [f"{label:<{width}} {_share(share)}" for label, share in rows]
        if title == "Face":
            lines.append(f"Chi-square test of equal odds: {fairness}")
    return "\n".join(lines)


def _share(share: Share) -> str:
    return f"{share.count:>8} {share.value:>7.1%}  {share.low:>6.1%} to {share.high:.1%}"


def _flags(thrower: Thrower) -> str:
    (x, y), speeds = thrower.aim_mm, dict.fromkeys(f"{speed:g}" for speed in thrower.speed_m_s)
    flags = f"--hand {thrower.hand} --style {thrower.style} --aim {x:g},{y:g} --speed {':'.join(speeds)}"
    if thrower.style == "flick":
        flags += f" --push {thrower.push_mm:g}"
    return flags if thrower.scatter == 1 else f"{flags} --scatter {thrower.scatter:g}"
