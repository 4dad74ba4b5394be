# A thing to place. It stands on z = 0, centred on the origin, with its front to +x.
string id
string name
float64[3] size
bool is_uploaded  # a user's .glb, not part of the catalogue
