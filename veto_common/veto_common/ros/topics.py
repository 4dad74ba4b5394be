"""The QoS table: every topic's name, type and QoS, for publishers and subscribers alike."""

from dataclasses import dataclass, replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseStamped, PoseWithCovarianceStamped, Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import (
    BatteryState,
    CameraInfo,
    CompressedImage,
    Image,
    JointState,
    LaserScan,
    PointCloud2,
)
from std_msgs.msg import Bool, Empty, String, UInt8MultiArray, UInt32
from tf2_msgs.msg import TFMessage

from veto_msgs import msg

FLEET_DEPTH = 400
"""Room on topics that all robots share. Fast DDS keeps at most 400 samples of a topic."""


def reliable(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth)


def best_effort(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def latched(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@dataclass(frozen=True)
class Topic:
    name: str
    """Absolute, or relative to a robot's namespace."""
    type: Any
    qos: QoSProfile
    reader_qos: QoSProfile | None = None
    """Where readers differ from writers."""

    def of(self, robot: str) -> "Topic":
        return replace(self, name=f"/{robot}/{self.name}")


def _sensor(name: str, message_type: Any) -> Topic:
    # A reliable writer and a best-effort reader each match any peer (REP 2003).
    return Topic(name, message_type, reliable(5), best_effort(5))


CLOCK = Topic("/clock", Clock, best_effort(1))
TF = Topic("/tf", TFMessage, reliable(100))
TF_STATIC = Topic("/tf_static", TFMessage, latched(1), latched(FLEET_DEPTH))
MAP = Topic("/map", OccupancyGrid, latched(1))
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, reliable(1), reliable(FLEET_DEPTH))

LAB_MAP = replace(MAP, name="/veto/map")
"""Takes the place of /map for all of VETO's nodes, in a lab whose robots may have their own."""
WORLD = Topic("/veto/world", msg.World, latched(1))
LEVEL = Topic("/veto/level", msg.Level, latched(1))
ROOMS = Topic("/veto/rooms", msg.Rooms, latched(1))
TILES = Topic("/veto/tiles", msg.TileUpdate, latched(4), latched(20))
TILE_REQUESTS = Topic("/veto/tile_requests", msg.TileRequest, reliable(1), reliable(5))
TILE_TEXTURES = Topic("/veto/tile_textures", CompressedImage, latched(1))
ROBOTS = Topic("/veto/robots", msg.RobotInfo, latched(1), latched(FLEET_DEPTH))
TELEMETRY = Topic("/veto/telemetry", msg.Telemetry, best_effort(1), best_effort(FLEET_DEPTH))
FLEET = Topic("/veto/fleet", msg.Fleet, best_effort(1), best_effort(20))
ROSTER = Topic("/veto/roster", msg.Roster, reliable(1))
PRESENCE = Topic("/veto/presence", msg.Presence, reliable(1), reliable(50))
COMMANDS = Topic("/veto/commands", msg.DriveCommand, best_effort(1), best_effort(FLEET_DEPTH))
STOP = Topic("/veto/stop", msg.Stop, reliable(FLEET_DEPTH))
PROXIMITY = Topic("/veto/proximity", PointCloud2, reliable(1), best_effort(1))
ROUTES = Topic("/veto/routes", msg.Route, reliable(5), reliable(FLEET_DEPTH))
PEOPLE = Topic("/veto/people", msg.People, best_effort(1), best_effort(20))
SCENE = Topic("/veto/scene", msg.Scene, latched(1))
SCENE_CHANGES = Topic("/veto/scene_changes", msg.Scene, reliable(50))
SCENE_MARKS = Topic("/veto/scene_marks", msg.Scene, latched(1))
"""A Scene with only its zones and places, published when those change."""
ROBOT_MESHES = Topic("/veto/robot_meshes", msg.RobotMesh, latched(1), latched(FLEET_DEPTH))
CAMERAS = Topic("/veto/cameras", msg.Camera, latched(1), latched(FLEET_DEPTH))
LIGHTS = Topic("/veto/lights", Bool, latched(1))
DELAYS = Topic("/veto/delays", msg.Delay, best_effort(1), best_effort(FLEET_DEPTH))
LINK_DELAYS = replace(DELAYS, name="/veto/link_delays")
"""Round trips from the hub: to each watched robot's machine, and to each viewer's."""
EVENTS = Topic("/veto/events", msg.Event, reliable(100))
TRIAL = Topic("/veto/trial", msg.Trial, latched(1))
CONSOLE = Topic("/veto/console", String, latched(1))
PLAYBACK = Topic("/veto/playback", msg.Playback, reliable(1))
OVERVIEW = Topic("/veto/overview", msg.Overview, latched(1))
DEPARTURES = Topic("/veto/departures", String, reliable(100))
ROBOT_PARTS = Topic("/veto/robot_parts", PoseArray, latched(1), latched(FLEET_DEPTH))
FITTINGS = Topic("/veto/fittings", PoseArray, latched(1), latched(FLEET_DEPTH))
AREAS = Topic("/veto/areas", msg.World, latched(1))
HOUSE = Topic("/veto/house", msg.House, latched(1))
RADIO = Topic("/veto/radio", msg.Radio, reliable(100))
SPEED_LIMITS = Topic("/veto/speed_limits", msg.SpeedLimit, reliable(FLEET_DEPTH))
NOTICES = Topic("/veto/notices", msg.Notice, reliable(50))
LOOKS = Topic("/veto/looks", msg.Looks, latched(1))
BODIES = Topic("/vicon/bodies", msg.Bodies, reliable(100), best_effort(100))
TRACKED = Topic("/veto/tracked", msg.Bodies, best_effort(1))
BYSTANDERS = Topic("/veto/bystanders", msg.Bystanders, best_effort(1))
OUTSIDE_POSES = Topic("/veto/outside_poses", TFMessage, best_effort(1), best_effort(20))
SURFACES = Topic("/veto/surfaces", msg.SurfaceUpdate, reliable(50))
SURFACE_REQUESTS = Topic("/veto/surface_requests", Empty, reliable(1))
PICTURES = replace(SURFACES, name="/veto/pictures")
PICTURE_REQUESTS = replace(SURFACE_REQUESTS, name="/veto/picture_requests")
PHOTOS = Topic("/veto/photos", UInt8MultiArray, reliable(8))
"""From the reconstructor to the painter and the recogniser. Each is as a photo's file."""
OVERHANGS = Topic("/veto/overhangs", msg.Overhangs, best_effort(1), best_effort(FLEET_DEPTH))
CORRECTIONS = Topic("/veto/corrections", msg.Corrections, latched(1))
ANCHORS = Topic("/veto/anchors", msg.Anchors, latched(1))
ASSET_FILES = Topic("/veto/asset_files", msg.AssetFile, latched(1))
"""Only in bags. A running lab gives its models out by GET_ASSET_SERVICE."""
TRACKS = Topic("/veto/tracks", msg.Tracks, best_effort(1), best_effort(FLEET_DEPTH))
NEIGHBOURS = Topic("/veto/neighbours", msg.Neighbours, best_effort(1))
LEASE_ACKS = Topic("/veto/lease_acks", msg.LeaseAck, reliable(1), reliable(FLEET_DEPTH))
RECORDING = Topic("/veto/recording", msg.Recording, reliable(1))
RECORD_SERVICE = "/veto/record"
CALIBRATE_SERVICE = "/vicon/calibrate"
HANDLE_SERVICE = "/veto/handle"
PLAYBACK_SERVICE = "/veto/control_playback"
STUDY_SERVICE = "/veto/study_request"
LIGHTS_SERVICE = "/veto/set_lights"
EDIT_SCENE_SERVICE = "/veto/edit_scene"
ADD_ASSET_SERVICE = "/veto/add_asset"
GET_ASSET_SERVICE = "/veto/get_asset"
REQUEST_SERVICE = "/veto/request"
SAVE_MAP_SERVICE = "/veto/save_map"
PLAN_SERVICE = "/veto/plan_path"

ODOM = _sensor("odom", Odometry)
SCAN = _sensor("scan", LaserScan)
SONAR = _sensor("sonar", PointCloud2)
BUMPERS = _sensor("bumpers", UInt8MultiArray)
BATTERY = _sensor("battery", BatteryState)
GROUND_TRUTH = _sensor("ground_truth", PoseStamped)
CONTACTS = _sensor("contacts", UInt32)
CMD_VEL_OUT = _sensor("cmd_vel_out", TwistStamped)
ROBOT_DESCRIPTION = Topic("robot_description", String, latched(1))
INITIAL_POSE = Topic("initialpose", PoseWithCovarianceStamped, reliable(1))
ANY_INITIAL_POSE = replace(INITIAL_POSE, name="/initialpose")
"""Where rviz sends it unless told otherwise. It is for the only robot."""
POSE = _sensor("pose", PoseWithCovarianceStamped)
LOCALIZATION = Topic("localization", msg.Localization, best_effort(1))
# A lost command is replaced by the next one; a resent one would only be late.
COMMAND = Topic("command", msg.DriveCommand, best_effort(5))
CMD_VEL = Topic("cmd_vel", Twist, reliable(1), best_effort(1))
ORDER = Topic("order", msg.Order, reliable(5))
CONTROL = Topic("control", msg.Control, reliable(20))
STOP_ECHO = Topic("stop_echo", msg.Stop, reliable(10))
GOAL_POSE = Topic("goal_pose", PoseStamped, reliable(1))
PLAN = Topic("plan", Path, latched(1))
IMAGE = Topic("camera/image_raw", Image, reliable(1), best_effort(1))
RIGHT_IMAGE = Topic("camera/right/image_raw", Image, reliable(1), best_effort(1))
JPEG = Topic("camera/image_raw/compressed", CompressedImage, reliable(1), best_effort(1))
RIGHT_JPEG = replace(JPEG, name="camera/right/image_raw/compressed")
VIDEO = Topic("camera/video", msg.VideoFrame, reliable(4), reliable(30))
VIDEO_WISH = Topic("camera/video_wish", msg.VideoWish, reliable(50))
CAMERA_INFO = _sensor("camera/camera_info", CameraInfo)
RIGHT_CAMERA_INFO = _sensor("camera/right/camera_info", CameraInfo)
DEPTH = replace(IMAGE, name="camera/depth/image_raw")
DEPTH_COLOUR = replace(IMAGE, name="camera/depth/colour")
DEPTH_INFO = _sensor("camera/depth/camera_info", CameraInfo)
VISUAL_ODOM = _sensor("visual_odom", Odometry)
PAN_TILT = _sensor("camera/pan_tilt", JointState)
PAN_TILT_COMMAND = Topic("camera/pan_tilt_command", JointState, reliable(1))
SOUND = Topic("sound", String, reliable(5))
GO_TO_ACTION = "go_to"
