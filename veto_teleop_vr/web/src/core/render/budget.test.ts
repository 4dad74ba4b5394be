import { expect, test } from "vitest";
import { Budget } from "./budget";

test("a busy frame thins at once, and detail comes back only after a calm while", () => {
  const budget = new Budget();
  budget.note({ triangles: 500_000, calls: 60 }, 0);
  expect(budget.share).toBe(1);
  budget.note({ triangles: 700_000, calls: 60 }, 10);
  budget.note({ triangles: 500_000, calls: 110 }, 20);
  expect(budget.share).toBeCloseTo(0.49);
  budget.note({ triangles: 200_000, calls: 60 }, 9_000);
  expect(budget.share).toBeCloseTo(0.49);
  budget.note({ triangles: 200_000, calls: 60 }, 11_000);
  budget.note({ triangles: 200_000, calls: 60 }, 11_010);
  expect(budget.share).toBeCloseTo(0.7);
});
