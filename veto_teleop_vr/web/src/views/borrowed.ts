import type { PerspectiveCamera } from "three";
import type { Surroundings, View } from "./view";

/** Through someone else's eyes. */
export class BorrowedView implements View {
  readonly fov = 62;

  enter(): void {}

  drag(): void {}

  update(camera: PerspectiveCamera, { guide }: Surroundings): void {
    if (!guide) return;
    camera.position.copy(guide.head.position);
    camera.quaternion.copy(guide.head.orientation);
  }
}
