# Everything new since the last batch, from the relay to the viewer nodes.
RobotUpdate[] robots
