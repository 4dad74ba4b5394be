// Generated from veto_teleop_vr.protocol by `python -m tools`. Do not edit.

export const CLOSE_TO_RESUME = 4000;
export const CODE_DIGITS = 6;
export const LONGEST_ANSWER = 900;
export const LONGEST_NOTE = 200;
export const MAX_ASSET_BYTES = 8388608;
export const MAX_DISPLAYS = 32;
export const MAX_HEAD_SAMPLES = 60;
export const MAX_MESSAGES_PER_SECOND = 500;
export const MAX_MESSAGE_BYTES = 4096;
export const MAX_MILLIMETRES = 10000000000;
export const MAX_MOVEMENT_BYTES = 16777216;
export const MAX_PERSON_SCALE = 10000;
export const MAX_ZONE_POINTS = 200;
export const MM_PER_M = 1000;
export const PERSON_COLOURS = 10;
export const QUATERNION_UNIT = 10000;
export const SURFACE_COLUMN_BLOCKS = 8;
export const TILE_M = 6.4;
export const VERSION = 1;
export const WINDOW = 2;
export const LOST_BELOW = 0.25;
export const SYMBOLS: Record<string, [number, number[][]]> = {"star": [16761856, [[0.0, 1.0], [-0.247, 0.34], [-0.951, 0.309], [-0.399, -0.13], [-0.588, -0.809], [-0.0, -0.42], [0.588, -0.809], [0.399, -0.13], [0.951, 0.309], [0.247, 0.34]]], "triangle": [14688650, [[0.0, 1.0], [-0.866, -0.5], [0.866, -0.5]]], "square": [1993727, [[0.707, 0.707], [-0.707, 0.707], [-0.707, -0.707], [0.707, -0.707]]], "circle": [45136, [[0.0, 0.85], [-0.263, 0.808], [-0.5, 0.688], [-0.688, 0.5], [-0.808, 0.263], [-0.85, 0.0], [-0.808, -0.263], [-0.688, -0.5], [-0.5, -0.688], [-0.263, -0.808], [-0.0, -0.85], [0.263, -0.808], [0.5, -0.688], [0.688, -0.5], [0.808, -0.263], [0.85, -0.0], [0.808, 0.263], [0.688, 0.5], [0.5, 0.688], [0.263, 0.808]]], "diamond": [9060348, [[0.0, 1.0], [-0.6, 0.0], [-0.0, -1.0], [0.6, -0.0]]], "cross": [16734751, [[0.261, 0.965], [-0.257, 0.966], [-0.268, 0.269], [-0.965, 0.261], [-0.966, -0.257], [-0.269, -0.268], [-0.261, -0.965], [0.257, -0.966], [0.268, -0.269], [0.965, -0.261], [0.966, 0.257], [0.269, 0.268]]]};

export const Reason = {
  STOPPED: "stopped",
  FAULT: "robot",
  STALE: "stale",
  BAD_LASER: "bad_laser",
  WHEEL_DROP: "wheel_drop",
  PRESS_AGAIN: "press_again",
  LATE: "late",
  INVALID: "invalid",
  PAUSED: "paused",
  FRONT_BUMPER: "bumper",
  REAR_BUMPER: "rear_bumper",
  CLIFF: "cliff",
  BACKUP_LIMIT: "backup_limit",
  OBSTACLE: "obstacle",
  MOVER: "mover",
  KEEP_OUT: "keep_out",
  UNSEEN: "unseen",
  NO_DEPTH: "no_depth",
  LOST: "lost",
  NEAR_OBSTACLE: "near_obstacle",
  NEAR_MOVER: "near_mover",
  NEAR_KEEP_OUT: "near_keep_out",
  NEAR_UNSEEN: "near_unseen",
  LIMIT: "limit",
  NOVICE: "novice",
  DELAY: "delay",
  CRAWLING: "crawling",
  NOT_FOLLOWING: "not_following",
  RUNAWAY: "runaway",
} as const;
export type Effect = "halts" | "blocks" | "slows" | "alarms";
export const EFFECTS = new Map<string, Effect>([
  ["stopped", "halts"],
  ["robot", "halts"],
  ["stale", "halts"],
  ["bad_laser", "halts"],
  ["wheel_drop", "halts"],
  ["press_again", "blocks"],
  ["late", "blocks"],
  ["invalid", "blocks"],
  ["paused", "blocks"],
  ["bumper", "blocks"],
  ["rear_bumper", "blocks"],
  ["cliff", "blocks"],
  ["backup_limit", "blocks"],
  ["obstacle", "blocks"],
  ["mover", "blocks"],
  ["keep_out", "blocks"],
  ["unseen", "blocks"],
  ["no_depth", "blocks"],
  ["lost", "blocks"],
  ["near_obstacle", "slows"],
  ["near_mover", "slows"],
  ["near_keep_out", "slows"],
  ["near_unseen", "slows"],
  ["limit", "slows"],
  ["novice", "slows"],
  ["delay", "slows"],
  ["crawling", "slows"],
  ["not_following", "alarms"],
  ["runaway", "alarms"],
]);
export const LIFTED_BY_CRAWL: string[] = ["unseen", "no_depth", "lost"];
export const CRAWL_S = 10.0;
export const STANDING_LINEAR = 0.02;
export const STANDING_ANGULAR = 0.05;

export interface Hello {
  type: "Hello";
  version: number;
  key: string;
  name: string;
  ticket: string;
  frame: number;
}

export interface Ack {
  type: "Ack";
  frame: number;
}

export interface Subscribe {
  type: "Subscribe";
  robot: string;
  level: "full" | "none" | "partial";
}

export interface Take {
  type: "Take";
  request: number;
  robot: string;
}

export interface Release {
  type: "Release";
  request: number;
  robot: string;
}

export interface Drive {
  type: "Drive";
  robot: string;
  linear: number;
  angular: number;
  deadman: boolean;
  pressedAt: number;
  beacon: number;
  novice: boolean;
  lateral: number;
  number: number;
}

export interface Stop {
  type: "Stop";
  robot: string;
}

export interface ResetStop {
  type: "ResetStop";
  request: number;
  robot: string;
}

export interface GoTo {
  type: "GoTo";
  request: number;
  robot: string;
  x: number;
  y: number;
  yaw: number | null;
  beacon: number;
}

export interface CancelGoal {
  type: "CancelGoal";
  request: number;
  robot: string;
}

export interface SetPose {
  type: "SetPose";
  request: number;
  robot: string;
  x: number;
  y: number;
  yaw: number;
}

export interface SaveMap {
  type: "SaveMap";
  request: number;
}

export interface WantTiles {
  type: "WantTiles";
  x: number;
  y: number;
}

export interface Ping {
  type: "Ping";
  stamp: number;
}

export interface Rename {
  type: "Rename";
  name: string;
}

export interface Invite {
  type: "Invite";
  request: number;
  role: "admin" | "observer" | "operator";
}

export interface Kick {
  type: "Kick";
  request: number;
  operatorId: string;
  ban: boolean;
}

export interface Emit {
  type: "Emit";
  id: number;
  data: Uint8Array;
}

export interface Resume {
  type: "Resume";
  request: number;
  robot: string;
  beacon: number;
}

export interface Crawl {
  type: "Crawl";
  request: number;
  robot: string;
  beacon: number;
}

export interface RenewLink {
  type: "RenewLink";
  request: number;
}

