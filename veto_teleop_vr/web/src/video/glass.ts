import { DoubleSide, Mesh, NoColorSpace, PlaneGeometry, ShaderMaterial, Texture } from "three";
import { font, INK, paintable, shortened } from "../scene/painting";
import type { Caption } from "./caption";

const STRIP = { width: 768, height: 64, margin: 18 };
/** The caption's height, for a screen one wide. */
export const STRIP_SHARE = STRIP.height / STRIP.width;

const VERTEX = `
uniform float pull;
varying vec2 spot;
void main() {
  spot = uv;
  // Sliding a point along its line of sight changes only what it is in front of.
  vec4 seen = modelViewMatrix * vec4(position, 1.0);
  gl_Position = projectionMatrix * vec4(seen.xyz * pull, 1.0);
}`;

// Both textures hold sRGB, and it goes to the display as it is.
const FRAGMENT = `
uniform sampler2D picture, strip;
uniform float height, brightness, shift;
uniform bool stale;
varying vec2 spot;
const float STRIP = ${STRIP_SHARE.toFixed(5)}, RIM = 0.009, CORNER = 0.025;
void main() {
  // From behind, it is still the right way round.
  vec2 at = vec2(gl_FrontFacing ? spot.x : 1.0 - spot.x, spot.y * height);
  vec2 middle = vec2(0.5, height / 2.0);
  float outside = length(max(abs(at - middle) - middle + CORNER, 0.0)) - CORNER;
  vec3 words = texture2D(strip, vec2(at.x, at.y / STRIP)).rgb;
  vec2 within = vec2(at.x, (height - at.y) / (height - STRIP)) - 0.5;
  within = within * (1.0 - 2.0 * abs(shift)) + vec2(0.5 + shift, 0.5);
  vec3 view = texture2D(picture, within).rgb * brightness;
  if (outside > 0.0) discard;
  if (stale) view = vec3(dot(view, vec3(0.11, 0.2, 0.04)) + 0.1 * step(0.5, fract((at.x - at.y) * 12.0)));
  vec3 rim = stale ? vec3(1.0, 0.71, 0.28) : vec3(0.32, 0.78, 1.0);
  gl_FragColor = vec4(outside > -RIM ? rim : at.y < STRIP ? words : view, 1.0);
}`;

/** The caption as a texture, which both eyes share. */
export class Strip {
  readonly painting = paintable(STRIP.width, STRIP.height);
  private written = "";

  constructor() {
    this.painting.texture.colorSpace = NoColorSpace;
  }

  write({ subject, state, live }: Caption): void {
    if (this.written === subject + state) return;
    this.written = subject + state;
    const { pen, texture } = this.painting;
    const { width, height, margin } = STRIP;
    pen.fillStyle = live ? "#0d1420" : "#ffb547";
    pen.fillRect(0, 0, width, height);
    pen.font = font(36);
    pen.textAlign = "right";
    pen.fillStyle = live ? "#3ddc97" : "#1d1403";
    pen.fillText(state, width - margin, height / 2);
    const room = width - pen.measureText(state).width - 3 * margin;
    pen.textAlign = "left";
    if (live) pen.fillStyle = INK;
    pen.fillText(shortened(pen, subject, room), margin, height / 2);
    texture.needsUpdate = true;
  }
}

/** One eye's picture with its rim and caption, in one draw call. Its origin is its lower edge. */
export class Glass extends Mesh<PlaneGeometry, ShaderMaterial> {
  readonly uniforms;
  private shown: ImageBitmap | undefined;
  private size = "";

  constructor(strip: Strip) {
    const uniforms = {
      picture: { value: null as Texture | null },
      strip: { value: strip.painting.texture },
      height: { value: 1 },
      brightness: { value: 0 },
      stale: { value: true },
      pull: { value: 1 },
      shift: { value: 0 },
    };
    const shaders = { vertexShader: VERTEX, fragmentShader: FRAGMENT };
    super(
      new PlaneGeometry().translate(0, 0.5, 0),
      new ShaderMaterial({ ...shaders, uniforms, side: DoubleSide }),
    );
    this.uniforms = uniforms;
  }

  show(bitmap: ImageBitmap | undefined, stale: boolean, height: number): void {
    const { uniforms } = this;
    uniforms.stale.value = stale;
    uniforms.brightness.value = bitmap ? 1 : 0;
    uniforms.height.value = this.scale.y = height;
    if (bitmap === this.shown) return;
    this.shown = bitmap;
    const { picture } = uniforms;
    const size = `${bitmap?.width} ${bitmap?.height}`;
    // A texture's storage cannot be resized.
    if (size !== this.size) {
      picture.value?.dispose();
      picture.value = bitmap ? Object.assign(new Texture(), { flipY: false }) : null;
    }
    this.size = size;
    if (picture.value) Object.assign(picture.value, { image: bitmap, needsUpdate: true });
  }
}
