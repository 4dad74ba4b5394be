# Every tile that a live level has now, with the data of the newest. Latched on /veto/tiles.
int64[] index  # rows of column, row, digest; the digest is 0 until the tile is first built
Tile[] tiles  # those just rebuilt or asked for