export interface Dock {
  type: "Dock";
  request: number;
  robot: string;
  onto: boolean;
  beacon: number;
}

export interface ListLogins {
  type: "ListLogins";
  request: number;
}

export interface RevokeLogin {
  type: "RevokeLogin";
  request: number;
  id: string;
}

export interface AskFor {
  type: "AskFor";
  request: number;
  robot: string;
}

export interface Withdraw {
  type: "Withdraw";
  request: number;
  robot: string;
}

export interface HandOver {
  type: "HandOver";
  request: number;
  robot: string;
  operatorId: string;
}

export interface Decline {
  type: "Decline";
  request: number;
  robot: string;
  operatorId: string;
}

export interface Seize {
  type: "Seize";
  request: number;
  robot: string;
}

export interface Stance {
  x: number;
  y: number;
  z: number;
  qx: number;
  qy: number;
  qz: number;
  qw: number;
}

export interface HandStance {
  x: number;
  y: number;
  z: number;
  qx: number;
  qy: number;
  qz: number;
  qw: number;
  holdsController: boolean;
  curls: Uint8Array;
}

export interface Spot {
  x: number;
  y: number;
  z: number;
}

export interface Beam {
  start: Spot;
  end: Spot;
}

export interface Posture {
  inVr: boolean;
  scale: number;
  head: Stance;
  left: HandStance | null;
  right: HandStance | null;
  pointer: Beam | null;
  pelvis: Stance | null;
  leftFoot: Stance | null;
  rightFoot: Stance | null;
  stands: boolean;
}

export interface Appear {
  type: "Appear";
  posture: Posture;
}

export interface SceneNode {
  id: string;
  parent: string;
  kind: "erase" | "glass" | "goal" | "group" | "hazard" | "join" | "keep_out" | "object" | "room" | "split" | "wall";
  name: string;
  x: number;
  y: number;
  z: number;
  yaw: number;
  scale: number;
  asset: string;
  points: Array<number>;
  status: "" | "confirmed" | "seen";
  size: Array<number>;
}

export interface Change {
  action: "add" | "remove" | "set";
  node: SceneNode;
  fields: Array<"name" | "parent" | "points" | "position" | "scale" | "status" | "yaw">;
}

export interface Edit {
  type: "Edit";
  request: number;
  changes: Array<Change>;
}

export interface Undo {
  type: "Undo";
  request: number;
}

export interface Redo {
  type: "Redo";
  request: number;
}

export interface PointCamera {
  type: "PointCamera";
  request: number;
  robot: string;
  pan: number;
  tilt: number;
}

export interface WantPicture {
  type: "WantPicture";
  robot: string;
  bothEyes: boolean;
}

export interface SetLights {
  type: "SetLights";
  request: number;
  on: boolean;
}

export interface WantVideo {
  type: "WantVideo";
  robot: string;
  bothEyes: boolean;
  takesH264: boolean;
}

export interface GotVideo {
  type: "GotVideo";
  isDecoded: boolean;
}

export interface ControlReplay {
  type: "ControlReplay";
  request: number;
  action: "pause" | "play" | "seek" | "speed";
  value: number;
}

export interface Conduct {
  type: "Conduct";
  request: number;
  action: "abort" | "enrol" | "leave" | "pause" | "reset" | "resume" | "select" | "skip" | "start" | "visit";
  subject: string;
  step: string;
}

export interface AnswerQuestion {
  type: "AnswerQuestion";
  request: number;
  question: string;
  answer: string;
}

export interface Handle {
  type: "Handle";
  request: number;
  robot: string;
  command: "close-door" | "diffuse-object" | "diffuse-object-by-wire" | "drop-object" | "get-object" | "lock-door" | "open-door" | "set-headlight" | "set-room-light" | "unlock-door";
  id: number;
  detail: string;
}

export interface Say {
  type: "Say";
  request: number;
  robot: string;
  text: string;
}

export interface HeadSample {
  x: number;
  y: number;
  z: number;
  qx: number;
  qy: number;
  qz: number;
  qw: number;
  milliseconds: number;
}

export interface HeadPoses {
  type: "HeadPoses";
  samples: Array<HeadSample>;
}

export interface Calibrate {
  type: "Calibrate";
  request: number;
  method: "align" | "check" | "motion" | "t_pose";
  name: string;
}

export interface PressButton {
  type: "PressButton";
  request: number;
  label: string;
  value: number | null;
}

export interface CancelButton {
  type: "CancelButton";
  request: number;
  label: string;
}

export interface DisplayChoice {
  topic: string;
  field: string;
  kind: "" | "gauge" | "plot" | "text" | "trail" | "value";
  robot: string;
}

export interface WantDisplays {
  type: "WantDisplays";
  choices: Array<DisplayChoice>;
  wantsTopics: boolean;
}

export interface SetRecording {
  type: "SetRecording";
  request: number;
  on: boolean;
}

export interface MarkMoment {
  type: "MarkMoment";
  request: number;
  note: string;
}

export interface SetLimits {
  type: "SetLimits";
  request: number;
  robot: string;
  maxLinear: number | null;
  maxAngular: number | null;
  novice: boolean | null;
}

export interface Welcome {
  type: "Welcome";
  version: number;
  operatorId: string;
  role: "admin" | "observer" | "operator";
  ticket: string;
  resumed: boolean;
  events: Array<string>;
}

export interface Refused {
  type: "Refused";
  reason: string;
  final: boolean;
}

export interface Reply {
  type: "Reply";
  request: number;
  ok: boolean;
  reason: string;
}

export interface Asker {
  operatorId: string;
  name: string;
}

export interface Robot {
  name: string;
  model: string;
  front: number;
  rear: number;
  width: number;
  height: number;
  maxLinear: number;
  maxAngular: number;
  online: boolean;
  driverId: string;
  driverName: string;
  askers: Array<Asker>;
  seized: boolean;
  maxLateral: number;
  modelLinear: number;
  modelAngular: number;
  novice: boolean;
}

export interface Roster {
  type: "Roster";
  robots: Array<Robot>;
}

export interface Place {
  kind: string;
  name: string;
  x: number;
  y: number;
  yaw: number | null;
}

export interface Zone {
  kind: string;
  name: string;
  points: Array<number>;
}

export interface World {
  type: "World";
  name: string;
  level: string;
  bounds: Array<number>;
  places: Array<Place>;
  zones: Array<Zone>;
  live: boolean;
}

export interface State {
  type: "State";
  robot: string;
  beacon: number;
  x: number;
  y: number;
  yaw: number;
  localized: boolean;
  confidence: number;
  linear: number;
  angular: number;
  throttle: number;
  battery: number | null;
  bumpers: number;
  stopped: boolean;
  hold: string;
  holdDetail: string;
  source: string;
  hazard: string;
  hazardEntries: number;
  bumps: number;
  lateral: number;
  dock: string;
}

export interface Laser {
  x: number;
  y: number;
  z: number;
  firstAngle: number;
  step: number;
  deltasCm: Array<number>;
}

export interface Readings {
  type: "Readings";
  robot: string;
  x: number;
  y: number;
  yaw: number;
  lasers: Array<Laser>;
  sonar: Uint8Array;
}

export interface Proximity {
  type: "Proximity";
  robot: string;
  x: number;
  y: number;
  walls: Uint8Array;
  obstacles: Uint8Array;
}

