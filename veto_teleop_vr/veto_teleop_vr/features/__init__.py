"""The parts of the viewer node. Each has `install(viewer)`, as another package's extension has."""
