import type { App } from "./app";
import type { Lab } from "./lab/lab";
import type { TrackedRobot } from "./lab/robot";

/** Publishes `window.veto`, a snapshot for tests and bug reports that can command nothing. */
export function installProbe(app: App): void {
  Object.defineProperty(window, "veto", { get: () => snapshot(app) });
}

function describe(robot: TrackedRobot, lab: Lab) {
  const { pose, state, info } = robot;
  return {
    ...pose,
    live: !!state,
    stopped: !!state?.stopped,
    hold: state?.hold,
    source: state?.source,
    phase: lab.routeOf(robot)?.phase,
    driver: info.driverName,
  };
}

function snapshot(app: App) {
  const { stage, link, lab, operator, scenery, director, headset } = app;
  const { info, domElement } = stage.renderer;
  const robots = [...lab.robots.values()].map((robot) => [robot.name, describe(robot, lab)]);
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
    aiming: operator.aim.active,
    aim: operator.aim.goal ? { ...operator.aim.goal } : null,
    going: !!operator.errand.sent,
    alert: app.briefing.alert?.title ?? null,
    ...scenery.routes.drawn,
    spheres: scenery.spheres.drawn,
    rays: scenery.rays.drawn,
    robots: Object.fromEntries(robots),
  };
}
