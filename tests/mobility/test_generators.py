import numpy as np
import pytest

from netsim.mobility.highway import Highway
from netsim.mobility.manhattan import Manhattan
from netsim.mobility.waypoint import RandomWaypoint


def rng():
    return np.random.default_rng(1)


def positions(mobility, time_s):
    return np.array([mobility.position(name, time_s) for name in mobility.names])


def legs(mobility):
    """The start and the velocity of every leg that takes time."""
    points = np.column_stack([mobility.x_m, mobility.y_m])
    real = (np.diff(mobility.owner) == 0) & (np.diff(mobility.time_s) > 0)
    return points[:-1][real], np.diff(points, axis=0)[real] / np.diff(mobility.time_s)[real, None]


@pytest.mark.parametrize("scale", [1, 0.5])
def test_grid_vehicles_keep_to_the_standards_lanes_and_speeds(scale):
    grid = Manhattan(block_m=(250 * scale, 433 * scale), lane_width_m=3.5 * scale)
    start, velocity = legs(grid.generate(500, 200, rng()))
    assert (np.abs(velocity).min(axis=1) == 0).all()
    assert np.abs(velocity).max(axis=1).clip(10, 15) == pytest.approx(np.abs(velocity).max(axis=1))
    lanes = [(block, offset) for block in range(3) for offset in (1.75, 5.25)]
    assert set(start[velocity[:, 1] > 0, 0] / scale) == {250 * i + o for i, o in lanes}
    assert set(start[velocity[:, 1] < 0, 0] / scale) == {250 * (i + 1) - o for i, o in lanes}
    assert set(start[velocity[:, 0] < 0, 1] / scale) == {433 * i + o for i, o in lanes}
    assert set(start[velocity[:, 0] > 0, 1] / scale) == {433 * (i + 1) - o for i, o in lanes}


def test_half_go_straight_on_and_a_quarter_turn_each_way():
    mobility = Manhattan().generate(300, 3000, rng())
    points = (mobility.x_m + 1j * mobility.y_m).reshape(300, -1)
    turns = np.angle(np.diff(points)[:, 1:] / np.diff(points)[:, :-1], deg=True).round()
    inner = (abs(points.real - 375) < 200) & (abs(points.imag - 650) < 400)
    shares = [np.mean(turns[inner[:, 1:-1]] == angle) for angle in (0, 90, -90)]
    assert shares == pytest.approx([0.5, 0.25, 0.25], abs=0.015)


@pytest.mark.parametrize("time_s", [0, 600])
def test_a_third_of_the_lanes_hold_a_third_of_the_vehicles(time_s):
    points = positions(Manhattan().generate(3000, 600, rng()), time_s)
    on_border = (np.minimum(points, (750, 1299) - points) < 7).any(axis=1)
    assert on_border.mean() == pytest.approx(1 / 3, abs=0.03)


def test_many_drops_come_at_once_and_fill_lanes_by_length():
    drop = Manhattan().drop((1000, 20), rng())
    assert drop.position_m.shape == (1000, 20, 2)
    north_or_south = Manhattan().lane_geometry.heading[drop.lane] % 2 == 0
    assert north_or_south.mean() == pytest.approx(1299 / (750 + 1299), abs=0.01)


def test_the_grid_knows_its_roads_junctions_and_buildings():
    grid = Manhattan(blocks=(2, 1))
    mobility = grid.generate(1, 1, rng())
    assert mobility.junctions.tolist() == [[x, y] for y in (0, 433) for x in (0, 250, 500)]
    assert len(mobility.roads) == 5
    assert grid.buildings[1].tolist() == [[260, 10], [490, 10], [490, 423], [260, 423]]


def test_highway_vehicles_drive_on_the_right_and_wrap_around():
    mobility = Highway(speed_kmh=(72, 72)).generate(200, 300, rng())
    (x, y), (later_x, later_y) = positions(mobility, 0).T, positions(mobility, 270).T
    assert set(y) == {-10, -6, -2, 2, 6, 10}
    assert (later_y == y).all()
    assert later_x == pytest.approx((x - np.sign(y) * 20 * 270) % 2000)


@pytest.mark.parametrize("time_s", [0, 500])
def test_random_waypoint_starts_in_its_steady_state(time_s):
    # A mean trip across a square is 0.5214 sides long, and its speed is weighted by its duration.
    mobility = RandomWaypoint(speed_kmh=(3.6, 72), pause_s=40).generate(3000, 501, rng())
    speeds = np.linalg.norm(positions(mobility, time_s + 0.01) - positions(mobility, time_s), axis=1) / 0.01
    mean_speed = 19 / np.log(20)
    assert speeds[speeds > 0].mean() == pytest.approx(mean_speed, rel=0.05)
    assert np.mean(speeds == 0) == pytest.approx(40 / (40 + 521.4 / mean_speed), abs=0.03)


@pytest.mark.parametrize("model", [Manhattan(), Highway(), RandomWaypoint()])
def test_a_longer_run_begins_like_a_shorter_one(model):
    assert positions(model.generate(9, 50, rng()), 50) == pytest.approx(
        positions(model.generate(9, 900, rng()), 50)
    )


@pytest.mark.parametrize("model", [Manhattan, Highway])
def test_vehicles_may_be_parked(model):
    mobility = model(speed_kmh=(0, 0)).generate(5, 100, rng())
    assert (positions(mobility, 0) == positions(mobility, 100)).all()
