// npm run benchmarks [-- PART...]. Let nothing else run meanwhile. All parts together take about seven hours.

import { accuracy, callCost, known, memoryBound } from './accuracy.js';
import { agreement } from './agreement.js';
import { attachCost, longAttach, services } from './attaching.js';
import { bisecting } from './bisecting.js';
import { code } from './code.js';
import { counting } from './counting.js';
import { causes, freshCauses, gate } from './explaining.js';
import { footprint } from './footprint.js';
import { attachedLines, lines } from './lines.js';
import { listing } from './listing.js';
import { heaps, leaks } from './memory.js';
import { pages } from './pages.js';
import { attribution, profilers, traces } from './profiling.js';
import { tool } from './tool.js';
import { setups, truth } from './truth.js';
import { trying } from './trying.js';
import { afterEdit, explainCost, shortCommands } from './turnaround.js';
import { sixCases, theirAlarms, versus } from './versus.js';

const parts = {
  versus,
  sixCases,
  truth,
  setups,
  known,
  callCost,
  accuracy,
  memoryBound,
  agreement,
  theirAlarms,
  footprint,
  tool,
  explainCost,
  afterEdit,
  shortCommands,
  pages,
  listing,
  code,
  attribution,
  lines,
  attachedLines,
  profilers,
  traces,
  counting,
  causes,
  freshCauses,
  trying,
  gate,
  bisecting,
  services,
  attachCost,
  longAttach,
  heaps,
  leaks,
};
/** All that sets jitlens beside BenchmarkDotNet. */
const headline = ['versus', 'accuracy', 'theirAlarms', 'footprint'];
const named = process.argv.slice(2).flatMap((name) => (name === 'headline' ? headline : name));
const wanted = named.length > 0 ? named : Object.keys(parts);
if (!wanted.every((name) => name in parts)) {
  console.error(`The parts are: headline, ${Object.keys(parts).join(', ')}`);
  process.exit(2);
}
for (const name of wanted) {
  console.log(`## ${name}\n`);
  await parts[name]();
}
