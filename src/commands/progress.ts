import { type Care, expectedLaunches } from '../collectors/timing/plan.js';
import type { Group } from '../model/run.js';
import { sum } from '../stats/moments.js';
import type { BenchOptions } from './options.js';

/** Estimates the time left: for the current group from its own processes, and for later ones from the groups so far. */
export function trackProgress(groups: Group[], options: BenchOptions, care: Care) {
  const total = sum(groups.map((group) => group.cases.length));
  const resumed = sum(groups.filter((group) => group.complete).map((group) => group.cases.length));
  const began = performance.now();
  let [finished, groupBegan] = [0, began];

  function secondsLeft({ cases }: Group): number | undefined {
    const launches = sum(cases.map((each) => each.launches.length));
    const later = total - resumed - finished - cases.length;
    const finishedMs = groupBegan - began;
    if (launches === 0) return finished > 0 ? ((later + cases.length) * finishedMs) / finished / 1000 : undefined;
    const spentMs = performance.now() - groupBegan;
    const launchMs = spentMs / launches;
    const expected = options.launchCount ?? expectedLaunches(launchMs, care);
    const leftMs = Math.max(cases.length * expected - launches, cases.length) * launchMs;
    return (leftMs + (later * (finishedMs + spentMs + leftMs)) / (finished + cases.length)) / 1000;
  }

  return {
    during(group: Group): void {
      const [first] = group.cases;
      const values = first?.parameters.map(({ name, text }) => `${name}=${text}`) ?? [];
      const subject = group.cases.length > 1 ? group.table.type : `${group.table.type}.${first?.method}`;
      const label = [subject, ...values].join(' ');
      options.onProgress?.({
        phase: 'measuring',
        label,
        done: resumed + finished,
        total,
        secondsLeft: secondsLeft(group),
      });
    },
    after(group: Group): void {
      finished += group.cases.length;
      groupBegan = performance.now();
    },
  };
}