export interface Route {
  type: "Route";
  robot: string;
  goalId: string;
  phase: string;
  detail: string;
  goal: Place | null;
  waypoints: Array<number>;
}

export interface Rooms {
  type: "Rooms";
  rooms: Array<Place>;
}

export interface Pong {
  type: "Pong";
  stamp: number;
}

export interface Invitation {
  type: "Invitation";
  role: "admin" | "observer" | "operator";
  code: string;
  seconds: number;
  address: string;
  qr: Array<string>;
}

export interface Emitted {
  type: "Emitted";
  id: number;
  stream: string | null;
  data: Uint8Array;
}

export interface Track {
  x: number;
  y: number;
  vx: number;
  vy: number;
  radius: number;
  person: number;
  heading: number;
  faded: number;
}

export interface Tracks {
  type: "Tracks";
  stamp: number;
  tracks: Array<Track>;
}

export interface CodeVoided {
  type: "CodeVoided";
  code: string;
  reason: string;
}

export interface AdminLink {
  type: "AdminLink";
  url: string;
}

export interface Login {
  id: string;
  name: string;
  role: string;
  address: string;
  seenAt: number;
  expiresAt: number;
}

export interface Logins {
  type: "Logins";
  logins: Array<Login>;
}

export interface DatagramOffer {
  type: "DatagramOffer";
  port: number;
  path: string;
  certificate: Uint8Array;
}

export interface Person {
  operatorId: string;
  name: string;
  role: "admin" | "observer" | "operator";
  device: "headset" | "screen" | "script";
  colour: number;
  isLocal: boolean;
}

export interface People {
  type: "People";
  people: Array<Person>;
}

export interface Appearance {
  type: "Appearance";
  operatorId: string;
  posture: Posture | null;
}

export interface Asset {
  id: string;
  name: string;
  size: Array<number>;
  path: string;
}

export interface Scene {
  type: "Scene";
  revision: number;
  nodes: Array<SceneNode>;
  assets: Array<Asset>;
  canUndo: Array<string>;
  canRedo: Array<string>;
}

export interface RobotMesh {
  model: string;
  path: string;
}

export interface RobotMeshes {
  type: "RobotMeshes";
  meshes: Array<RobotMesh>;
}

export interface SceneChanges {
  type: "SceneChanges";
  revision: number;
  removed: Array<string>;
  nodes: Array<SceneNode>;
  assets: Array<Asset>;
  canUndo: Array<string>;
  canRedo: Array<string>;
}

export interface Facing {
  type: "Facing";
  robot: string;
  pan: number;
  tilt: number;
}

export interface Camera {
  robot: string;
  x: number;
  y: number;
  z: number;
  yaw: number;
  fieldOfView: number;
  baseline: number;
  minPan: number;
  maxPan: number;
  minTilt: number;
  maxTilt: number;
}

export interface Cameras {
  type: "Cameras";
  cameras: Array<Camera>;
}

export interface Lights {
  type: "Lights";
  on: boolean;
}

export interface Playback {
  type: "Playback";
  name: string;
  position: number;
  duration: number;
  speed: number;
  paused: boolean;
  growing: boolean;
  jumps: number;
}

export interface Trail {
  name: string;
  points: Uint8Array;
}

export interface Mark {
  seconds: number;
  kind: string;
  text: string;
  x: number | null;
  y: number | null;
}

export interface Overview {
  type: "Overview";
  trails: Array<Trail>;
  marks: Array<Mark>;
}

export interface Trial {
  type: "Trial";
  phase: string;
  participant: string;
  title: string;
  text: string;
  robotName: string;
  display: string;
  goTo: boolean;
  seconds: number;
  limit: number;
  targets: Array<Place>;
  reach: number;
  question: string;
  choices: Array<string>;
  ends: Array<string>;
  optional: boolean;
  number: number;
  count: number;
  robotNames: Array<string>;
  members: number;
  askedMember: number;
  seats: Array<string>;
}

export interface Enrolled {
  id: string;
  order: string;
  progress: string;
}

export interface StepRow {
  visit: number;
  title: string;
  state: string;
  figures: string;
}

export interface Console {
  type: "Console";
  study: string;
  folder: string;
  status: string;
  trouble: string;
  actions: Array<string>;
  participants: Array<Enrolled>;
  steps: Array<StepRow>;
  step: string;
}

export interface Area {
  id: number;
  kind: "door" | "room" | "storage";
  west: number;
  south: number;
  east: number;
  north: number;
}

export interface Areas {
  type: "Areas";
  areas: Array<Area>;
}

export interface Thing {
  id: number;
  name: string;
  x: number;
  y: number;
  length: number;
  width: number;
  carrier: string;
  keys: Array<string>;
  values: Array<string>;
}

export interface House {
  type: "House";
  closed: Array<number>;
  locked: Array<number>;
  dark: Array<number>;
  headlights: Array<string>;
  things: Array<Thing>;
  stored: number;
  blocks: number;
}

export interface Looks {
  type: "Looks";
  invisible: Array<string>;
  coloured: Array<string>;
  colours: Array<number>;
}

export interface Notice {
  type: "Notice";
  text: string;
  sound: number;
  soundPath: string;
  at: Array<number>;
}

export interface Fitting {
  robot: string;
  x: number;
  y: number;
  z: number;
  yaw: number;
}

export interface Fittings {
  type: "Fittings";
  fittings: Array<Fitting>;
}

export interface Parts {
  type: "Parts";
  robot: string;
  moves: Array<number>;
}

export interface TrackedPerson {
  name: string;
  head: Stance | null;
  pelvis: Stance | null;
  leftHand: Stance | null;
  rightHand: Stance | null;
  leftFoot: Stance | null;
  rightFoot: Stance | null;
  isPredicted: boolean;
}

export interface Tracked {
  type: "Tracked";
  people: Array<TrackedPerson>;
  mapFromVicon: Array<number>;
}

export interface Calibration {
  type: "Calibration";
  person: string;
  roomFromVicon: Array<number>;
  residualM: number | null;
  residualDeg: number | null;
}

export interface Movements {
  type: "Movements";
  names: Array<string>;
}

export interface Surfaces {
  type: "Surfaces";
  voxel: number;
}

export interface LinkDelays {
  type: "LinkDelays";
  robots: Array<string>;
  seconds: Array<number>;
}

export interface Pictures {
  type: "Pictures";
  voxel: number;
}

export interface LabButton {
  label: string;
  kind: "button" | "slider" | "switch";
  role: "admin" | "observer" | "operator";
  driver: string;
  low: number;
  high: number;
  step: number;
  value: number | null;
  isRunning: boolean;
  canCancel: boolean;
  hasFailed: boolean;
  status: string;
}

export interface LabButtons {
  type: "LabButtons";
  buttons: Array<LabButton>;
}

export interface OfferedDisplay {
  choice: DisplayChoice;
  label: string;
}

export interface Displays {
  type: "Displays";
  offered: Array<OfferedDisplay>;
  addingRole: string;
}

export interface RecorderStatus {
  type: "RecorderStatus";
  bag: string;
  seconds: number;
  trouble: string;
}

