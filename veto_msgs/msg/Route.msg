# A robot's goal and how it is going. Sent to /veto/routes on each change, and repeated.
string robot
string goal_id
string phase  # idle, planning, driving, arrived, failed or cancelled
string detail  # a sentence: above all, why the goal cannot be reached
float64[3] goal  # x, y, yaw; NaN where there is none
float32[] waypoints  # rows of x, y in the map
