"""Counts on scripted tracks, through Python's `Zones`."""

import numpy as np
import pytest

from tercel import ArgumentError, Results, Zones

PICTURE = np.zeros((480, 640, 3), np.uint8)
GATE = {"gate": [(400, 100), (400, 300)]}
TILL = {"till": [(100, 100), (300, 100), (300, 300), (100, 300)]}


def frame(*boxes):
    """Each is x, y, and optionally an id and a class. It is 40 x 80."""
    filled = [(*box, *(1, 0)[len(box) - 2 :]) for box in boxes]
    rows = [[x - 20, y - 40, x + 20, y + 40, track, 0.9, label] for x, y, track, label in filled]
    return Results(PICTURE, "a.mp4", {0: "cat", 1: "dog"}, np.array(rows, np.float32).reshape(-1, 7))


def follow(zones, places, **keys):
    """One track, at ten frames in a second. A place is an x, a box as `frame` takes it, or None if it is unseen."""
    counter, events = Zones(zones, **keys), []
    for number, place in enumerate(places):
        boxes = [] if place is None else [place if isinstance(place, tuple) else (place, 200)]
        events += counter.update(frame(*boxes), number / 10)
    return counter, events


def ways(zones, places, **keys):
    return " ".join(event["event"] for event in follow(zones, places, **keys)[1])


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ([300, 390, 410, 500], "in"),
        ([500, 300], "out"),
        ([300, 500, 300, 500], "in out in"),
        ([300, 400, 400, 500], "in"),
        ([300, 400, 300], ""),
        ([400, 500], ""),
        ([300, *[397, 403] * 20, 500], "in"),
        ([300, *[403, 397] * 20], "in"),
        ([300, *[403, 397] * 20, 300], "in out"),
        ([300, None, None, 500], "in"),
        ([300, *[None] * 31, 500], ""),
        ([(300, 400), (500, 400)], ""),
        ([(300, 50), (500, 50), (500, 200), (300, 200)], "out"),
        ([(300, 200), (403, 200), (403, 400), (300, 400)], "in"),
        ([(390, 90), (410, 310)], "in"),
        ([(300, 200, 1), (500, 200, 2)], ""),
    ],
)
def test_crossings(places, expected):
    assert ways(GATE, places) == expected


def test_in_follows_the_way_that_a_line_is_drawn():
    assert ways({"up": [(400, 300), (400, 100)]}, [300, 500]) == "out"
    assert ways({"leftwards": [(640, 200), (0, 200)]}, [(50, 100), (50, 300)]) == "in"


def test_percentages_and_the_point_of_a_box():
    assert ways({"half": [("50%", 0), ("50%", "100%")]}, [310, 330]) == "in"
    floor = [(640, 230), (0, 230)]
    assert ways({"floor": floor}, [(50, 150), (50, 200)]) == ""
    assert ways({"floor": {"points": floor, "point": "bottom"}}, [(50, 150), (50, 200)]) == "in"


def test_visits_and_their_dwell_times():
    counter, events = follow(TILL, [50, *[200] * 10, 350, *[200] * 31])
    assert [(event["event"], event["dwell"]) for event in events] == [("in", None), ("out", 1), ("in", None)]
    figures = {"in": 2, "out": 1, "occupancy": 1, "peak": 1, "mean_dwell": 2, "longest_dwell": 3}
    assert counter.summary() == [{"zone": "till", "class": "cat"} | figures]


def test_a_track_that_ends_inside_leaves_when_it_was_last_seen():
    assert ways(TILL, [200, 200, None, None, 200], track_buffer=2) == "in"
    counter, events = follow(TILL, [200, 200, 200, None, None, None], track_buffer=2)
    assert [event["dwell"] for event in events] == [None, pytest.approx(0.2)]
    assert counter.summary()[0]["occupancy"] == 0


def test_a_box_that_trembles_on_an_edge_makes_one_visit():
    assert ways(TILL, [50, *[103, 97] * 9, 200, *[297, 303] * 9, 400]) == "in out"


def test_a_step_over_the_edge_ends_no_visit_but_a_stay_does():
    assert ways(TILL, [200, 305, *[295] * 99]) == "in"
    _, events = follow(TILL, [200, 200, *[305] * 31])
    assert [event["dwell"] for event in events] == [None, pytest.approx(0.2)]


def test_a_box_on_the_pictures_border_is_inside():
    floor = {"floor": {"points": [("10%", "60%"), ("90%", "60%"), ("90%", "100%"), ("10%", "100%")], "point": "bottom"}}
    counter = Zones(floor)
    for x in np.linspace(70, 570, 99):
        counter.update(frame((x, 440)))
        assert counter.summary()[0]["occupancy"] == 1


def test_a_hollow_is_outside():
    cup = {"cup": [(100, 100), (150, 100), (150, 250), (250, 250), (250, 100), (300, 100), (300, 300), (100, 300)]}
    assert ways(cup, [50, 125, 200, 275, 400]) == "in out in out"


def test_a_track_counts_under_its_usual_class():
    counter, _ = follow(GATE, [(300, 200, 1, 1), (350, 200, 1, 1), (500, 200, 1, 0)])
    assert [(row["class"], row["in"], row["occupancy"]) for row in counter.summary()] == [("dog", 1, None)]


def test_it_draws_zones_with_an_arrow_for_in():
    drawn = Zones(GATE | TILL).plot(PICTURE)
    assert drawn[150, 400].any()
    assert drawn[200, 415].any()
    assert not drawn[200, 385].any()
    assert 0 < drawn[200, 200].max() < 60
    assert drawn[:60, :100].any()
    assert not PICTURE.any()


def test_a_line_needs_tracks():
    with pytest.raises(ArgumentError, match="'gate' is a line"):
        Zones(GATE).update(Results(PICTURE, "a.jpg", {0: "cat"}, np.float32([[0, 0, 9, 9, 1, 0]])))