export interface Frame {
  number: number;
  events: Array<Welcome | Refused | Reply | Roster | World | State | Readings | Proximity | Route | Rooms | Pong | Invitation | Emitted | Tracks | CodeVoided | AdminLink | Logins | DatagramOffer | People | Appearance | Scene | RobotMeshes | SceneChanges | Facing | Cameras | Lights | Playback | Overview | Trial | Console | Areas | House | Looks | Notice | Fittings | Parts | Tracked | Calibration | Movements | Surfaces | LinkDelays | Pictures | LabButtons | Displays | RecorderStatus>;
}

export interface Tile {
  column: number;
  row: number;
  digest: number;
  data: Uint8Array;
}

export interface TileBatch {
  tiles: Array<Tile>;
  keys: Array<number> | null;
  textures: Uint8Array;
  waiting: number;
}

export interface Picture {
  robot: string;
  jpeg: Uint8Array;
  right: Uint8Array;
  number: number;
  age: number;
  waited: number;
}

export interface VideoFrame {
  codec: string;
  isKey: boolean;
  isStereo: boolean;
  data: Uint8Array;
  sentAt: number;
  age: number;
}

export interface SurfaceBatch {
  voxel: number;
  afresh: boolean;
  blocks: Uint8Array;
  waiting: number;
}

export interface DisplayStatus {
  choice: DisplayChoice;
  form: "" | "gauge" | "level" | "picture" | "plot" | "text" | "trail" | "value";
  problem: string;
  lines: Array<string>;
  value: number | null;
  unit: string;
  low: number;
  high: number;
  series: Uint8Array;
}

export interface Solids {
  shape: "ball" | "box" | "cone" | "cylinder";
  places: Uint8Array;
  colours: Uint8Array;
}

export interface Vertices {
  places: Uint8Array;
  colours: Uint8Array;
}

export interface FloatingText {
  text: string;
  at: Array<number>;
  colour: Array<number>;
}

export interface DisplayDrawing {
  choice: DisplayChoice;
  solids: Array<Solids>;
  points: Vertices;
  triangles: Vertices;
  texts: Array<FloatingText>;
  picture: Uint8Array;
  picturePlace: Array<number>;
}

export interface LiveTopic {
  name: string;
  messageType: string;
  numbers: Array<string>;
}

export interface DisplayBatch {
  statuses: Array<DisplayStatus>;
  drawings: Array<DisplayDrawing>;
  hasTopics: boolean;
  topics: Array<LiveTopic>;
}

export type ClientMessage = Hello | Ack | Subscribe | Take | Release | Drive | Stop | ResetStop | GoTo | CancelGoal | SetPose | SaveMap | WantTiles | Ping | Rename | Invite | Kick | Emit | Resume | Crawl | RenewLink | Dock | ListLogins | RevokeLogin | AskFor | Withdraw | HandOver | Decline | Seize | Appear | Edit | Undo | Redo | PointCamera | WantPicture | SetLights | WantVideo | GotVideo | ControlReplay | Conduct | AnswerQuestion | Handle | Say | HeadPoses | Calibrate | PressButton | CancelButton | WantDisplays | SetRecording | MarkMoment | SetLimits;
export type ServerEvent = Welcome | Refused | Reply | Roster | World | State | Readings | Proximity | Route | Rooms | Pong | Invitation | Emitted | Tracks | CodeVoided | AdminLink | Logins | DatagramOffer | People | Appearance | Scene | RobotMeshes | SceneChanges | Facing | Cameras | Lights | Playback | Overview | Trial | Console | Areas | House | Looks | Notice | Fittings | Parts | Tracked | Calibration | Movements | Surfaces | LinkDelays | Pictures | LabButtons | Displays | RecorderStatus;

export function packMessage(message: ClientMessage): unknown[] {
  switch (message.type) {
    case "Hello":
      return [0, message.version, message.key, message.name, message.ticket, message.frame];
    case "Ack":
      return [1, message.frame];
    case "Subscribe":
      return [2, message.robot, message.level];
    case "Take":
      return [3, message.request, message.robot];
    case "Release":
      return [4, message.request, message.robot];
    case "Drive":
      return [5, message.robot, message.linear, message.angular, message.deadman, message.pressedAt, message.beacon, message.novice, message.lateral, message.number];
    case "Stop":
      return [6, message.robot];
    case "ResetStop":
      return [7, message.request, message.robot];
    case "GoTo":
      return [8, message.request, message.robot, message.x, message.y, message.yaw, message.beacon];
    case "CancelGoal":
      return [9, message.request, message.robot];
    case "SetPose":
      return [10, message.request, message.robot, message.x, message.y, message.yaw];
    case "SaveMap":
      return [11, message.request];
    case "WantTiles":
      return [12, message.x, message.y];
    case "Ping":
      return [13, message.stamp];
    case "Rename":
      return [14, message.name];
    case "Invite":
      return [15, message.request, message.role];
    case "Kick":
      return [16, message.request, message.operatorId, message.ban];
    case "Emit":
      return [17, message.id, message.data];
    case "Resume":
      return [18, message.request, message.robot, message.beacon];
    case "Crawl":
      return [19, message.request, message.robot, message.beacon];
    case "RenewLink":
      return [20, message.request];
    case "Dock":
      return [21, message.request, message.robot, message.onto, message.beacon];
    case "ListLogins":
      return [22, message.request];
    case "RevokeLogin":
      return [23, message.request, message.id];
    case "AskFor":
      return [64, message.request, message.robot];
    case "Withdraw":
      return [65, message.request, message.robot];
    case "HandOver":
      return [66, message.request, message.robot, message.operatorId];
    case "Decline":
      return [67, message.request, message.robot, message.operatorId];
    case "Seize":
      return [68, message.request, message.robot];
    case "Appear":
      return [69, [message.posture.inVr, message.posture.scale, [message.posture.head.x, message.posture.head.y, message.posture.head.z, message.posture.head.qx, message.posture.head.qy, message.posture.head.qz, message.posture.head.qw], message.posture.left && [message.posture.left.x, message.posture.left.y, message.posture.left.z, message.posture.left.qx, message.posture.left.qy, message.posture.left.qz, message.posture.left.qw, message.posture.left.holdsController, message.posture.left.curls], message.posture.right && [message.posture.right.x, message.posture.right.y, message.posture.right.z, message.posture.right.qx, message.posture.right.qy, message.posture.right.qz, message.posture.right.qw, message.posture.right.holdsController, message.posture.right.curls], message.posture.pointer && [[message.posture.pointer.start.x, message.posture.pointer.start.y, message.posture.pointer.start.z], [message.posture.pointer.end.x, message.posture.pointer.end.y, message.posture.pointer.end.z]], message.posture.pelvis && [message.posture.pelvis.x, message.posture.pelvis.y, message.posture.pelvis.z, message.posture.pelvis.qx, message.posture.pelvis.qy, message.posture.pelvis.qz, message.posture.pelvis.qw], message.posture.leftFoot && [message.posture.leftFoot.x, message.posture.leftFoot.y, message.posture.leftFoot.z, message.posture.leftFoot.qx, message.posture.leftFoot.qy, message.posture.leftFoot.qz, message.posture.leftFoot.qw], message.posture.rightFoot && [message.posture.rightFoot.x, message.posture.rightFoot.y, message.posture.rightFoot.z, message.posture.rightFoot.qx, message.posture.rightFoot.qy, message.posture.rightFoot.qz, message.posture.rightFoot.qw], message.posture.stands]];
    case "Edit":
      return [80, message.request, message.changes.map((item) => [item.action, [item.node.id, item.node.parent, item.node.kind, item.node.name, item.node.x, item.node.y, item.node.z, item.node.yaw, item.node.scale, item.node.asset, item.node.points, item.node.status, item.node.size], item.fields])];
    case "Undo":
      return [81, message.request];
    case "Redo":
      return [82, message.request];
    case "PointCamera":
      return [96, message.request, message.robot, message.pan, message.tilt];
    case "WantPicture":
      return [97, message.robot, message.bothEyes];
    case "SetLights":
      return [98, message.request, message.on];
    case "WantVideo":
      return [99, message.robot, message.bothEyes, message.takesH264];
    case "GotVideo":
      return [100, message.isDecoded];
    case "ControlReplay":
      return [112, message.request, message.action, message.value];
    case "Conduct":
      return [113, message.request, message.action, message.subject, message.step];
    case "AnswerQuestion":
      return [114, message.request, message.question, message.answer];
    case "Handle":
      return [128, message.request, message.robot, message.command, message.id, message.detail];
    case "Say":
      return [129, message.request, message.robot, message.text];
    case "HeadPoses":
      return [144, message.samples.map((item) => [item.x, item.y, item.z, item.qx, item.qy, item.qz, item.qw, item.milliseconds])];
    case "Calibrate":
      return [145, message.request, message.method, message.name];
    case "PressButton":
      return [176, message.request, message.label, message.value];
    case "CancelButton":
      return [177, message.request, message.label];
    case "WantDisplays":
      return [184, message.choices.map((item) => [item.topic, item.field, item.kind, item.robot]), message.wantsTopics];
    case "SetRecording":
      return [192, message.request, message.on];
    case "MarkMoment":
      return [193, message.request, message.note];
    case "SetLimits":
      return [196, message.request, message.robot, message.maxLinear, message.maxAngular, message.novice];
  }
}

