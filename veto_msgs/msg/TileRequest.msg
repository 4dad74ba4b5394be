# Asks for tiles to be sent again on /veto/tiles.
int32[] keys  # rows of column, row
