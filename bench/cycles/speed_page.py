"""Writes the tables of docs/performance/speed.md, and its chart, from the committed figures."""

import statistics
from collections.abc import Iterable
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pipeline import DEFAULT_CORES
from tables import HEADLINE, NOISE, OURS, TARGETS, TOOLCHAIN, Key, Table, best_peers, read_lowest

PAGE, CHART = Path("docs/performance/speed.md"), Path("docs/performance/speed.svg")
MARK = "<!-- scripts/bench-figures writes the rest of this page. -->"
CORE_NAMES = {
    "a72": "Cortex-A72",
    "n1": "Neoverse N1",
    "v1": "Neoverse V1",
    "v2": "Neoverse V2",
}
PEER_NAMES = {
    "acl": "ACL",
    "kleidiai": "KleidiAI",
    "onnxruntime": "ORT",
    "optimized-routines": "AOR",
    "sleef": "SLEEF",
    "xnnpack": "XNNPACK",
}
AHEAD, LEVEL, BEHIND, MUTED = "#1f6fb5", "#8a949e", "#c8452c", "#57606a"


def markdown_table(header: list[str], alignment: str, rows: Iterable[list[str]]) -> str:
    rule = ["---:" if side == "r" else "---" for side in alignment]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def number(cycles: float) -> str:
    return f"{cycles:#.3g}".rstrip(".") if cycles < 1000 else f"{cycles:.0f}"


def peer_name(source: str) -> tuple[str, str]:
    """Split a peer as the figures give it into its name and its version."""
    name, _, version = source.rpartition("-")
    return PEER_NAMES.get(name, name), version


def speed_ups(ours: Table, peers: Table) -> dict[Key, float]:
    return {key: peers[key].cycles / ours[key].cycles for key in ours if key in peers}


def summary(ours: Table, peers: Table, targets: Table) -> str:
    rows = []
    for core, name in CORE_NAMES.items():
        gains = [gain for key, gain in speed_ups(ours, peers).items() if key.core == core]
        aimed = [key for key in targets if key.core == core and key in ours]
        met = [key for key in aimed if ours[key].cycles <= NOISE * targets[key].cycles]
        ahead, behind = sum(g > NOISE for g in gains), sum(g < 1 / NOISE for g in gains)
        counts = [str(count) for count in (ahead, len(gains) - ahead - behind, behind)]
        mean = f"{statistics.geometric_mean(gains):.2f}x" if gains else "-"
        rows.append([name, *counts, mean, f"{len(met)} of {len(aimed)}"])
    header = ["Core", "Rows ahead", "Level", "Behind", "Speed-up, geometric mean", "Targets met"]
    return markdown_table(header, "lrrrrr", rows)


def compared_row(key: Key, ours: Table, peers: Table, targets: Table) -> list[str]:
    cycles, peer, target = ours[key].cycles, peers.get(key), targets.get(key)
    row = [f"`{key.workload}`", key.dtype, ours[key].source, number(cycles)]
    if peer:
        row += [" ".join(peer_name(peer.source)), number(peer.cycles)]
        row += [f"{peer.cycles / cycles:.2f}x"]
    else:
        row += ["-"] * 3
    if not target:
        return [*row, "-", ""]
    missed = cycles > NOISE * target.cycles
    return [*row, number(target.cycles), f"{cycles / target.cycles - 1:.0%}" if missed else ""]


def other_rows(ours: Table, shown: set[Key]) -> str:
    def cell(key: Key) -> str:
        return "above" if key in shown else number(ours[key].cycles) if key in ours else "-"

    others = (key for key in ours if key not in shown and key.core in DEFAULT_CORES)
    rows = [
        [f"`{workload}`", dtype, *(cell(Key(workload, dtype, core)) for core in DEFAULT_CORES)]
        for workload, dtype in dict.fromkeys(key[:2] for key in others)
    ]
    return markdown_table(["Workload", "Type", *CORE_NAMES.values()], "llrrrr", rows)


