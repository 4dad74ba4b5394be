# Words or a sound for operators, on /veto/notices.
string operator_id  # empty for everyone
string text  # may be empty
int32 sound -1  # its number, or -1 for none
float64[] at  # x, y in the map, or empty