export function unpackWelcome(raw: unknown[]): Welcome {
  return {
    type: "Welcome",
    version: raw[1] as number,
    operatorId: raw[2] as string,
    role: raw[3] as "admin" | "observer" | "operator",
    ticket: raw[4] as string,
    resumed: raw[5] as boolean,
    events: raw[6] as Array<string>,
  };
}

export function unpackRefused(raw: unknown[]): Refused {
  return {
    type: "Refused",
    reason: raw[1] as string,
    final: raw[2] as boolean,
  };
}

export function unpackReply(raw: unknown[]): Reply {
  return {
    type: "Reply",
    request: raw[1] as number,
    ok: raw[2] as boolean,
    reason: raw[3] as string,
  };
}

export function unpackAsker(raw: unknown[]): Asker {
  return {
    operatorId: raw[0] as string,
    name: raw[1] as string,
  };
}

export function unpackRobot(raw: unknown[]): Robot {
  return {
    name: raw[0] as string,
    model: raw[1] as string,
    front: raw[2] as number,
    rear: raw[3] as number,
    width: raw[4] as number,
    height: raw[5] as number,
    maxLinear: raw[6] as number,
    maxAngular: raw[7] as number,
    online: raw[8] as boolean,
    driverId: raw[9] as string,
    driverName: raw[10] as string,
    askers: (raw[11] as unknown[][]).map(unpackAsker),
    seized: raw[12] as boolean,
    maxLateral: raw[13] as number,
    modelLinear: raw[14] as number,
    modelAngular: raw[15] as number,
    novice: raw[16] as boolean,
  };
}

export function unpackRoster(raw: unknown[]): Roster {
  return {
    type: "Roster",
    robots: (raw[1] as unknown[][]).map(unpackRobot),
  };
}

export function unpackPlace(raw: unknown[]): Place {
  return {
    kind: raw[0] as string,
    name: raw[1] as string,
    x: raw[2] as number,
    y: raw[3] as number,
    yaw: raw[4] as number | null,
  };
}

export function unpackZone(raw: unknown[]): Zone {
  return {
    kind: raw[0] as string,
    name: raw[1] as string,
    points: raw[2] as Array<number>,
  };
}

export function unpackWorld(raw: unknown[]): World {
  return {
    type: "World",
    name: raw[1] as string,
    level: raw[2] as string,
    bounds: raw[3] as Array<number>,
    places: (raw[4] as unknown[][]).map(unpackPlace),
    zones: (raw[5] as unknown[][]).map(unpackZone),
    live: raw[6] as boolean,
  };
}

export function unpackState(raw: unknown[]): State {
  return {
    type: "State",
    robot: raw[1] as string,
    beacon: raw[2] as number,
    x: raw[3] as number,
    y: raw[4] as number,
    yaw: raw[5] as number,
    localized: raw[6] as boolean,
    confidence: raw[7] as number,
    linear: raw[8] as number,
    angular: raw[9] as number,
    throttle: raw[10] as number,
    battery: raw[11] as number | null,
    bumpers: raw[12] as number,
    stopped: raw[13] as boolean,
    hold: raw[14] as string,
    holdDetail: raw[15] as string,
    source: raw[16] as string,
    hazard: raw[17] as string,
    hazardEntries: raw[18] as number,
    bumps: raw[19] as number,
    lateral: raw[20] as number,
    dock: raw[21] as string,
  };
}

export function unpackLaser(raw: unknown[]): Laser {
  return {
    x: raw[0] as number,
    y: raw[1] as number,
    z: raw[2] as number,
    firstAngle: raw[3] as number,
    step: raw[4] as number,
    deltasCm: raw[5] as Array<number>,
  };
}

export function unpackReadings(raw: unknown[]): Readings {
  return {
    type: "Readings",
    robot: raw[1] as string,
    x: raw[2] as number,
    y: raw[3] as number,
    yaw: raw[4] as number,
    lasers: (raw[5] as unknown[][]).map(unpackLaser),
    sonar: raw[6] as Uint8Array,
  };
}

export function unpackProximity(raw: unknown[]): Proximity {
  return {
    type: "Proximity",
    robot: raw[1] as string,
    x: raw[2] as number,
    y: raw[3] as number,
    walls: raw[4] as Uint8Array,
    obstacles: raw[5] as Uint8Array,
  };
}

export function unpackRoute(raw: unknown[]): Route {
  return {
    type: "Route",
    robot: raw[1] as string,
    goalId: raw[2] as string,
    phase: raw[3] as string,
    detail: raw[4] as string,
    goal: raw[5] === null ? null : unpackPlace(raw[5] as unknown[]),
    waypoints: raw[6] as Array<number>,
  };
}

export function unpackRooms(raw: unknown[]): Rooms {
  return {
    type: "Rooms",
    rooms: (raw[1] as unknown[][]).map(unpackPlace),
  };
}

export function unpackPong(raw: unknown[]): Pong {
  return {
    type: "Pong",
    stamp: raw[1] as number,
  };
}

export function unpackInvitation(raw: unknown[]): Invitation {
  return {
    type: "Invitation",
    role: raw[1] as "admin" | "observer" | "operator",
    code: raw[2] as string,
    seconds: raw[3] as number,
    address: raw[4] as string,
    qr: raw[5] as Array<string>,
  };
}

export function unpackEmitted(raw: unknown[]): Emitted {
  return {
    type: "Emitted",
    id: raw[1] as number,
    stream: raw[2] as string | null,
    data: raw[3] as Uint8Array,
  };
}

