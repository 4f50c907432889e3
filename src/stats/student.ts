// @ts-expect-error jstat ships no types, which is why this file is the only one to import it.
import jstat from 'jstat';

/** Returns how many standard errors a two-sided interval at level `1 - alpha` reaches to each side. */
export function criticalT(alpha: number, degreesOfFreedom: number): number {
  return jstat.studentt.inv(1 - alpha / 2, degreesOfFreedom);
}
