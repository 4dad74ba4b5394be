from setuptools import find_packages, setup

setup(
    name="veto_robit_aria",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    package_data={"veto_robit_aria": ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/veto_robit_aria"]),
        ("share/veto_robit_aria", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={"veto.drivers": ["aria = veto_robit_aria.driver:AriaDriver"]},
)
