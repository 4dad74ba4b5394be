# What operators have added to the building. Latched on /veto/scene.
uint64 revision
SceneNode[] nodes  # parents before their children
Asset[] assets
string[] can_undo  # operators' ids
string[] can_redo
Zone[] zones  # the nodes' zones, goals and objects, in the map frame
Place[] places
SceneNode[] objects