def in_order_rows(ours: Table) -> list[str]:
    keys = [key for key in ours if key.core not in DEFAULT_CORES]
    rows = [[f"`{key.workload}`", key.dtype, key.core, number(ours[key].cycles)] for key in keys]
    table = markdown_table(["Workload", "Type", "Core", "ulna"], "lllr", rows)
    return ["## In-order cores: cycles per unit in a fitted model", table] if rows else []


def sections(ours: Table, peers: Table, targets: Table) -> list[str]:
    header = ["Workload", "Type", "Variant", "ulna", "Best peer", "Peer", "Speed-up", "Target"]
    compared = [key for key in ours if key in peers or key in targets]
    parts = []
    for core, name in CORE_NAMES.items():
        rows = (compared_row(key, ours, peers, targets) for key in compared if key.core == core)
        parts += [f"## {name}: modelled cycles per unit"]
        parts += [markdown_table([*header, "Missed by"], "lllrlrrrr", rows)]
    parts += ["## Other rows: modelled cycles per unit", other_rows(ours, set(compared))]
    return [*parts, *in_order_rows(ours)]


def draw_core(axes: Axes, core: str, gains: dict[Key, float], peers: Table) -> None:
    for place, workload in enumerate(HEADLINE):
        key = Key(workload, "f32", core)
        if key not in gains:
            continue
        gain = gains[key]
        colour = AHEAD if gain > NOISE else BEHIND if gain < 1 / NOISE else LEVEL
        axes.barh(place, gain - 1, left=1, height=0.62, color=colour)
        value = axes.annotate(
            f"{gain:.2f}x" if gain < 10 else f"{gain:.0f}x",
            (max(gain, 1), place),
            xytext=(3, 0),
            textcoords="offset points",
            va="center",
            color=BEHIND if colour == BEHIND else "black",
        )
        axes.annotate(
            " " + peer_name(peers[key].source)[0],
            (1, 0.5),
            xycoords=value,
            va="center",
            color=MUTED,
            fontsize=7.5,
        )
    axes.set_title(CORE_NAMES[core], loc="left", fontsize=10, fontweight="bold")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", length=0)


def draw_chart(path: Path, ours: Table, peers: Table) -> None:
    gains = speed_ups(ours, peers)
    shown = [gain for key, gain in gains.items() if key.workload in HEADLINE and key.dtype == "f32"]
    # A fixed salt and no date keep the file the same until a figure changes.
    with matplotlib.rc_context({"font.size": 9, "svg.hashsalt": "ulna"}):
        figure = Figure(figsize=(10.5, 5.2), layout="constrained")
        panels = figure.subplots(1, len(DEFAULT_CORES), sharex=True, sharey=True)
        for axes, core in zip(panels, DEFAULT_CORES, strict=True):
            draw_core(axes, core, gains, peers)
        first = panels[0]
        first.set_xscale("log")
        first.set_xlim(min([1, *shown]) / 1.1, max([8, *shown]) * 3.5)
        first.set_xticks([1, 2, 4, 8, 16], ["1x", "2x", "4x", "8x", "16x"])
        first.minorticks_off()
        first.set_yticks(range(len(HEADLINE)), HEADLINE)
        first.set_ylim(len(HEADLINE) - 0.4, -0.6)
        figure.suptitle("ulna's speed-up over the fastest peer, in fp32 (modelled)", fontsize=12)
        figure.supxlabel(
            "Cycles from llvm-mca's model of one core, not from hardware. "
            "ORT: ONNX Runtime. ACL: Arm Compute Library.",
            fontsize=8,
            color=MUTED,
        )
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def write_page_and_chart(root: Path) -> str:
    """Return the page's summary."""
    ours, peers, targets = read_lowest(root / OURS), best_peers(root), read_lowest(root / TARGETS)
    overview = summary(ours, peers, targets)
    tools = f"ulna's figures come from {(root / TOOLCHAIN).read_text().strip()}."
    if missing := len(targets.keys() - ours.keys()):
        tools += f" {missing} of the {len(targets)} targets have no figure, and are left out."
    introduction = (root / PAGE).read_text(encoding="utf-8").split(MARK)[0]
    parts = [introduction + MARK, "## Summary", tools, overview, *sections(ours, peers, targets)]
    (root / PAGE).write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    draw_chart(root / CHART, ours, peers)
    return overview
