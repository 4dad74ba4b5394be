import { Color, Quaternion, Vector3 } from "three";
import { type Shape, Solids } from "../people/solids";

const MOST = 160;
const LIFE_S = 0.55;
const SPARK: Shape = { core: [0, 0, 0], radii: [1, 1, 1], glows: true };
const COLOURS = ["#fff3b0", "#ffd23f", "#ff9b3d"].map((name) => new Color(name));
const UNTURNED = new Quaternion();

/** What flies from a hit. */
export class Sparks extends Solids {
  private sparks: { at: Vector3; velocity: Vector3; left: number; colour: Color }[] = [];

  constructor() {
    super(3, MOST);
  }

  get alive(): number {
    return this.sparks.length;
  }

  burst(at: Vector3, speed: number): void {
    for (let count = 0; count < Math.min(30, 6 + 4 * speed); count++) {
      const velocity = new Vector3().randomDirection();
      velocity.multiplyScalar((0.4 + Math.random()) * Math.sqrt(speed)).z += 0.6;
      const colour = COLOURS[count % COLOURS.length] as Color;
      this.sparks.push({ at: at.clone(), velocity, left: 0.6 + 0.4 * Math.random(), colour });
    }
    this.sparks = this.sparks.slice(-MOST);
  }

  update(seconds: number): void {
    this.sparks = this.sparks.filter(({ left }) => left > 0);
    this.begin();
    for (const spark of this.sparks) {
      this.put(SPARK, spark.at, UNTURNED, 0.009 * spark.left, spark.colour, 1);
      spark.left -= seconds / LIFE_S;
      spark.velocity.z -= 5 * seconds;
      spark.at.addScaledVector(spark.velocity, seconds);
    }
    this.end();
  }
}
