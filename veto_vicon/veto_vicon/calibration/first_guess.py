"""Both transforms in closed form, from poses that were taken at the same moments."""

import numpy as np
from scipy.spatial.transform import Rotation

from veto_common.geometry import Floats
from veto_vicon.rigid import compose, inverse, pose_rows, rotation_of

DRAWS, DRAWN, JUDGED = 12, 12, 300
METRES_A_RADIAN = 0.3


def first_guess(vicon: Floats, other: Floats) -> tuple[float, Floats, Floats]:
    """The median misfit in metres, and W and B of `other = W vicon B`. Small samples are drawn,
    so that some have no outlier."""
    chance, count = np.random.default_rng(0), len(vicon)
    judged = np.linspace(0, count - 1, min(count, JUDGED)).astype(int)
    best = np.inf, vicon[0], vicon[0]
    for rows in (judged, *(chance.choice(count, DRAWN) for _ in range(DRAWS))):
        for world, body in _solutions(vicon[rows], other[rows]):
            metres, radians = misfits(compose(compose(world, vicon[judged]), body), other[judged])
            if (misfit := float(np.median(metres + METRES_A_RADIAN * radians))) < best[0]:
                best = misfit, world, body
    return best


def misfits(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    turns = (rotation_of(one).inv() * rotation_of(other)).magnitude()
    return np.linalg.norm(one[:, :3] - other[:, :3], axis=1), turns


def _solutions(vicon: Floats, other: Floats) -> list[tuple[Floats, Floats]]:
    """With C the inverse of B, `W vicon = other C` is linear in the entries of W and C."""
    count, eye = len(vicon), np.eye(3)
    v_turns, o_turns = rotation_of(vicon).as_matrix(), rotation_of(other).as_matrix()
    v_at, o_at = (poses[:, :3] - poses[:, :3].mean(axis=0) for poses in (vicon, other))
    turning: Floats = np.zeros((count, 9, 21))
    placing: Floats = np.zeros((count, 3, 21))
    turning[..., :9] = np.einsum("ik,nlj->nijkl", eye, v_turns).reshape(count, 9, 9)
    turning[..., 9:18] = -np.einsum("nik,lj->nijkl", o_turns, eye).reshape(count, 9, 9)
    placing[..., :9] = np.einsum("ik,nl->nikl", eye, v_at).reshape(count, 3, 9)
    placing[..., 18:] = o_turns.mean(axis=0) - o_turns
    turning, placing = turning.reshape(-1, 21), placing.reshape(-1, 21)

    by_turns = np.linalg.svd(turning[:, :18], full_matrices=False)[2][-1, :9].reshape(3, 3)
    # Turning about one axis leaves the rotation about it open, and then the positions must tell.
    wanted = np.concatenate((np.zeros(len(turning)), o_at.ravel()))
    both = np.vstack((METRES_A_RADIAN * turning, placing))
    by_both = np.linalg.lstsq(both, wanted, rcond=0.01)[0][:9].reshape(3, 3)
    guesses = by_turns * np.sign(np.linalg.det(by_turns)), by_both
    return [_completed(_nearest_rotation(guess), vicon, other) for guess in guesses]


def _completed(turn: Rotation, vicon: Floats, other: Floats) -> tuple[Floats, Floats]:
    o_turns = rotation_of(other)
    system = np.concatenate(
        (np.broadcast_to(np.eye(3), (len(other), 3, 3)), -o_turns.as_matrix()), 2
    )
    wanted = other[:, :3] - turn.apply(vicon[:, :3])
    shifts = np.linalg.lstsq(system.reshape(-1, 6), wanted.ravel(), rcond=0.01)[0]
    markers = pose_rows(shifts[3:], (o_turns.inv() * turn * rotation_of(vicon)).mean())
    return pose_rows(shifts[:3], turn), inverse(markers)


def _nearest_rotation(matrix: Floats) -> Rotation:
    left, _, right = np.linalg.svd(matrix)
    return Rotation.from_matrix(left * [1, 1, np.linalg.det(left @ right)] @ right)
