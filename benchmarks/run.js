// npm run benchmarks [-- PART...]. Let nothing else run meanwhile. All parts together take about two hours.
import { accuracy, known, threads } from './accuracy.js';
import { code } from './code.js';
import { counting } from './counting.js';
import { causes, freshCauses, gate } from './explaining.js';
import { listing } from './listing.js';
import { attribution, profilers, traces } from './profiling.js';
import { versus } from './versus.js';

const parts = {
  versus,
  known,
  accuracy,
  threads,
  listing,
  code,
  attribution,
  profilers,
  traces,
  counting,
  causes,
  freshCauses,
  gate,
};
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
if (!wanted.every((name) => name in parts)) {
  console.error(`The parts are: ${Object.keys(parts).join(', ')}`);
  process.exit(2);
}
for (const name of wanted) {
  console.log(`## ${name}\n`);
  await parts[name]();
}
