# The look of a robot model that brings its own. Latched on /veto/robot_meshes.
string model
uint8[] glb
