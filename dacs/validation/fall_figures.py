"""Published figures for falls, trips and slips. No parameter was set from any of them."""

from functools import partial

from dacs.simulation.falls import HANDS, HIPS
from dacs.validation import falls
from dacs.validation.figure import IMPLIED, PREDICTED, Figure

_REAL = "PMID 25769730, 25 real falls at age 80"
_SIDEWAYS = "PMID 17395188, young adults who fell sideways"
_TRIPS = "Schillings et al., 2000: lifted early in the swing and lowered late; the range is ours"
_FIGURES = (
    ("fall, imbalance to hip's impact [ms]", partial(falls.time_to_hips, "imbalance"),
     0, 2567, f"{_REAL}: 1271 ± 648 ms"),
    ("fall, descent [ms]", partial(falls.time_to_hips, "descent"),
     73, 1093, f"{_REAL}: 583 ± 255 ms"),
    ("fall, hip's impact [m/s]", partial(falls.mean_speed, *HIPS),
     0.88, 3.4, f"{_REAL}: 2.14 ± 0.63 m/s"),
    ("fall, hand's impact [m/s]", partial(falls.mean_speed, *HANDS),
     0, 6.07, f"{_REAL}: 2.87 ± 1.60 m/s"),
    ("fall, the head strikes at over 1 m/s [%]", falls.head_share,
     30, 67, f"{_REAL}: 12 of them, with Wilson's 95% interval"),
    ("sideways fall, hand before hip [ms]", falls.hand_lead,
     -30, 130, f"{_SIDEWAYS}: 50 ± 40 ms"),
    ("sideways fall, a hand lands [%]", falls.hand_share,
     90, 100, f"{_SIDEWAYS}: 98%; the range is ours"),
    ("slip, one that fells is the longer [%]", falls.slip_ordering,
     75, 100, "Brady et al., 2000: the distance predicts the outcome; the range is ours"),
    ("slip, falls with arms bound over free", falls.bound_over_free,
     1.7, 5, "doi:10.1016/j.humov.2022.103016: 62.5% over 18.8%, ± 50%"),
)  # fmt: skip
FALL_FIGURES = [
    *(Figure._make((*own, PREDICTED)) for own in _FIGURES),
    Figure(
        "early trip, foot lifted over [%]",
        partial(falls.elevating_share, 0.05, 0.25),
        80,
        100,
        _TRIPS,
        IMPLIED,
    ),
    Figure(
        "late trip, foot lifted over [%]",
        partial(falls.elevating_share, 0.6, 0.8),
        0,
        20,
        _TRIPS,
        IMPLIED,
    ),
]
