# The 3D level as binary glTF. Latched on /veto/level.
uint8[] glb
