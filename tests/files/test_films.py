"""Films keep the actor in view, and the figure shows what it feels."""

import numpy as np
import pytest
from PIL import Image
from reflexes.bodies import run

from dacs.viewer.film import Shot, write_film
from dacs.viewer.stage import Stage

BANG = {"bang": {"sound": 120, "start": 0.5}}


def shirt_pixels(path):
    """Return how much of each picture of a filmstrip is blue."""
    red, _, blue = np.asarray(Image.open(path).convert("RGB"), int).transpose(2, 0, 1)
    return (blue > red + 40).reshape(2, 400, 4, 300).sum(axis=(1, 3)).ravel()


@pytest.mark.slow
@pytest.mark.parametrize("walls", [[(2, 0)], [(2, 0), (0, 2)], [(2, 0), (0, 2), (-2, 0), (0, -2)]])
@pytest.mark.parametrize("camera", [None, "left"])
def test_walls_do_not_hide_the_actor(tmp_path, walls, camera):
    scene = {
        f"wall{k}": {"box": [0.2, 5, 9] if x else [9, 5, 0.2], "at": [x, 2.5, z]}
        for k, (x, z) in enumerate(walls)
    }
    write_film(run(1.5, scene=scene, stimuli=BANG), tmp_path / "a.png", Shot(camera=camera))
    assert shirt_pixels(tmp_path / "a.png").min() > 3000


@pytest.mark.slow
def test_a_film_takes_a_span_and_a_camera(command):
    stove = ("run", "stove", "--placement", "inline")
    assert command(*stove, "--film", "a.gif", "--span", "0.5s:900ms").status == 0
    film = Image.open("a.gif")
    assert sum(film.seek(k) or film.info["duration"] for k in range(film.n_frames)) == 440
    for side in ("back", "left"):
        assert (
            command(*stove, "--film", f"{side}.png", "--camera", side, "--span", "0:0.2").status
            == 0
        )
    assert shirt_pixels("back.png").min() > 1.3 * shirt_pixels("left.png").max()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--span 1s:2s", "add --film"),
        ("--film a.png --span 2s", "takes two times"),
        ("--film a.png --span 2s:1s", "end after that"),
        ("--film a.gif --span 0s:30s", "at most 20 s"),
        ("--film a.png --camera lft", "left"),
    ],
)
def test_a_shot_that_cannot_be_taken_is_refused(command, words, cause):
    ended = command("run", "stove", *words.split())
    assert (ended.status, cause in ended.err) == (2, True)


def test_the_eyes_blink_at_a_bang_and_look_at_a_burnt_hand_that_is_tinted_for_a_while():
    burn = {"burn": {"heat": 120, "site": "left_hand", "start": 1.5}}
    result = run(3, stimuli=BANG | burn)
    (figure,) = Stage(result, np.array([45, 62, 160, 190, 290])).figures
    closed, left, up = figure.texels[:, 0, :3].T
    assert closed[0] == 0 < 0.9 < closed[1]
    assert left[3] > 0.1
    assert up[3] < -0.2
    calm, _, hurt, _, later = (figure.model.posed(own) for own in figure.texels)
    tinted = (hurt[1] != calm[1]).any(axis=1)
    assert (
        np.linalg.norm(calm[0].vertices[tinted] - figure.take.path("left_hand")[45], axis=1).max()
        < 0.15
    )
    assert np.array_equal(later[1], calm[1])
