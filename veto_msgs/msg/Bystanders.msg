# Where tracked people may be, for the robots' gates. Repeated on /veto/bystanders.
string[] names
float32[] discs  # a row for each name: x and y in the map, and the radius to keep clear, m
bool blind  # people cannot be seen just now
