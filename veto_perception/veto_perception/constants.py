"""What the CPU's kernels and the GPU's must agree on. CUDA gets each as a macro.

numba does not notice a change here: delete cpu/__pycache__ after one.
"""

RINGS = 3
"""Of a census code. Each is a byte, and lies a pixel further out."""
UNMATCHABLE = 12
"""The cost of a disparity that leaves the picture: that of two unrelated pixels."""
SMALL_STEP, LARGE_STEP = 12, 30
"""The costs of three paths together still fit a byte."""
STRIPE, LEAD_IN = 64, 8
"""The path from above begins anew this many rows before each stripe."""
WALL = 200
"""A path's cost beyond its first and last disparity. With SMALL_STEP it still fits a byte."""
UNIQUE_PERCENT = 82
WINDOW = 3
"""Half the side of the window that finds a disparity's fraction."""
CLEAR_TEXTURE, FAINT_TEXTURE, OVER_NOISE = 1.5, 0.04, 3.0
"""The variance of the grey's slope round a pixel. A match needs the first; or else the second, and
that many times the variance by which the two pictures differ. Any other is a guess from its
neighbours: often right, but too often wrong to stop a robot for."""
MIN_SUPPORT = 8
"""Of 15 neighbours."""
LONGEST_GAP, SHADOW_GAP = 24, 16
"""In pixels: the longest that is filled between matches that agree, and between any."""

SIDE = 8
"""Of a block, in voxels."""
VOXELS = SIDE**3
KEY_BITS = 21
KEY_BIAS = 1 << KEY_BITS - 1
MAX_PROBES = 64
NO_COLOUR = 0xAAAAAA
"""The grey of what no colour camera saw. It never dulls a colour that one did see."""
ALLOCATION_STEP = 4
TILE = 16
NEAREST_M = 0.1
FORGETS_BEYOND_M = 0.8
"""What is nearer may have no depth just because it is so near."""

CELLS = SIDE + 1
"""A block's mesh also has the cells that lie between it and the blocks before it."""
MAX_VERTICES, MAX_QUADS = CELLS**3, 3 * VOXELS
STEPS_A_VOXEL = 28
"""So that a vertex's place in its block fits a byte."""

SUMS = 32
GREY_NOISE = 10.0
MIN_NOISE_M = 0.002
