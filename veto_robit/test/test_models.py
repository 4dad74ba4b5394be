from xml.etree import ElementTree

import pytest

from veto_common.errors import InputError
from veto_robit.description import urdf
from veto_robit.driver import Motion
from veto_robit.model import load_model, model_files

MODEL = """\
version: 1
footprint: {front: 0.3, rear: 0.2, width: 0.4}
height: 0.5
limits: {linear: 0.5, angular: 2}
"""


@pytest.mark.parametrize("name", ["patrolbot", "peoplebot", "p3dx", "p3at", "generic"])
def test_the_shipped_models_load_and_have_a_description(name):
    model = load_model(name)
    assert model_files()[name].is_file()
    link = ElementTree.fromstring(urdf("r", model)).find("link")
    assert link.get("name") == "r/base_link"
    assert float(link.find("visual/geometry/box").get("size").split()[1]) == model.footprint.width


def test_a_users_model_file_and_its_mistakes(tmp_path):
    path = tmp_path / "Cart.yaml"
    path.write_text(MODEL)
    assert load_model(str(path)).id == "cart"
    path.write_text(MODEL.replace("0.4", "400"))
    with pytest.raises(InputError, match=r"Cart.yaml:2: width must be from 0.01 to 5"):
        load_model(str(path))


def test_a_motion_is_also_a_direction_and_a_normalised_speed():
    limits = load_model("generic").limits
    motion = Motion(-0.15, 0.25, limits)
    assert (motion.speed, motion.direction) == (0.5, (-1.0, 0.5))
    assert Motion(0, 0, limits).direction == (0, 0)
