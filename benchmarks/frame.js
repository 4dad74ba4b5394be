// Runs before the page: an emulated headset, and a count of what reaches WebGL in each frame.
window.headset = new IWER.XRDevice(IWER.metaQuest3, { stereoEnabled: true });
headset.installRuntime({ forceInstall: true });

const counted = { calls: 0, triangles: 0 };
const gl = WebGL2RenderingContext.prototype;
// Where each function has its count of vertices and of instances. Only the counts are wanted, and
// software rendering is slow, so nothing is drawn.
for (const [name, vertices, instances] of [
  ["drawArrays", 2],
  ["drawElements", 1],
  ["drawArraysInstanced", 2, 3],
  ["drawElementsInstanced", 1, 4],
]) {
  gl[name] = (...given) => {
    counted.calls++;
    if (given[0] === gl.TRIANGLES) counted.triangles += (given[vertices] / 3) * (given[instances] ?? 1);
  };
}
gl.clear = () => {};
// Nor is the compositor, which would take a core from the robots.
window.requestAnimationFrame = (step) => setTimeout(() => step(performance.now()), 60);
window.cancelAnimationFrame = (handle) => clearTimeout(handle);
const { getExtension } = gl;
gl.getExtension = function (name) {
  return name === "WEBGL_multi_draw" ? null : getExtension.call(this, name);
};

// Four bytes a texel, and a third more for mipmaps.
const textures = new Map();
const { deleteTexture, texImage2D, texStorage2D } = gl;
function noteTexture(context, bytes) {
  textures.set(context.getParameter(context.TEXTURE_BINDING_2D), bytes);
}
gl.texStorage2D = function (target, levels, format, width, height) {
  noteTexture(this, width * height * 4 * (levels > 1 ? 4 / 3 : 1));
  texStorage2D.call(this, target, levels, format, width, height);
};
gl.texImage2D = function (...given) {
  const { width, height } = given.length === 6 ? given[5] : { width: given[3], height: given[4] };
  if (given[0] === this.TEXTURE_2D && !given[1]) noteTexture(this, (width * height * 16) / 3);
  texImage2D.apply(this, given);
};
gl.deleteTexture = function (texture) {
  textures.delete(texture);
  deleteTexture.call(this, texture);
};
window.textureBytes = () => [...textures.values()].reduce((sum, bytes) => sum + bytes, 0);

async function frames(count) {
  const end = veto.frames + count;
  while (veto.frames < end) await new Promise((resolve) => setTimeout(resolve, 10));
}

/** The most calls and triangles in a frame, for both eyes, while the head looks all around. */
window.busiestFrame = async () => {
  const most = { calls: 0, triangles: 0 };
  for (let eighth = 1; eighth <= 8; eighth++) {
    const half = (eighth * Math.PI) / 8;
    headset.quaternion.set(0, Math.sin(half), 0, Math.cos(half));
    await frames(1);
    Object.assign(counted, { calls: 0, triangles: 0 });
    const first = veto.frames;
    await frames(1);
    for (const key in most) most[key] = Math.max(most[key], counted[key] / (veto.frames - first));
  }
  return most;
};

/** Points the right hand at a button of the dock or the menu, and pinches. */
window.choose = async (board, label) => {
  const hand = headset.hands.right;
  const button = veto[board].items.find((item) => item.label === label);
  if (!button) throw new Error(`The ${board} has no ${label}.`);
  const [x, y, z] = button.at.map((value, axis) => value - hand.position.vec3[axis]);
  const [yaw, pitch] = [Math.atan2(-x, -z) / 2, Math.atan2(y, Math.hypot(x, z)) / 2];
  const [sy, cy, sp, cp] = [Math.sin(yaw), Math.cos(yaw), Math.sin(pitch), Math.cos(pitch)];
  hand.quaternion.set(cy * sp, sy * cp, -sy * sp, cy * cp);
  for (const pinch of [0, 1, 0]) {
    hand.updatePinchValue(pinch);
    await frames(4);
  }
};
