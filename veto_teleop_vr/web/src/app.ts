import { Vector3 } from "three";
import {
  type Alert,
  type Briefing,
  fixNote,
  fixOf,
  hazardNote,
  journeyNote,
  warning,
} from "./core/control/briefing";
import { currentAlert, nextStep, type Phrase } from "./core/control/guidance";
import { crawlingNote, pausedNote, runawayAlarm, slowingNote } from "./core/control/hold-messages";
import { Operator } from "./core/control/operator";
import { conditionOf, standingOf } from "./core/control/standing";
import type { Feature, Services } from "./core/feature";
import { watchGestures } from "./core/input/gestures";
import { Inputs } from "./core/input/inputs";
import { GoalPointer } from "./core/input/pointer";
import { KeyRouter, type Stopper } from "./core/input/router";
import { Connection } from "./core/link/connection";
import { accessKey, operatorName } from "./core/link/identity";
import { Building } from "./core/render/building";
import type { Ground } from "./core/render/floor";
import type { Viewpoint } from "./core/render/frames";
import { Scenery } from "./core/render/scenery";
import type { Viewport } from "./core/render/viewport";
import { SharedState } from "./core/shared";
import { Lab } from "./core/state/lab";
import { byId, setShown, setText } from "./core/ui/dom";
import { HelpSheet } from "./core/ui/help";
import { Hud } from "./core/ui/hud";
import type { LoadingScreen } from "./core/ui/loading-screen";
import { Naming } from "./core/ui/naming";
import { openArea } from "./core/ui/open-area";
import { ViewSwitcher } from "./core/views/switcher";
import type { Surroundings } from "./core/views/view";
import { Headset } from "./core/xr/headset";
import { FEATURES } from "./features/index";

const HUD_PERIOD_MS = 100;
const SETTLE_MS = 1000;
const LONGEST_STEP_S = 0.5;

/** Joins the link, the controls and the picture. Only the picture waits for frames. */
export class App implements Services {
  readonly shared = new SharedState();
  readonly features: Feature[];
  readonly lab = new Lab();
  readonly link: Connection;
  readonly operator: Operator;
  readonly scenery: Scenery;
  readonly viewSwitcher: ViewSwitcher;
  readonly headset: Headset;
  readonly keys: KeyRouter;
  private readonly naming: Naming;
  private readonly inputs: Inputs;
  private readonly pointer: GoalPointer;
  private readonly hud: Hud;
  private drawnAt = 0;
  private changedAt = 0;
  private look = "";

  constructor(
    readonly viewport: Viewport,
    private readonly loadingScreen: LoadingScreen,
  ) {
    this.link = new Connection(accessKey, operatorName());
    this.operator = new Operator(this.link, this.lab);
    this.scenery = new Scenery(new Building(viewport.quality));
    this.viewSwitcher = new ViewSwitcher(viewport.camera);
    this.headset = new Headset(this);
    this.keys = new KeyRouter(this.stopper);
    this.naming = new Naming(this.link, this.shared);
    new HelpSheet(this.keys, this.naming);
    this.inputs = new Inputs(this.operator, this.viewSwitcher, this.keys);
    this.shared.notes.push(() => this.operator.stops.question);
    this.pointer = new GoalPointer(byId("view"), this.operator, viewport.camera, () => this.ground);
    this.hud = new Hud(this.lab, this.operator, this.viewSwitcher, this.headset, this.shared);
    this.features = FEATURES.map((Part) => new Part(this));
  }

  start(): void {
    const { viewport, lab, operator, viewSwitcher, pointer } = this;
    const canvas = viewport.renderer.domElement;
    viewport.scene.add(this.scenery);
    watchGestures(byId("view"), {
      drag: (dx, dy) =>
        pointer.setsHeading ||
        this.features.some((part) => part.ownsDrag) ||
        viewSwitcher.drag(dx, dy),
      zoom: (factor) => viewSwitcher.zoom(factor),
      tap: (event) => this.onTap(event),
    });
    canvas.addEventListener("webglcontextlost", () => operator.interrupt());

    // The lab listens first, so that the others see it up to date.
    for (const listener of [lab, operator, this.scenery, ...this.features])
      this.link.listen(listener);
    this.link.start();
    operator.start();
    setInterval(() => this.updatePage(), HUD_PERIOD_MS);
    viewport.renderer.setAnimationLoop((_time, frame) => this.onFrame(frame));
  }

  get briefing(): Briefing {
    const { lab, operator } = this;
    return {
      step: this.step,
      alarm: runawayAlarm(lab),
      alert: this.alert,
      paused: pausedNote(operator.selected),
      crawling: crawlingNote(operator.selected),
      fix: fixNote(operator),
      hazard: hazardNote(operator.selected),
      journey: journeyNote(lab, operator),
      slowing: slowingNote(operator.selected),
      saving: operator.saving.note,
    };
  }

  private get stopper(): Stopper {
    const { operator } = this;
    return {
      stop: (all) => (all ? operator.stopAll() : operator.stop()),
      get isUrgent() {
        return operator.canCancelGoal;
      },
    };
  }

  private get step(): Phrase {
    const { headset } = this;
    if (this.shared.tool) return this.shared.tool.step;
    if (headset.presenting) return headset.step;
    if (this.link.role === "observer") return ["You are watching. You can stop any robot"];
    return nextStep(this.operator, this.viewSwitcher.current === "walk");
  }

