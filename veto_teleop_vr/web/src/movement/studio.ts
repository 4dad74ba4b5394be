import { Vector3 } from "three";
import type { Joints } from "../body/joints";
import type { Senses } from "../body/skeleton";
import type { MenuItem } from "../cockpit";
import { type Alert, calm, warning } from "../control/alert";
import type { Services } from "../feature";
import { ask } from "../link/http";
import type { Sculptor } from "../people/sculptor";
import { direction, facing } from "../scene/frames";
import type { Viewpoint } from "../scene/viewpoint";
import { clockText } from "../ui/clock";
import { Chart } from "./chart";
import { Panel, placeOf } from "./panel";
import { Player } from "./player";
import { LONGEST_S, Recorder } from "./recorder";

export const YOU = "yourself";
const AHEAD_M = { inVr: 2, onScreen: 4 };

/** Records bodies, keeps that in the lab, and plays it back. */
export class Studio {
  names: string[] = [];
  private recorder: Recorder | undefined;
  /** One that the lab did not take is kept, to try again. */
  private unsaved: Recorder | undefined;
  private player: Player | undefined;
  private isPlaced = false;
  private chart: Chart | undefined;
  private readonly panel = new Panel();
  private trouble = "";

  constructor(
    private readonly services: Services,
    private readonly performers: () => Map<string, [Joints, Senses]>,
  ) {
    const items = () => (this.player ? [{ label: placeOf(this.player) }] : []);
    services.cockpit.menu.push({ title: "Movement", items: () => [...this.items, ...items()] });
    services.cockpit.notes.push(() => this.note);
  }

  get look(): number | undefined {
    const isRunning = this.recorder || this.player?.isPlaying;
    return isRunning ? performance.now() : this.player?.frame;
  }

  tick(): void {
    const { player, chart } = this;
    if (this.recorder && this.recorder.seconds >= LONGEST_S) void this.save(this.recorder);
    if (player) chart?.show(player);
    this.panel.update(this.services.cockpit.cameraOnly ? [] : this.items, player, chart?.canvas);
  }

  update(clay: Sculptor, viewpoint: Viewpoint, seconds: number): void {
    const { recorder, player, chart } = this;
    const performer = recorder && this.performers().get(recorder.who);
    if (performer) recorder.note(...performer);
    if (chart) chart.visible = !!player && this.services.cockpit.body.inVr;
    if (!player || !chart) return;
    if (!this.isPlaced) this.place(player, chart, viewpoint);
    player.advance(seconds);
    player.draw(clay);
  }

  probe(): object {
    const { names, recorder, player } = this;
    return {
      names,
      recorded: recorder?.seconds ?? null,
      playback: player && {
        name: player.name,
        frame: player.frame,
        frames: player.count,
        isPlaying: player.isPlaying,
        head: player.joints.head.toArray(),
        measures: player.movement.measures.map(({ kind, name }) => `${kind} ${name}`),
      },
    };
  }

  private get note(): (Alert & { choices: MenuItem[] }) | undefined {
    const { recorder, unsaved } = this;
    if (recorder) {
      const choices = [{ label: "Save", act: () => void this.save(recorder) }];
      return { ...calm(`Recording ${recorder.who}`, clockText(recorder.seconds)), choices };
    }
    if (!unsaved) return undefined;
    const discard = () => {
      this.unsaved = undefined;
    };
    const choices = [
      { label: "Try again", act: () => void this.save(unsaved) },
      { label: "Discard", act: discard },
    ];
    return { ...warning("The movement was not saved", this.trouble), choices };
  }

  private get items(): MenuItem[] {
    const { recorder, player } = this;
    if (recorder) return [{ label: "Stop and save", act: () => void this.save(recorder) }];
    if (player) {
      const toggle = () => {
        player.isPlaying = !player.isPlaying;
      };
      const close = () => {
        this.player = undefined;
      };
      return [
        { label: "Frame back", act: () => player.seek(player.frame - 1) },
        { label: "Frame on", act: () => player.seek(player.frame + 1) },
        { label: player.isPlaying ? "Pause" : "Play", act: toggle },
        { label: "Close playback", act: close },
      ];
    }
    const mayRecord = this.services.link.role !== "observer" && !this.unsaved;
    return [
      ...[...(mayRecord ? this.performers().keys() : [])].map((who) => ({
        label: `Record ${who}`,
        act: () => this.record(who),
      })),
      ...this.names.map((name) => ({ label: `Play ${name}`, act: () => void this.open(name) })),
    ];
  }

  private record(who: string): void {
    this.recorder = new Recorder(who);
    this.services.cockpit.immersion?.closeMenu();
  }

  private async save(recorder: Recorder): Promise<void> {
    const { key, link, cockpit } = this.services;
    this.recorder = this.unsaved = undefined;
    const query = new URLSearchParams({ name: recorder.who === YOU ? link.name : recorder.who });
    try {
      const { name } = await (await ask("POST", `movements?${query}`, key, recorder.file)).json();
      cockpit.tell(calm("The movement is saved", name));
    } catch (error) {
      this.unsaved = recorder;
      this.trouble = (error as Error).message;
    }
  }

  private async open(name: string): Promise<void> {
    const { key, cockpit, stage } = this.services;
    try {
      const response = await ask("GET", `movements/${encodeURIComponent(name)}`, key);
      this.player = new Player(name, await response.json());
      this.isPlaced = false;
      this.chart ??= new Chart();
      stage.scene.add(this.chart);
    } catch (error) {
      cockpit.tell(warning(`${name} cannot be played`, (error as Error).message));
    }
  }

  /** Before this person and facing them, with the chart to its right. */
  private place(
    player: Player,
    chart: Chart,
    { position, orientation, fromAbove }: Viewpoint,
  ): void {
    const { cockpit, scenery } = this.services;
    const gaze = new Vector3(0, 0, -1).applyQuaternion(orientation);
    const yaw = Math.atan2(gaze.y, gaze.x);
    const ahead = direction(yaw, 0);
    const wanted = cockpit.body.inVr ? AHEAD_M.inVr : AHEAD_M.onScreen;
    const distance = fromAbove
      ? (position.z * Math.hypot(gaze.x, gaze.y)) / Math.max(-gaze.z, 0.1)
      : Math.max(1, scenery.level.barriers.clearance(position, ahead, wanted + 0.5) - 0.5);
    const spot = position.clone().setZ(0).addScaledVector(ahead, distance);
    player.stand(spot, yaw + Math.PI);
    chart.position.copy(spot).add(direction(yaw - 2, 0).multiplyScalar(1.05)).z = 1.4;
    facing(yaw - 0.5, chart.quaternion);
    this.isPlaced = true;
  }
}
