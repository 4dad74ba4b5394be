# How rules have changed the look of the scene's nodes. Latched on /veto/looks.
string[] invisible  # ids
string[] coloured
uint32[] colours  # 0xRRGGBB, one for each of coloured