  private get alert(): Alert | undefined {
    const { problem } = this.scenery.level;
    const alert = currentAlert(this.link.status, this.operator);
    if (alert || !problem) return alert;
    return warning("The building did not load", problem);
  }

  get ground(): Ground {
    const fromAbove = (this.headset.presenting ? this.headset : this.viewSwitcher).fromAbove;
    const { level } = this.scenery;
    const barriers = fromAbove ? undefined : level.barriers;
    return { places: this.lab.namedPlaces, barriers, isExplored: (x, y) => level.isExplored(x, y) };
  }

  private onTap(event: PointerEvent): void {
    const { lab, operator, viewSwitcher } = this;
    if (this.shared.tool) return;
    if (operator.aim.active) this.pointer.tap(event);
    else if (!operator.pilot.driving && !operator.ownGoal.sent) {
      const robot = viewSwitcher.robotAt(lab.robots.values(), event.clientX, event.clientY);
      if (robot) operator.select(robot.name);
    }
  }

  private updatePage(): void {
    const { link, loadingScreen } = this;
    const { level } = this.scenery;
    for (const feature of this.features) feature.tick?.();
    this.hud.update(this.briefing);
    this.naming.update();
    // Stop stands over the loading screen too, as long as a press would reach the lab.
    setShown(byId("stops"), link.status === "open" || !loadingScreen.isDown);
    setText(byId("stop-key"), this.keys.stopKey);
    // The view must not slide from under a pointer that is editing or aiming.
    if (!this.shared.tool && !this.operator.aim.active) this.viewSwitcher.openArea = openArea();
    if (link.status === "refused") {
      loadingScreen.askForCode("The lab refused this page", link.refusal);
    } else if (this.viewport.renderer.getContext().isContextLost()) {
      this.operator.interrupt();
      loadingScreen.fail(
        "The 3D view was lost",
        "The browser took the graphics away from this page.",
      );
    } else if (level.loaded || level.problem) loadingScreen.lift();
    else if (link.status === "open") loadingScreen.wait("Loading the building");
    else if (link.status === "lost")
      loadingScreen.wait("Cannot reach the lab", "Is VETO running? Trying again…");
    else loadingScreen.wait("Connecting");
  }

  private onFrame(frame: XRFrame | undefined): void {
    const { viewport, lab, operator, viewSwitcher, headset } = this;
    const now = performance.now();
    if (!lab.world) return;
    if (!frame && (headset.presenting || !viewport.pacer.isDue(now, this.isLively(now)))) return;
    const seconds = Math.min((now - this.drawnAt) / 1000, LONGEST_STEP_S);
    this.drawnAt = now;

    viewport.fit();
    for (const robot of lab.robots.values()) robot.advance(seconds, lab.pace);
    const surroundings: Surroundings = {
      robot: operator.selected,
      barriers: this.scenery.level.barriers,
      bounds: lab.world.bounds,
      walk: this.inputs.walk,
      guide: this.shared.guide,
    };
    const viewpoint = frame
      ? headset.update(frame, surroundings, this.ground, seconds)
      : viewSwitcher.update(surroundings, this.inputs.look, seconds);
    if (!viewpoint) return;
    if (!frame) this.updateFlatBody(viewpoint);
    this.scenery.update(lab, operator, viewpoint);
    for (const feature of this.features) feature.update?.(viewpoint, seconds);
    if (frame || !(this.shared.cameraOnly || this.shared.form)) viewport.draw();
    if (!frame) viewport.pacer.drew(now);
  }

  private updateFlatBody({ position, orientation }: Viewpoint): void {
    const { body } = this.shared;
    this.pointer.update();
    Object.assign(body, {
      inVr: false,
      stands: false,
      scale: 1,
      left: undefined,
      right: undefined,
    });
    body.head.position.copy(position);
    body.head.orientation.copy(orientation);
    const { goal } = this.operator.aim;
    body.pointer = goal && { from: body.head.position, to: new Vector3(goal.x, goal.y, 0) };
  }

  private isLively(now: number): boolean {
    const { operator, viewSwitcher, lab, scenery } = this;
    const robots = [...lab.robots.values()];
    const standings = robots.map((robot) => standingOf(robot, lab));
    const look = [
      scenery.level.loaded,
      operator.selected?.name,
      operator.showsRays,
      JSON.stringify(viewSwitcher.openArea),
      standings,
      robots.map(({ state }) => state && fixOf(state)),
      robots.map(conditionOf),
      lab.movers.map(({ x, y, faded }) => [x.toFixed(2), y.toFixed(2), faded.toFixed(1)]),
      lab.world?.bounds,
      lab.looksVersion,
      robots.map((robot) => lab.routeOf(robot)?.phase),
      JSON.stringify(operator.aim.goal),
      this.features.map((feature) => feature.look),
    ].join();
    const moving =
      viewSwitcher.active || operator.pilot.driving || robots.some((robot) => robot.moving);
    if (moving || scenery.level.live.isChanging || look !== this.look) this.changedAt = now;
    this.look = look;
    return now - this.changedAt < SETTLE_MS;
  }
}
