// What `bench` adds to a group once it has been timed, each from processes of its own. A failure here costs no timing.
import { dirname } from 'node:path';
import { addCaveat, type Member } from '../collectors/timing/member.js';
import { withScratch } from '../host/cache.js';
import { titleOfCounter } from '../model/counter-names.js';
import { ProbeFailure, type ProbeLimits } from '../runtimes/probe-client/process.js';

export async function addExtras(members: Member[], firstCall: boolean, limits: ProbeLimits): Promise<void> {
  for (const member of members.filter(({ result }) => result.status === 'ok')) {
    try {
      if (firstCall)
        member.result.firstCalls = await (await import('../collectors/first-call.js')).firstCalls(member, limits);
      if (member.case.counters.length > 0) await addCounts(member, limits);
    } catch (error) {
      if (!(error instanceof ProbeFailure)) throw error;
      addCaveat(
        member,
        'not-counted',
        `A further process, for the first call or the counters, failed. ${error.message}`,
      );
    }
  }
}

async function addCounts({ case: measured, venue, result }: Member, limits: ProbeLimits): Promise<void> {
  const { countBenchmark } = await import('../collectors/counting/count-benchmark.js');
  const settings = {
    ...limits,
    names: measured.counters,
    folders: [dirname(venue.assembly), venue.runtime.libraries.folder],
  };
  const { counts, caveats } = await withScratch((scratch) =>
    countBenchmark({ case: measured, venue, result }, { ...settings, scratch }),
  );
  const lacking = Object.entries(counts.counters).flatMap(([name, counter]) =>
    'unavailable' in counter ? { kind: 'not-counted', text: `${titleOfCounter(name)}: ${counter.unavailable}` } : [],
  );
  result.counts = counts;
  result.caveats.push(...caveats, ...lacking);
}
