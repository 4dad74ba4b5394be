import {
  Color,
  DirectionalLight,
  HemisphereLight,
  PerspectiveCamera,
  Scene,
  WebGLRenderer,
} from "three";
import { UP } from "./frames";
import { Pacer } from "./pacer";
import type { Quality } from "./quality";

const MAX_PIXEL_RATIO = 2;

/** The renderer, the camera and the lights. */
export class Stage {
  readonly renderer: WebGLRenderer;
  readonly scene = new Scene();
  readonly camera = new PerspectiveCamera();
  readonly pacer: Pacer;
  frames = 0;
  private resized = true;

  constructor(
    canvas: HTMLCanvasElement,
    readonly quality: Quality,
  ) {
    this.renderer = new WebGLRenderer({ canvas, antialias: quality.antialias });
    this.renderer.xr.enabled = true;
    const resize = () => {
      this.resized = true;
    };
    this.pacer = new Pacer(this.renderer.getContext() as WebGL2RenderingContext, quality, resize);
    addEventListener("resize", resize);
    this.renderer.xr.addEventListener("sessionend", resize);

    this.camera.up.copy(UP);
    const sky = new HemisphereLight(0xffffff, 0xdad6d0, 2.45);
    sky.position.copy(UP);
    const key = new DirectionalLight(0xfff3e2, 0.95);
    key.position.set(-0.55, -0.3, 0.8);
    this.scene.background = new Color(0x0d1420);
    this.scene.add(sky, key);
  }

  /** Resizing clears the canvas, so it waits for the start of a frame. */
  fit(): void {
    if (!this.resized || this.renderer.xr.isPresenting) return;
    this.resized = false;
    const [width, height] = [Math.max(1, innerWidth), Math.max(1, innerHeight)];
    const affordable = Math.sqrt(this.quality.pixels / (width * height));
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, MAX_PIXEL_RATIO, affordable));
    this.renderer.setSize(width, height, false);
    this.camera.aspect = width / height;
  }

  draw(): void {
    this.renderer.render(this.scene, this.camera);
    this.frames++;
  }
}
