import type { Diagnosis } from '../model/diagnosis.js';
import { type Paint, printable } from './words.js';

export function renderDiagnosis({ ready, machine, checks, places }: Diagnosis, paint: Paint): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const checkLines = checks.flatMap(({ name, ok, detail, remedy }) => [
    `  ${ok ? paint('green', 'ok') : paint('red', 'no')}  ${name.padEnd(width)}  ${printable(detail)}`,
    ...(remedy ? [`${' '.repeat(width + 8)}${remedy}`] : []),
  ]);
  const placeLines = places.map(({ source, path, sdks, runtimes }) => {
    const found =
      runtimes.length === 0
        ? 'nothing'
        : `${sdks.length > 0 ? `SDK ${sdks.join(', ')}` : 'no SDK'}; runtime ${runtimes.join(', ')}`;
    return `  ${printable(path)} (${source}): ${found}`;
  });
  return [
    paint('bold', ready ? 'This machine can run benchmarks.' : 'This machine cannot run benchmarks yet.'),
    `${machine.os}, ${machine.architecture}, ${machine.cpu}, ${machine.cores} ${machine.cores === 1 ? 'core' : 'cores'}`,
    '',
    ...checkLines,
    '',
    'Looked for .NET in:',
    ...placeLines,
    '',
  ].join('\n');
}
