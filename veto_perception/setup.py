from setuptools import find_packages, setup

setup(
    name="veto_perception",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    package_data={"veto_perception": ["py.typed", "cuda/*.cu", "cuda/*.hpp"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/veto_perception"]),
        ("share/veto_perception", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"], "gpu": ["cupy-cuda12x[ctk]>=14"]},
    entry_points={
        "console_scripts": [
            "painter = veto_perception.photos.node:main",
            "recogniser = veto_perception.objects.node:main",
            "reconstructor = veto_perception.node:main",
        ]
    },
)
