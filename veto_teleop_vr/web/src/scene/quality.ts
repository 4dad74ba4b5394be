export interface Quality {
  /** Whether the processor does the drawing. */
  software: boolean;
  antialias: boolean;
  /** The most pixels to draw. */
  pixels: number;
  /** Whether to rest between frames, to leave the processor to the controls and the robots. */
  paced: boolean;
  /** Whether slow frames may lower the settings. */
  adaptive: boolean;
}

const HIGH_PIXELS = 3840 * 2160;
const LOW_PIXELS = 800 * 450;
export const MIN_PIXELS = 640 * 360;

/** From `?quality=high|low`, else from the kind of renderer. */
export function chooseQuality(): Quality {
  const asked = new URLSearchParams(location.search).get("quality");
  const software = rendersInSoftware();
  if (asked === "high") {
    return { software, antialias: true, pixels: HIGH_PIXELS, paced: software, adaptive: false };
  }
  if (asked === "low")
    return { software, antialias: false, pixels: MIN_PIXELS, paced: true, adaptive: false };
  const pixels = software ? LOW_PIXELS : HIGH_PIXELS;
  return { software, antialias: !software, pixels, paced: software, adaptive: true };
}

/** Asks a throw-away context, since antialiasing is fixed when the real one is made. */
function rendersInSoftware(): boolean {
  const gl = document.createElement("canvas").getContext("webgl2");
  if (!gl) return true;
  const info = gl.getExtension("WEBGL_debug_renderer_info");
  const name = String(gl.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|softpipe|software|basic render/i.test(name);
}
