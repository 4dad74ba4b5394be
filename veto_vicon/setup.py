from setuptools import find_packages, setup

setup(
    name="veto_vicon",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    package_data={"veto_vicon": ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/veto_vicon"]),
        ("share/veto_vicon", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={"console_scripts": ["vicon = veto_vicon.node:main"]},
)
