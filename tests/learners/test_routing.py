import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

from netsim import InputError, Simulation
from netsim.cli import app
from netsim.learning import Policy, Worlds
from netsim.protocols.marl import Marl


def train(recipe, out, *changes):
    words = [word for change in ("evaluations=1", *changes) for word in ("--set", change)]
    CliRunner().invoke(app, ["train", recipe, "--out", str(out), *words], catch_exceptions=False)
    return out / "policy.safetensors"


def run(policy, vehicles):
    world = Worlds(scenario="marvel", set={"mobility.vehicles": vehicles, "traffic.packets": 50}).points[0]
    return Simulation(world, Marl, Marl.Options(policy=policy)).run().metrics


def test_a_short_training_from_nothing_comes_near_the_oracle(tmp_path):
    (tmp_path / "short.toml").write_text("""
        kind = "routing"
        steps = 25
        hidden = [24, 24]
        reference = "oracle"
        protocol.hop_limit = 6
        learner = { batch = 48, learning_rate = 0.005, target_every = 25 }
        training = [{ scenario = "marvel", set = { "traffic.packets" = 48, "mobility.vehicles" = 20 } }]
        evaluation = { scenario = "marvel", set = { "traffic.packets" = 100, "mobility.vehicles" = 30 } }
    """)
    policy = train(str(tmp_path / "short.toml"), tmp_path)
    last = pd.read_csv(tmp_path / "curve.csv").iloc[-1]
    assert last["pdr"] == 1
    assert last["delay_over_reference"] < 1.1
    assert run(policy, 60)["pdr"] == 1


@pytest.mark.parametrize(("recipe", "networks"), [("marvel", 25), ("central", 1)])
def test_the_papers_recipes_give_policies_for_one_number_of_nodes(tmp_path, recipe, networks):
    policy = train(
        recipe, tmp_path, "steps=2", "hidden=[8, 8]", "learner.batch=2", "transitions_per_update=2"
    )
    assert len(Policy.load(policy).networks) == networks
    assert pd.read_csv(tmp_path / "curve.csv")["loss"].gt(0).all()
    assert run(policy, 20)["sent"] == 50
    with pytest.raises(InputError, match="fits only 20 vehicles and 5 RSUs, not 21 and 5"):
        run(policy, 21)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("kind=rooting", "did you mean routing"),
        ("features=paper_", "features: choose from local"),
        ("independent=true", "fixed set of nodes"),
        ("features=paper", "the same nodes in every world"),
        ("reference=orcale", "did you mean oracle"),
        ('evaluation.set."link.range"=3', "evaluation: .*did you mean range_m"),
    ],
)
def test_a_bad_recipe_is_refused_by_its_key(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        train("marl", tmp_path, change)
    assert sys.float_info.min / 2 > 0, "the processor was left flushing tiny numbers to zero"


def test_training_does_not_resume_once_its_scenario_has_been_edited(tmp_path):
    scenario, recipe = tmp_path / "street.toml", tmp_path / "recipe.toml"
    street = (
        "duration_s = 2\nlink.model = 'shannon'\ntraffic.flows = 1\nmobility.positions = [[0, 0], [{}, 0]]"
    )
    worlds = "{scenario = 'street.toml'}"
    recipe.write_text(f"kind = 'routing'\nsteps = 1\ntraining = [{worlds}]\nevaluation = {worlds}")
    for _ in range(2):
        scenario.write_text(street.format(50))
        assert train(str(recipe), tmp_path / "out").exists()
    scenario.write_text(street.format(60))
    with pytest.raises(InputError, match="a different recipe"):
        train(str(recipe), tmp_path / "out")
