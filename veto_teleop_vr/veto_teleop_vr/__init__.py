"""The viewer node, the operator protocol, its Python client and the WebXR client."""
