import {
  Color,
  DirectionalLight,
  HemisphereLight,
  PerspectiveCamera,
  Scene,
  WebGLRenderer,
} from "three";
import { Budget } from "./budget";
import { UP } from "./frames";
import { Pacer, type Quality } from "./quality";

/**
 * Shows copies of finished frames in place of the WebGL canvas. Without a GPU, the browser
 * blocks the page until a visible WebGL canvas is drawn, for longer than a robot waits for a
 * command. A hidden one is drawn in the background.
 */
export class Mirror {
  private readonly canvas = document.createElement("canvas");
  private readonly pen = this.canvas.getContext("2d", { alpha: false });

  constructor(private readonly source: HTMLCanvasElement) {
    source.after(this.canvas);
    this.cover(true);
  }

  cover(covered: boolean): void {
    this.source.hidden = covered;
    this.canvas.hidden = !covered;
  }

  copy(): void {
    const { canvas, source } = this;
    if (canvas.width !== source.width) canvas.width = source.width;
    if (canvas.height !== source.height) canvas.height = source.height;
    this.pen?.drawImage(source, 0, 0);
  }
}

const MAX_PIXEL_RATIO = 2;
export const LIGHTS = {
  night: 0x0d1420,
  sky: 0xffffff,
  ground: 0xdad6d0,
  skyStrength: 2.45,
  key: 0xfff3e2,
  keyStrength: 0.95,
  keyFrom: [-0.55, -0.3, 0.8],
};

/** The renderer, the camera and the lights. */
export class Viewport {
  readonly renderer: WebGLRenderer;
  readonly scene = new Scene();
  readonly camera = new PerspectiveCamera();
  readonly pacer: Pacer;
  readonly budget = new Budget();
  frames = 0;
  private resized = true;
  private fittedPixels = 0;

  constructor(
    canvas: HTMLCanvasElement,
    readonly quality: Quality,
  ) {
    const { antialias, software } = quality;
    const mirror = software ? new Mirror(canvas) : undefined;
    this.renderer = new WebGLRenderer({ canvas, antialias, preserveDrawingBuffer: software });
    this.renderer.xr.enabled = true;
    const resize = () => {
      this.resized = true;
    };
    const gl = this.renderer.getContext() as WebGL2RenderingContext;
    this.pacer = new Pacer(gl, quality, () => mirror?.copy());
    addEventListener("resize", resize);
    this.renderer.xr.addEventListener("sessionstart", () => mirror?.cover(false));
    this.renderer.xr.addEventListener("sessionend", () => {
      mirror?.cover(true);
      resize();
    });

    this.camera.up.copy(UP);
    const sky = new HemisphereLight(LIGHTS.sky, LIGHTS.ground, LIGHTS.skyStrength);
    sky.position.copy(UP);
    const key = new DirectionalLight(LIGHTS.key, LIGHTS.keyStrength);
    key.position.fromArray(LIGHTS.keyFrom);
    this.scene.background = new Color(LIGHTS.night);
    this.scene.add(sky, key);
  }

  /** Resizing clears the canvas, so it waits for the start of a frame. */
  fit(): void {
    const { pixels } = this.pacer;
    if (this.renderer.xr.isPresenting || (!this.resized && pixels === this.fittedPixels)) return;
    this.fittedPixels = pixels;
    this.resized = false;
    const [width, height] = [Math.max(1, innerWidth), Math.max(1, innerHeight)];
    const affordable = Math.sqrt(pixels / (width * height));
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO, affordable);
    this.renderer.setDrawingBufferSize(width, height, ratio);
    this.camera.aspect = width / height;
  }

  draw(): void {
    this.renderer.render(this.scene, this.camera);
    if (this.renderer.xr.isPresenting)
      this.budget.note(this.renderer.info.render, performance.now());
    else this.budget.lift();
    this.frames++;
  }
}
