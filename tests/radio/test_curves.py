import numpy as np
import pytest

from netsim import NetworkSettings, Simulation
from netsim.mobility.grid import nearby
from netsim.protocols.direct import Direct
from netsim.radio.channel import link_between
from netsim.radio.curves import fit_curves, mean_powers

MASTS = {"v2i_path_loss": "3gpp", "rsu_power_dbm": 30, "rsu_gain_dbi": 8}
WINNER = {"path_loss": "winner_b1_benchmark"}


@pytest.mark.parametrize("link", [{}, {"exponent": 10}, MASTS, WINNER, WINNER | {"corner_loss": True}])
@pytest.mark.parametrize("side_m", [3, 40, 500_000])
def test_powers_in_bulk_are_those_of_the_formula(link, side_m):
    tables = {
        "duration_s": 1,
        "mobility": {"model": "waypoint", "vehicles": 30, "area_m": side_m},
        "rsus": {"positions": [[0, 0], [1, 0], [side_m, side_m]]},
        "link": link,
    }
    simulation = Simulation(NetworkSettings.model_validate(tables), Direct)
    simulation.advance(0.5)
    channel, now_ns, powers_mw = simulation.link.core.channel, simulation.clock.now, np.zeros(32)
    curves = fit_curves(channel, 1.5 * side_m)
    for sender in range(33):
        assert nearby(channel.grid, sender, 1.5 * side_m, now_ns) == 32
        mean_powers(channel, curves, sender, 32, now_ns, powers_mw)
        expected_dbm = [link_between(channel, sender, node, now_ns)[2] for node in channel.grid.found[:32]]
        assert 10 * np.log10(powers_mw) == pytest.approx(expected_dbm, abs=1e-6)
