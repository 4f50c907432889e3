import { expect } from 'vitest';

/** Expects a value within a share of the truth, and `slack` more. */
export const expectNear = (value, truth, share, slack = 0) =>
  expect(Math.abs(value - truth), `${value} against ${truth}`).toBeLessThan(share * truth + slack);