export function unpackTrack(raw: unknown[]): Track {
  return {
    x: raw[0] as number,
    y: raw[1] as number,
    vx: raw[2] as number,
    vy: raw[3] as number,
    radius: raw[4] as number,
    person: raw[5] as number,
    heading: raw[6] as number,
    faded: raw[7] as number,
  };
}

export function unpackTracks(raw: unknown[]): Tracks {
  return {
    type: "Tracks",
    stamp: raw[1] as number,
    tracks: (raw[2] as unknown[][]).map(unpackTrack),
  };
}

export function unpackCodeVoided(raw: unknown[]): CodeVoided {
  return {
    type: "CodeVoided",
    code: raw[1] as string,
    reason: raw[2] as string,
  };
}

export function unpackAdminLink(raw: unknown[]): AdminLink {
  return {
    type: "AdminLink",
    url: raw[1] as string,
  };
}

export function unpackLogin(raw: unknown[]): Login {
  return {
    id: raw[0] as string,
    name: raw[1] as string,
    role: raw[2] as string,
    address: raw[3] as string,
    seenAt: raw[4] as number,
    expiresAt: raw[5] as number,
  };
}

export function unpackLogins(raw: unknown[]): Logins {
  return {
    type: "Logins",
    logins: (raw[1] as unknown[][]).map(unpackLogin),
  };
}

export function unpackDatagramOffer(raw: unknown[]): DatagramOffer {
  return {
    type: "DatagramOffer",
    port: raw[1] as number,
    path: raw[2] as string,
    certificate: raw[3] as Uint8Array,
  };
}

export function unpackPerson(raw: unknown[]): Person {
  return {
    operatorId: raw[0] as string,
    name: raw[1] as string,
    role: raw[2] as "admin" | "observer" | "operator",
    device: raw[3] as "headset" | "screen" | "script",
    colour: raw[4] as number,
    isLocal: raw[5] as boolean,
  };
}

export function unpackPeople(raw: unknown[]): People {
  return {
    type: "People",
    people: (raw[1] as unknown[][]).map(unpackPerson),
  };
}

export function unpackStance(raw: unknown[]): Stance {
  return {
    x: raw[0] as number,
    y: raw[1] as number,
    z: raw[2] as number,
    qx: raw[3] as number,
    qy: raw[4] as number,
    qz: raw[5] as number,
    qw: raw[6] as number,
  };
}

export function unpackHandStance(raw: unknown[]): HandStance {
  return {
    x: raw[0] as number,
    y: raw[1] as number,
    z: raw[2] as number,
    qx: raw[3] as number,
    qy: raw[4] as number,
    qz: raw[5] as number,
    qw: raw[6] as number,
    holdsController: raw[7] as boolean,
    curls: raw[8] as Uint8Array,
  };
}

export function unpackSpot(raw: unknown[]): Spot {
  return {
    x: raw[0] as number,
    y: raw[1] as number,
    z: raw[2] as number,
  };
}

export function unpackBeam(raw: unknown[]): Beam {
  return {
    start: unpackSpot(raw[0] as unknown[]),
    end: unpackSpot(raw[1] as unknown[]),
  };
}

export function unpackPosture(raw: unknown[]): Posture {
  return {
    inVr: raw[0] as boolean,
    scale: raw[1] as number,
    head: unpackStance(raw[2] as unknown[]),
    left: raw[3] === null ? null : unpackHandStance(raw[3] as unknown[]),
    right: raw[4] === null ? null : unpackHandStance(raw[4] as unknown[]),
    pointer: raw[5] === null ? null : unpackBeam(raw[5] as unknown[]),
    pelvis: raw[6] === null ? null : unpackStance(raw[6] as unknown[]),
    leftFoot: raw[7] === null ? null : unpackStance(raw[7] as unknown[]),
    rightFoot: raw[8] === null ? null : unpackStance(raw[8] as unknown[]),
    stands: raw[9] as boolean,
  };
}

export function unpackAppearance(raw: unknown[]): Appearance {
  return {
    type: "Appearance",
    operatorId: raw[1] as string,
    posture: raw[2] === null ? null : unpackPosture(raw[2] as unknown[]),
  };
}

export function unpackSceneNode(raw: unknown[]): SceneNode {
  return {
    id: raw[0] as string,
    parent: raw[1] as string,
    kind: raw[2] as "erase" | "glass" | "goal" | "group" | "hazard" | "join" | "keep_out" | "object" | "room" | "split" | "wall",
    name: raw[3] as string,
    x: raw[4] as number,
    y: raw[5] as number,
    z: raw[6] as number,
    yaw: raw[7] as number,
    scale: raw[8] as number,
    asset: raw[9] as string,
    points: raw[10] as Array<number>,
    status: raw[11] as "" | "confirmed" | "seen",
    size: raw[12] as Array<number>,
  };
}

export function unpackAsset(raw: unknown[]): Asset {
  return {
    id: raw[0] as string,
    name: raw[1] as string,
    size: raw[2] as Array<number>,
    path: raw[3] as string,
  };
}

export function unpackScene(raw: unknown[]): Scene {
  return {
    type: "Scene",
    revision: raw[1] as number,
    nodes: (raw[2] as unknown[][]).map(unpackSceneNode),
    assets: (raw[3] as unknown[][]).map(unpackAsset),
    canUndo: raw[4] as Array<string>,
    canRedo: raw[5] as Array<string>,
  };
}

export function unpackRobotMesh(raw: unknown[]): RobotMesh {
  return {
    model: raw[0] as string,
    path: raw[1] as string,
  };
}

export function unpackRobotMeshes(raw: unknown[]): RobotMeshes {
  return {
    type: "RobotMeshes",
    meshes: (raw[1] as unknown[][]).map(unpackRobotMesh),
  };
}

export function unpackSceneChanges(raw: unknown[]): SceneChanges {
  return {
    type: "SceneChanges",
    revision: raw[1] as number,
    removed: raw[2] as Array<string>,
    nodes: (raw[3] as unknown[][]).map(unpackSceneNode),
    assets: (raw[4] as unknown[][]).map(unpackAsset),
    canUndo: raw[5] as Array<string>,
    canRedo: raw[6] as Array<string>,
  };
}

export function unpackFacing(raw: unknown[]): Facing {
  return {
    type: "Facing",
    robot: raw[1] as string,
    pan: raw[2] as number,
    tilt: raw[3] as number,
  };
}

export function unpackCamera(raw: unknown[]): Camera {
  return {
    robot: raw[0] as string,
    x: raw[1] as number,
    y: raw[2] as number,
    z: raw[3] as number,
    yaw: raw[4] as number,
    fieldOfView: raw[5] as number,
    baseline: raw[6] as number,
    minPan: raw[7] as number,
    maxPan: raw[8] as number,
    minTilt: raw[9] as number,
    maxTilt: raw[10] as number,
  };
}

export function unpackCameras(raw: unknown[]): Cameras {
  return {
    type: "Cameras",
    cameras: (raw[1] as unknown[][]).map(unpackCamera),
  };
}

export function unpackLights(raw: unknown[]): Lights {
  return {
    type: "Lights",
    on: raw[1] as boolean,
  };
}

export function unpackPlayback(raw: unknown[]): Playback {
  return {
    type: "Playback",
    name: raw[1] as string,
    position: raw[2] as number,
    duration: raw[3] as number,
    speed: raw[4] as number,
    paused: raw[5] as boolean,
    growing: raw[6] as boolean,
    jumps: raw[7] as number,
  };
}

