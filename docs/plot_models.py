"""Draws models.png and prints the stove's table, both for reflexes.md."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import dacs
from cosim.body import rotations as rot

MODELS = {
    "Default": {},
    "Gutierrez et al.": {"avatars.worker.withdrawal": {"source": "point", "speed": "proportional"}},
}

figure, axes = plt.subplots(2, 2, figsize=(9, 5), sharex=True, sharey="row", layout="constrained")
for (name, model), (travel_axes, speed_axes) in zip(MODELS.items(), axes.T, strict=True):
    print(f"{name}: °C, shoulder / elbow / wrist [°], onset [ms], peak [m/s], travel [cm]")
    for heat, shade in zip((45, 60, 80, 100, 150), np.linspace(0.85, 0.15, 5), strict=True):
        changes = {"placement": "inline", "scene.burner.temperature": heat}
        result = dacs.run("stove", overrides=changes | model)
        take, colour = result.takes["worker"], plt.colormaps["inferno"](shade)
        moved, times = take.offset("left_hand"), take.times - 0.5
        speeds = np.linalg.norm(np.gradient(moved, times, axis=0), axis=1)
        travel_axes.plot(times, 100 * np.linalg.norm(moved, axis=1), c=colour, label=f"{heat} °C")
        speed_axes.plot(times, speeds, c=colour)
        joints = [take.character.rig.joint(f"left_{j}") for j in ("shoulder", "elbow", "wrist")]
        rotations = take.motion.rotations[:, joints]
        turns = np.degrees(rot.angle_between(rotations[0], rotations)).max(axis=0)
        for first in result.reactions[:1]:
            figures = (
                f"{1000 * first.onset:.0f} | {first.peak_speed:.2f} | {100 * first.travel:.0f}"
            )
            print(f"| {heat} | {' / '.join(f'{turn:.0f}' for turn in turns)} | {figures} |")
    travel_axes.set(title=name, xlim=(0, 3.5))
    speed_axes.set(xlabel="Time since the burner turned hot, s")
axes[0, 0].set(ylabel="Palm travel, cm")
axes[1, 0].set(ylabel="Palm speed, m/s")
axes[1, 0].legend(*axes[0, 0].get_legend_handles_labels(), frameon=False)
figure.savefig(Path(__file__).with_name("models.png"), dpi=100)
