import type { App } from "./app";

/** Publishes `window.veto`, a snapshot for tests and bug reports that can command nothing. */
export function installProbe(app: App): void {
  Object.defineProperty(window, "veto", { get: () => snapshot(app) });
}

function snapshot(app: App) {
  const { stage, link, lab, operator, scenery, director, headset } = app;
  const { info, domElement } = stage.renderer;
  const robots = [...lab.robots.values()].map(({ name, pose, state, info }) => [
    name,
    {
      ...pose,
      live: !!state,
      stopped: !!state?.stopped,
      hold: state?.hold,
      driver: info.driverName,
    },
  ]);
  return {
    link: link.status,
    linkFrames: link.frames,
    frames: stage.frames,
    xrFrames: headset.frames,
    drawCalls: info.render.calls,
    triangles: info.render.triangles,
    resolution: [domElement.width, domElement.height],
    levelLoaded: scenery.level.loaded,
    view: headset.presenting ? "vr" : director.current,
    eye: (headset.presenting ? headset.rig.head : stage.camera.position).toArray(),
    selected: operator.selected?.name ?? null,
    lease: lab.leased?.name ?? null,
    driving: operator.pilot.driving,
    alert: app.alert?.title ?? null,
    spheres: scenery.spheres.drawn,
    rays: scenery.rays.drawn,
    robots: Object.fromEntries(robots),
  };
}
