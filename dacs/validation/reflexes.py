"""Compares the standard body's reflexes with reference ranges for humans."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from dacs.stimuli import Heat, Hit
from dacs.validation import experiments as run
from dacs.validation import pushes
from dacs.validation.fall_figures import FALL_FIGURES
from dacs.validation.figure import FITTED, IMPLIED, PREDICTED, Figure


@dataclass(frozen=True)
class Row:
    """One measurement, with its human reference range.

    Attributes:
        name: What is measured, and its unit.
        measured: The model's value.
        low: The source's range, or its mean ± 2 SD.
        high: Its other end.
        source: Where that is from, and how it was derived.
        kind: "fitted" if a parameter was set from the figure, "implied" if it follows directly
            from the model's inputs, and "predicted" if it emerges.
    """

    name: str
    measured: float
    low: float
    high: float
    source: str
    kind: str

    @property
    def inside(self) -> bool:
        """Whether the model is within the range."""
        return self.low <= self.measured <= self.high


def _burn(material: str, temperature: float) -> Figure:
    source = "ISO 13732-1's 10 s threshold, not checked against the standard; its next columns"
    name = f"burn time, {material} at {temperature:g} °C [s]"
    return Figure(name, partial(run.burn_time, material, temperature), 4, 60, source, PREDICTED)


_DELAY = "plus 50 ms from EMG to force (Cavanagh and Komi, 1979)"
_ORDER = "PMC9619152: neck, arm and thigh in order, all within 20 to 150 ms"
_ENDURANCE = "PMC2891087's power law, ± 2 × 29%; the fatigue rates were fitted to it by its authors"
_FIGURES = [
    Figure(
        "arm withdrawal onset [ms]",
        partial(run.withdrawal_onset, Heat("left_hand", 100, start=run.START)),
        98,
        150,
        f"PMID 18063387: biceps EMG 74 ± 13 ms, {_DELAY}",
        PREDICTED,
    ),
    Figure(
        "arm withdrawal peak speed [m/s]",
        run.withdrawal_speed,
        1.5,
        3.9,
        "etd.auburn.edu/handle/10415/6025: fast reaches, as a proxy",
        FITTED,
    ),
    Figure(
        "leg withdrawal onset [ms]",
        partial(run.withdrawal_onset, Hit("left_foot", 300, start=run.START, origin="below")),
        120,
        135,
        f"a shock to the sole while standing: flexor EMG 70 to 85 ms, {_DELAY}",
        FITTED,
    ),
    Figure(
        "crossed response after the flexors [ms]",
        run.crossed_lag,
        5,
        15,
        "the same study: the other soleus at 85 ms, hamstring and tibialis at 70 and 80",
        FITTED,
    ),
    Figure(
        "startle onset, head [ms]",
        partial(run.startle_onset, "head"),
        90,
        134,
        f"PMC2277050: neck EMG 62 ± 11 ms, {_DELAY}",
        FITTED,
    ),
    Figure(
        "startle order, arms after neck [ms]",
        partial(run.startle_lag, "effector", "effector2"),
        1,
        130,
        _ORDER,
        IMPLIED,
    ),
    Figure(
        "startle order, legs after arms [ms]",
        partial(run.startle_lag, "effector2", "effector3"),
        1,
        130,
        _ORDER,
        IMPLIED,
    ),
    Figure(
        "habituation, first bang under half [count]",
        run.habituation,
        2,
        6,
        "Brown et al., 1991, not checked at the source",
        FITTED,
    ),
    Figure(
        "startle after a burn [times as large]",
        run.potentiation,
        1.5,
        2,
        "typical of threat studies, not checked at a source",
        FITTED,
    ),
    Figure(
        "looming onset [ms]",
        run.looming_onset,
        150,
        250,
        "an estimate; no measurement was found",
        FITTED,
    ),
    Figure(
        "heat pain threshold at 0.5 °C/s [°C]",
        partial(run.pain_threshold, 0.5),
        42,
        47,
        "sensory testing norms, not checked at a source",
        FITTED,
    ),
    Figure(
        "cold pain threshold at -0.5 °C/s [°C]",
        partial(run.pain_threshold, -0.5),
        10,
        20,
        "sensory testing norms, not checked at a source",
        FITTED,
    ),
    _burn("steel", 55),
    _burn("glass", 66),
    _burn("plastic", 70),
    _burn("wood", 89),
    Figure(
        "endurance, elbow at 50% [s]",
        partial(run.endurance, (0.21, 1.1, 0.3), 0.5),
        35,
        131,
        _ENDURANCE,
        FITTED,
    ),
    Figure(
        "endurance, shoulder at 50% [s]",
        partial(run.endurance, (0.2, 1.35, 0.58), 0.5),
        22,
        83,
        _ENDURANCE,
        FITTED,
    ),
    Figure(
        "postural response, calf EMG [ms]",
        run.postural_latency,
        60,
        100,
        "PMC5338618 and PMC4059204: from 60 ms, and about 100",
        FITTED,
    ),
    Figure(
        "push in the back that forces a step [N s]",
        run.stepping_impulse,
        18,
        36,
        "PMID 15519333's rule for 70 kg, with the ball or the tip of the foot 8 or 16 cm ahead",
        IMPLIED,
    ),
    Figure(
        "foot off the floor after that push [ms]",
        run.foot_off,
        250,
        350,
        "Horak; Maki; not checked at a source",
        FITTED,
    ),
    Figure(
        "side step after a push in a walk [cm]",
        run.sidestep,
        2,
        20,
        "Hof et al., J Exp Biol 213:2655: the ankle makes 2 cm, and a step up to 20",
        PREDICTED,
    ),
]
_PUSHED = "1,224 pushes on 21 people, with doi:10.1145/3623264.3624448; ± 30%"
_CAPTURED = "45 captures of four people, Yue et al., CVPR 2024"
# For each class of peak speed but the slowest: the ranges of the number of steps, of toe-off and of
# the first step, and the medians of travel and lean.
_RECOVERIES = (
    ((1, 1), (0.43, 0.92), (0.18, 0.40), 0.22, 8),
    ((1, 2), (0.33, 0.68), (0.43, 0.71), 0.39, 11),
    ((1, 3), (0.30, 0.48), (0.59, 0.85), 0.79, 13),
    ((3, 4), (0.25, 0.43), (0.67, 0.97), 1.93, 15),
)
_MEASURES = {"steps": "count", "toe_off": "s", "first_step": "m", "travel": "m", "lean": "°"}


def _push_figures() -> Iterator[Figure]:
    for way, origin, impulse in (("forward", "back", 0.23), ("sideways", "left", 0.39)):
        name, bounds = (
            f"slow push {way} at which half step [N s/kg]",
            (0.7 * impulse, 1.3 * impulse),
        )
        yield Figure(name, partial(pushes.stepping_impulse, origin), *bounds, _PUSHED, FITTED)
    for speeds, figures in enumerate((((0, 0), None, None, 0.07, 5), *_RECOVERIES)):
        low, high = pushes.SPEEDS[speeds : speeds + 2]
        for (measure, unit), given in zip(_MEASURES.items(), figures, strict=True):
            if given is not None:
                name = f"pushed to {low:g}-{high:g} m/s, {measure.replace('_', ' ')} [{unit}]"
                is_range, median = (
                    isinstance(given, tuple),
                    partial(pushes.median_of, measure, speeds),
                )
                ends = given if isinstance(given, tuple) else (0.5 * given, 1.5 * given)
                source = f"{_CAPTURED}: their {'range' if is_range else 'median ± 50%'}"
                yield Figure(name, median, *ends, source, FITTED)


_FIGURES += [*_push_figures(), *FALL_FIGURES]


def validate_reflexes(progress: Callable[[int, int], None] | None = None) -> list[Row]:
    """Run every reflex experiment. `progress` is called with the number done and the total."""
    rows = []
    for name, measure, low, high, source, kind in _FIGURES:
        rows.append(Row(name, round(float(measure()), 3), low, high, source, kind))
        if progress:
            progress(len(rows), len(_FIGURES))
    return rows