export function unpackTrail(raw: unknown[]): Trail {
  return {
    name: raw[0] as string,
    points: raw[1] as Uint8Array,
  };
}

export function unpackMark(raw: unknown[]): Mark {
  return {
    seconds: raw[0] as number,
    kind: raw[1] as string,
    text: raw[2] as string,
    x: raw[3] as number | null,
    y: raw[4] as number | null,
  };
}

export function unpackOverview(raw: unknown[]): Overview {
  return {
    type: "Overview",
    trails: (raw[1] as unknown[][]).map(unpackTrail),
    marks: (raw[2] as unknown[][]).map(unpackMark),
  };
}

export function unpackTrial(raw: unknown[]): Trial {
  return {
    type: "Trial",
    phase: raw[1] as string,
    participant: raw[2] as string,
    title: raw[3] as string,
    text: raw[4] as string,
    robotName: raw[5] as string,
    display: raw[6] as string,
    goTo: raw[7] as boolean,
    seconds: raw[8] as number,
    limit: raw[9] as number,
    targets: (raw[10] as unknown[][]).map(unpackPlace),
    reach: raw[11] as number,
    question: raw[12] as string,
    choices: raw[13] as Array<string>,
    ends: raw[14] as Array<string>,
    optional: raw[15] as boolean,
    number: raw[16] as number,
    count: raw[17] as number,
    robotNames: raw[18] as Array<string>,
    members: raw[19] as number,
    askedMember: raw[20] as number,
    seats: raw[21] as Array<string>,
  };
}

export function unpackEnrolled(raw: unknown[]): Enrolled {
  return {
    id: raw[0] as string,
    order: raw[1] as string,
    progress: raw[2] as string,
  };
}

export function unpackStepRow(raw: unknown[]): StepRow {
  return {
    visit: raw[0] as number,
    title: raw[1] as string,
    state: raw[2] as string,
    figures: raw[3] as string,
  };
}

export function unpackConsole(raw: unknown[]): Console {
  return {
    type: "Console",
    study: raw[1] as string,
    folder: raw[2] as string,
    status: raw[3] as string,
    trouble: raw[4] as string,
    actions: raw[5] as Array<string>,
    participants: (raw[6] as unknown[][]).map(unpackEnrolled),
    steps: (raw[7] as unknown[][]).map(unpackStepRow),
    step: raw[8] as string,
  };
}

export function unpackArea(raw: unknown[]): Area {
  return {
    id: raw[0] as number,
    kind: raw[1] as "door" | "room" | "storage",
    west: raw[2] as number,
    south: raw[3] as number,
    east: raw[4] as number,
    north: raw[5] as number,
  };
}

export function unpackAreas(raw: unknown[]): Areas {
  return {
    type: "Areas",
    areas: (raw[1] as unknown[][]).map(unpackArea),
  };
}

export function unpackThing(raw: unknown[]): Thing {
  return {
    id: raw[0] as number,
    name: raw[1] as string,
    x: raw[2] as number,
    y: raw[3] as number,
    length: raw[4] as number,
    width: raw[5] as number,
    carrier: raw[6] as string,
    keys: raw[7] as Array<string>,
    values: raw[8] as Array<string>,
  };
}

export function unpackHouse(raw: unknown[]): House {
  return {
    type: "House",
    closed: raw[1] as Array<number>,
    locked: raw[2] as Array<number>,
    dark: raw[3] as Array<number>,
    headlights: raw[4] as Array<string>,
    things: (raw[5] as unknown[][]).map(unpackThing),
    stored: raw[6] as number,
    blocks: raw[7] as number,
  };
}

export function unpackLooks(raw: unknown[]): Looks {
  return {
    type: "Looks",
    invisible: raw[1] as Array<string>,
    coloured: raw[2] as Array<string>,
    colours: raw[3] as Array<number>,
  };
}

export function unpackNotice(raw: unknown[]): Notice {
  return {
    type: "Notice",
    text: raw[1] as string,
    sound: raw[2] as number,
    soundPath: raw[3] as string,
    at: raw[4] as Array<number>,
  };
}

export function unpackFitting(raw: unknown[]): Fitting {
  return {
    robot: raw[0] as string,
    x: raw[1] as number,
    y: raw[2] as number,
    z: raw[3] as number,
    yaw: raw[4] as number,
  };
}

export function unpackFittings(raw: unknown[]): Fittings {
  return {
    type: "Fittings",
    fittings: (raw[1] as unknown[][]).map(unpackFitting),
  };
}

export function unpackParts(raw: unknown[]): Parts {
  return {
    type: "Parts",
    robot: raw[1] as string,
    moves: raw[2] as Array<number>,
  };
}

export function unpackTrackedPerson(raw: unknown[]): TrackedPerson {
  return {
    name: raw[0] as string,
    head: raw[1] === null ? null : unpackStance(raw[1] as unknown[]),
    pelvis: raw[2] === null ? null : unpackStance(raw[2] as unknown[]),
    leftHand: raw[3] === null ? null : unpackStance(raw[3] as unknown[]),
    rightHand: raw[4] === null ? null : unpackStance(raw[4] as unknown[]),
    leftFoot: raw[5] === null ? null : unpackStance(raw[5] as unknown[]),
    rightFoot: raw[6] === null ? null : unpackStance(raw[6] as unknown[]),
    isPredicted: raw[7] as boolean,
  };
}

export function unpackTracked(raw: unknown[]): Tracked {
  return {
    type: "Tracked",
    people: (raw[1] as unknown[][]).map(unpackTrackedPerson),
    mapFromVicon: raw[2] as Array<number>,
  };
}

export function unpackCalibration(raw: unknown[]): Calibration {
  return {
    type: "Calibration",
    person: raw[1] as string,
    roomFromVicon: raw[2] as Array<number>,
    residualM: raw[3] as number | null,
    residualDeg: raw[4] as number | null,
  };
}

export function unpackMovements(raw: unknown[]): Movements {
  return {
    type: "Movements",
    names: raw[1] as Array<string>,
  };
}

export function unpackSurfaces(raw: unknown[]): Surfaces {
  return {
    type: "Surfaces",
    voxel: raw[1] as number,
  };
}

export function unpackLinkDelays(raw: unknown[]): LinkDelays {
  return {
    type: "LinkDelays",
    robots: raw[1] as Array<string>,
    seconds: raw[2] as Array<number>,
  };
}

export function unpackPictures(raw: unknown[]): Pictures {
  return {
    type: "Pictures",
    voxel: raw[1] as number,
  };
}

export function unpackLabButton(raw: unknown[]): LabButton {
  return {
    label: raw[0] as string,
    kind: raw[1] as "button" | "slider" | "switch",
    role: raw[2] as "admin" | "observer" | "operator",
    driver: raw[3] as string,
    low: raw[4] as number,
    high: raw[5] as number,
    step: raw[6] as number,
    value: raw[7] as number | null,
    isRunning: raw[8] as boolean,
    canCancel: raw[9] as boolean,
    hasFailed: raw[10] as boolean,
    status: raw[11] as string,
  };
}

export function unpackLabButtons(raw: unknown[]): LabButtons {
  return {
    type: "LabButtons",
    buttons: (raw[1] as unknown[][]).map(unpackLabButton),
  };
}

