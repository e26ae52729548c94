import pytest

from netsim import InputError
from netsim.engine.settings import NetworkSettings
from netsim.engine.stage import build_stage

GRID = {"model": "manhattan", "vehicles": 2, "blocks": 5, "block_m": 100}


def sites(mobility=GRID, **rsus):
    stage = build_stage(NetworkSettings(mobility=mobility, rsus=rsus), seed=1)
    return [stage.tracks.position(name, 0) for name in stage.tracks.names[stage.vehicles :]]


def test_four_rsus_take_the_middle_of_each_quarter():
    assert sites(junctions=4) == [(100, 100), (400, 100), (100, 400), (400, 400)]


@pytest.mark.parametrize(("junctions", "count"), [(0, 0), (1, 1), (23, 23), (36, 36), ("all", 36)])
def test_each_rsu_has_a_junction_of_its_own(junctions, count):
    found = set(sites(junctions=junctions))
    assert len(found) == count
    assert all(x % 100 == y % 100 == 0 for x, y in found)


def test_sites_come_from_a_table(tmp_path):
    (tmp_path / "sites.csv").write_text("Name;Y;X\nbridge;2,5;1\nhall;4;3\n")
    assert sites(file=tmp_path / "sites.csv") == [(1, 2.5), (3, 4)]


def test_wires_and_outages_use_the_names_in_the_table(tmp_path):
    (tmp_path / "sites.csv").write_text("x,y,name\n0,0,bridge\n9,9,town hall\n50,0,depot\n")
    rsus = {"file": tmp_path / "sites.csv", "wires": [["depot", "bridge"]]}
    settings = NetworkSettings(mobility=GRID, rsus=rsus, outages=[{"node": "town hall", "down_s": 1}])
    stage = build_stage(settings, seed=1)
    assert stage.tracks.names[2:] == ("bridge", "town hall", "depot")
    assert (stage.wires.peers(2), stage.outages[0].ends) == ([4], (3,))
    with pytest.raises(InputError, match="the RSUs are: bridge, town hall, depot"):
        sites(file=tmp_path / "sites.csv", wires=[["rsu0", "rsu1"]])


@pytest.mark.parametrize("name", ["bridge", ""])
def test_each_site_needs_a_name_of_its_own(tmp_path, name):
    (tmp_path / "sites.csv").write_text(f"x,y,name\n0,0,bridge\n9,9,{name}\n")
    with pytest.raises(InputError, match="line 3: name must be a name that no other RSU has"):
        sites(file=tmp_path / "sites.csv")


@pytest.mark.parametrize(
    ("mobility", "junctions", "message"),
    [
        (GRID, 37, "only 36 junctions"),
        ({"model": "highway"}, 1, "there are none"),
        (GRID | {"blocks": 50}, "all", "2,601 RSUs are past the limit"),
    ],
)
def test_junctions_that_cannot_be_had_are_refused(mobility, junctions, message):
    with pytest.raises(InputError, match=message):
        sites(mobility, junctions=junctions)


@pytest.fixture
def gps(tmp_path):
    (tmp_path / "gps.csv").write_text("id,lon,lat\ncar,15,0\n")
    return {"file": tmp_path / "gps.csv"}


def test_sites_in_degrees_take_the_projection_of_the_trace(tmp_path, gps):
    (tmp_path / "sites.csv").write_text("Latitude,Longitude\n0,15\n")
    assert sites(gps, file=tmp_path / "sites.csv") == [pytest.approx((500_000, 0), abs=1e-3)]  # Mid-zone.
    with pytest.raises(InputError, match="sites in degrees need"):
        sites(file=tmp_path / "sites.csv")


def test_sites_in_other_coordinates_are_refused(gps):
    with pytest.raises(InputError, match="rsus: lies 500 km or more from the vehicles"):
        sites(gps, positions=[(15, 0)])
    with pytest.raises(InputError, match="look like degrees"):
        sites(positions=[(13.40, 52.52), (13.41, 52.53)])


@pytest.mark.parametrize(
    ("shape", "message"),
    [("4e5,58e5 400020,58e5 4e5,5800020", "km or more"), ("13.4,52.5 13.401,52.5 13.4,52.501", "degrees")],
)
def test_buildings_in_other_coordinates_are_refused(tmp_path, shape, message):
    (tmp_path / "town.xml").write_text(f'<additional><poly shape="{shape}"/></additional>')
    with pytest.raises(InputError, match=rf"town\.xml: .*{message}"):
        build_stage(NetworkSettings(mobility=GRID, buildings={"file": tmp_path / "town.xml"}), seed=1)
