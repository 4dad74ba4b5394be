from setuptools import find_packages, setup

setup(
    name="veto_mapping",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    package_data={
        "veto_mapping": ["py.typed", "reconstruction/cuda/*.cu", "reconstruction/cuda/*.hpp"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/veto_mapping"]),
        ("share/veto_mapping", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"], "gpu": ["cupy-cuda12x[ctk]>=14"]},
    entry_points={
        "console_scripts": [
            "map_server = veto_mapping.nodes.map_server:main",
            "localizer = veto_mapping.nodes.localizer:main",
            "mapper = veto_mapping.nodes.mapper:main",
            "planner = veto_mapping.nodes.planner:main",
            "reconstructor = veto_mapping.nodes.reconstructor:main",
        ],
    },
)
