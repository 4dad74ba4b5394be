"""A patterned room with a box in it, as a depth camera or a stereo pair sees it."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from veto_perception.camera import Pinhole, depth_frame
from veto_perception.photos.photo import take_photo

CAMERA, WIDTH, HEIGHT = Pinhole(130.0, 130.0, 79.5, 59.5), 160, 120
ROOM = np.array([(-2.0, -1.3, 0.0), (2.01, 1.3, 2.4)])
BOX = np.array([(1.0, -0.3, 0.6), (1.4, 0.3, 0.8)])
OPTICAL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
WAVES = np.random.default_rng(0).normal(0, 25, (3, 12))


def camera_at(x=0.0, y=0.0, yaw=0.0):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("ZY", (yaw, 0.3)).as_matrix() @ OPTICAL
    pose[:3, 3] = x, y, 1.2
    return pose


def pictures(pose, has_box=True, camera=CAMERA):
    """Depth in metres, and BGR. The box is red."""
    v, u = np.indices((HEIGHT, WIDTH))
    rays = (
        np.dstack(((u - camera.cx) / camera.fx, (v - camera.cy) / camera.fy, 1 + 0 * u))
        @ pose[:3, :3].T
    )
    room, box = ((corners - pose[:3, 3])[:, None, None] / rays for corners in (ROOM, BOX))
    depth, enters = room.max(axis=0).min(axis=2), box.min(axis=0).max(axis=2)
    is_box = (enters < box.max(axis=0).min(axis=2)) & (enters > 0) & has_box
    depth[is_box] = enters[is_box]
    grey = 128 + 18 * np.sin((pose[:3, 3] + rays * depth[..., None]) @ WAVES).sum(axis=2)
    colour = grey[..., None] * np.where(is_box[..., None], (0.4, 0.4, 1), 1)
    return depth.astype(np.float32), colour.clip(0, 255).astype(np.uint8)


def frame_at(backend, pose, has_box=True):
    return depth_frame(backend, *pictures(pose, has_box), CAMERA)


def eyes(pose, baseline=0.1):
    right = pose.copy()
    right[:3, 3] += baseline * pose[:3, 0]
    return pictures(pose)[1], pictures(right)[1]


def off_the_surfaces(points):
    """Each point's distance to the nearest of the room's and the box's."""
    beyond = [np.abs(points - c.mean(axis=0)) - np.ptp(c, axis=0) / 2 for c in (ROOM, BOX)]
    return np.min([np.abs(each.max(axis=1)) for each in beyond], axis=0)


def on_the_box(points):
    return (np.abs(points - BOX.mean(axis=0)) < np.ptp(BOX, axis=0) / 2 + 0.1).all(axis=1)


def way(count):
    return [camera_at(0.03 * n, 0.01 * n, 0.03 * n - 0.2) for n in range(count)]


K = np.array([[CAMERA.fx, 0, CAMERA.cx], [0, CAMERA.fy, CAMERA.cy], [0, 0, 1]])


def write_numbered(folder):
    np.savetxt(folder / "camera-intrinsics.txt", K)
    for number, pose in enumerate(way(6)):
        depth, colour = pictures(pose)
        cv2.imwrite(f"{folder}/frame-{number:06}.depth.png", (depth * 1000).astype(np.uint16))
        cv2.imwrite(f"{folder}/frame-{number:06}.color.jpg", colour)
        np.savetxt(folder / f"frame-{number:06}.pose.txt", pose)
    return folder


def photo_at(pose, stamp=0.0, has_box=True, has_depth=True, **more):
    depth, colour = pictures(pose, has_box)
    return take_photo("rosie", stamp, pose, CAMERA, colour, depth if has_depth else None, **more)
