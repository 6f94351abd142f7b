"""The ratios as a picture."""

from pathlib import Path


def draw(ratios: dict[str, float], path: Path) -> None:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ingot", "font.size": 9})
    names = sorted(ratios, key=ratios.__getitem__)
    figure = Figure(figsize=(7, 0.8 + 0.2 * len(names)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        names,
        [ratios[name] - 1 for name in names],
        left=1,
        color=["#2f6f9f" if ratios[name] >= 1 else "#c0504d" for name in names],
    )
    axes.bar_label(bars, [f"{ratios[name]:.2f}" for name in names], padding=2)
    axes.set_xscale("log")
    axes.set_xticks([0.5, 1, 2, 4, 8, 16], ["0.5", "1", "2", "4", "8", "16"])
    axes.minorticks_off()
    axes.margins(y=0.01)
    axes.set_xlim(0.5, 1.4 * max(ratios.values()))
    axes.set_xlabel("the fastest peer's time over Ingot's")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
