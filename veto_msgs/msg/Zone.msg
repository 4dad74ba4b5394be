string KEEP_OUT=keep_out
string HAZARD=hazard

string kind
string name
float64[] points  # rows of x, y in the map: two make a line, more make a polygon
