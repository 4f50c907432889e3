import type { Group } from '../model/run.js';
import { sum } from '../stats/moments.js';
import type { Progress } from './options.js';

/** About how many processes a case takes, until the run has its own figure. */
const usualLaunches = 14;

/** Estimates the time left from the cost of the processes so far, and from how many the finished cases needed. */
export function trackProgress(groups: Group[], report: ((progress: Progress) => void) | undefined) {
  const began = performance.now();
  const total = sum(groups.map((group) => group.cases.length));
  const resumed = sum(groups.filter((group) => group.complete).map((group) => group.cases.length));
  const launchesIn = (group: Group) => sum(group.cases.map((each) => each.launches.length));
  let [cases, launches] = [0, 0];
  return {
    during(group: Group): void {
      const [first] = group.cases;
      const values = first?.parameters.map(({ name, text }) => `${name}=${text}`) ?? [];
      const label = [
        group.cases.length > 1 ? group.table.type : `${group.table.type}.${first?.method}`,
        ...values,
      ].join(' ');
      const current = launchesIn(group);
      const perCase = launches > 0 ? launches / cases : usualLaunches;
      const later = (total - resumed - cases - group.cases.length) * perCase;
      const left = later + Math.max(group.cases.length * perCase - current, group.cases.length);
      const secondsLeft = (left * (performance.now() - began)) / 1000 / (launches + current);
      report?.({
        phase: 'measuring',
        label,
        done: resumed + cases,
        total,
        ...(launches + current > 0 && { secondsLeft }),
      });
    },
    after(group: Group): void {
      cases += group.cases.length;
      launches += launchesIn(group);
    },
  };
}