export function unpackDisplayChoice(raw: unknown[]): DisplayChoice {
  return {
    topic: raw[0] as string,
    field: raw[1] as string,
    kind: raw[2] as "" | "gauge" | "plot" | "text" | "trail" | "value",
    robot: raw[3] as string,
  };
}

export function unpackOfferedDisplay(raw: unknown[]): OfferedDisplay {
  return {
    choice: unpackDisplayChoice(raw[0] as unknown[]),
    label: raw[1] as string,
  };
}

export function unpackDisplays(raw: unknown[]): Displays {
  return {
    type: "Displays",
    offered: (raw[1] as unknown[][]).map(unpackOfferedDisplay),
    addingRole: raw[2] as string,
  };
}

export function unpackRecorderStatus(raw: unknown[]): RecorderStatus {
  return {
    type: "RecorderStatus",
    bag: raw[1] as string,
    seconds: raw[2] as number,
    trouble: raw[3] as string,
  };
}

export function unpackFrame(raw: unknown[]): Frame {
  return {
    number: raw[0] as number,
    events: (raw[1] as unknown[][]).flatMap(unpackEvent),
  };
}

export function unpackTile(raw: unknown[]): Tile {
  return {
    column: raw[0] as number,
    row: raw[1] as number,
    digest: raw[2] as number,
    data: raw[3] as Uint8Array,
  };
}

export function unpackTileBatch(raw: unknown[]): TileBatch {
  return {
    tiles: (raw[0] as unknown[][]).map(unpackTile),
    keys: raw[1] as Array<number> | null,
    textures: raw[2] as Uint8Array,
    waiting: raw[3] as number,
  };
}

export function unpackPicture(raw: unknown[]): Picture {
  return {
    robot: raw[0] as string,
    jpeg: raw[1] as Uint8Array,
    right: raw[2] as Uint8Array,
    number: raw[3] as number,
    age: raw[4] as number,
    waited: raw[5] as number,
  };
}

export function unpackVideoFrame(raw: unknown[]): VideoFrame {
  return {
    codec: raw[0] as string,
    isKey: raw[1] as boolean,
    isStereo: raw[2] as boolean,
    data: raw[3] as Uint8Array,
    sentAt: raw[4] as number,
    age: raw[5] as number,
  };
}

export function unpackSurfaceBatch(raw: unknown[]): SurfaceBatch {
  return {
    voxel: raw[0] as number,
    afresh: raw[1] as boolean,
    blocks: raw[2] as Uint8Array,
    waiting: raw[3] as number,
  };
}

export function unpackDisplayStatus(raw: unknown[]): DisplayStatus {
  return {
    choice: unpackDisplayChoice(raw[0] as unknown[]),
    form: raw[1] as "" | "gauge" | "level" | "picture" | "plot" | "text" | "trail" | "value",
    problem: raw[2] as string,
    lines: raw[3] as Array<string>,
    value: raw[4] as number | null,
    unit: raw[5] as string,
    low: raw[6] as number,
    high: raw[7] as number,
    series: raw[8] as Uint8Array,
  };
}

export function unpackSolids(raw: unknown[]): Solids {
  return {
    shape: raw[0] as "ball" | "box" | "cone" | "cylinder",
    places: raw[1] as Uint8Array,
    colours: raw[2] as Uint8Array,
  };
}

export function unpackVertices(raw: unknown[]): Vertices {
  return {
    places: raw[0] as Uint8Array,
    colours: raw[1] as Uint8Array,
  };
}

export function unpackFloatingText(raw: unknown[]): FloatingText {
  return {
    text: raw[0] as string,
    at: raw[1] as Array<number>,
    colour: raw[2] as Array<number>,
  };
}

export function unpackDisplayDrawing(raw: unknown[]): DisplayDrawing {
  return {
    choice: unpackDisplayChoice(raw[0] as unknown[]),
    solids: (raw[1] as unknown[][]).map(unpackSolids),
    points: unpackVertices(raw[2] as unknown[]),
    triangles: unpackVertices(raw[3] as unknown[]),
    texts: (raw[4] as unknown[][]).map(unpackFloatingText),
    picture: raw[5] as Uint8Array,
    picturePlace: raw[6] as Array<number>,
  };
}

export function unpackLiveTopic(raw: unknown[]): LiveTopic {
  return {
    name: raw[0] as string,
    messageType: raw[1] as string,
    numbers: raw[2] as Array<string>,
  };
}

export function unpackDisplayBatch(raw: unknown[]): DisplayBatch {
  return {
    statuses: (raw[0] as unknown[][]).map(unpackDisplayStatus),
    drawings: (raw[1] as unknown[][]).map(unpackDisplayDrawing),
    hasTopics: raw[2] as boolean,
    topics: (raw[3] as unknown[][]).map(unpackLiveTopic),
  };
}

/** Events of a newer server are skipped. */
function unpackEvent(raw: unknown[]): ServerEvent[] {
  switch (raw[0]) {
    case 32:
      return [unpackWelcome(raw)];
    case 33:
      return [unpackRefused(raw)];
    case 34:
      return [unpackReply(raw)];
    case 35:
      return [unpackRoster(raw)];
    case 36:
      return [unpackWorld(raw)];
    case 37:
      return [unpackState(raw)];
    case 38:
      return [unpackReadings(raw)];
    case 39:
      return [unpackProximity(raw)];
    case 40:
      return [unpackRoute(raw)];
    case 41:
      return [unpackRooms(raw)];
    case 42:
      return [unpackPong(raw)];
    case 43:
      return [unpackInvitation(raw)];
    case 44:
      return [unpackEmitted(raw)];
    case 45:
      return [unpackTracks(raw)];
    case 46:
      return [unpackCodeVoided(raw)];
    case 47:
      return [unpackAdminLink(raw)];
    case 48:
      return [unpackLogins(raw)];
    case 49:
      return [unpackDatagramOffer(raw)];
    case 72:
      return [unpackPeople(raw)];
    case 73:
      return [unpackAppearance(raw)];
    case 88:
      return [unpackScene(raw)];
    case 89:
      return [unpackRobotMeshes(raw)];
    case 90:
      return [unpackSceneChanges(raw)];
    case 104:
      return [unpackFacing(raw)];
    case 105:
      return [unpackCameras(raw)];
    case 106:
      return [unpackLights(raw)];
    case 120:
      return [unpackPlayback(raw)];
    case 121:
      return [unpackOverview(raw)];
    case 122:
      return [unpackTrial(raw)];
    case 123:
      return [unpackConsole(raw)];
    case 136:
      return [unpackAreas(raw)];
    case 137:
      return [unpackHouse(raw)];
    case 138:
      return [unpackLooks(raw)];
    case 139:
      return [unpackNotice(raw)];
    case 140:
      return [unpackFittings(raw)];
    case 141:
      return [unpackParts(raw)];
    case 152:
      return [unpackTracked(raw)];
    case 153:
      return [unpackCalibration(raw)];
    case 154:
      return [unpackMovements(raw)];
    case 168:
      return [unpackSurfaces(raw)];
    case 169:
      return [unpackLinkDelays(raw)];
    case 170:
      return [unpackPictures(raw)];
    case 180:
      return [unpackLabButtons(raw)];
    case 188:
      return [unpackDisplays(raw)];
    case 194:
      return [unpackRecorderStatus(raw)];
    default:
      return [];
  }
}
