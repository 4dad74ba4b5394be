import type { App } from "./app";
import { fixOf } from "./core/control/briefing";
import { standingOf } from "./core/control/standing";
import type { Lab } from "./core/state/lab";
import type { TrackedRobot } from "./core/state/robot";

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
    standing: standingOf(robot, lab),
    fix: state && fixOf(state),
    hold: state?.hold,
    source: state?.source,
    lateral: state?.lateral,
    phase: lab.routeOf(robot)?.phase,
    driver: info.driverName,
  };
}

function snapshot(app: App) {
  const { viewport, link, lab, operator, scenery, viewSwitcher, headset } = app;
  const { live } = scenery.level;
  const { info, domElement } = viewport.renderer;
  const robots = [...lab.robots.values()].map((robot) => [robot.name, describe(robot, lab)]);
  return {
    link: link.status,
    linkFrames: link.frames,
    datagrams: link.datagrams.isLive,
    frames: viewport.frames,
    operatorId: lab.operatorId,
    role: link.role,
    ...headset.probe(),
    ...Object.assign({}, ...app.features.map((feature) => feature.probe?.())),
    drawCalls: info.render.calls,
    triangles: info.render.triangles,
    resolution: [domElement.width, domElement.height],
    levelLoaded: scenery.level.loaded,
    hasScan: !!scenery.level.getObjectByName("scan"),
    tiles: { shown: live.size, swaps: live.swaps, rises: live.rises, bytes: live.link.bytes },
    rooms: lab.rooms.map((room) => room.name),
    roomLabels: scenery.rooms.drawn,
    view: headset.presenting ? "vr" : viewSwitcher.current,
    eye: app.shared.body.head.position.toArray(),
    selected: operator.selected?.name ?? null,
    lease: lab.leased?.name ?? null,
    driving: operator.pilot.driving,
    aiming: operator.aim.active,
    aimingFor: operator.aim.active ? operator.aim.purpose : null,
    aim: operator.aim.goal ? { ...operator.aim.goal } : null,
    going: !!operator.ownGoal.sent,
    alert: app.briefing.alert?.title ?? null,
    ...scenery.routes.drawn,
    spheres: scenery.spheres.drawn,
    tracks: scenery.tracks.drawn,
    walkers: scenery.walkers.size,
    panes: scenery.panes.shown,
    rays: scenery.rays.drawn,
    robots: Object.fromEntries(robots),
  };
}
