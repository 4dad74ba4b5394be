"""Finding how Vicon relates to another tracker of the same rigid body."""
