string action  # add, set or remove
SceneNode node
string[] fields  # what `set` takes from node: parent, name, position, yaw, scale, points, status
