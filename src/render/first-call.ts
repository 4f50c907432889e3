import type { RowView } from '../analysis/view.js';
import { tableLines } from './columns.js';
import { oneLine, shareText, timeText } from './words.js';

const mostMethods = 5;

export function firstCallBlocks(rows: RowView[]): string[] {
  return rows.flatMap(({ summary: { name, variant, firstCall, time } }) => {
    if (!firstCall) return [];
    const { first, second, jitTime, methods } = firstCall;
    const label = rows.some((row) => row.summary.variant !== variant) ? `${name} on ${variant}` : name;
    const shown = methods.slice(0, mostMethods);
    const lines = [
      `${label}: first call ${timeText(first)}, second ${timeText(second)}${time ? `, steady ${timeText(time.mean)}` : ''}.`,
      jitTime === null
        ? '  This runtime does not tell its JIT time.'
        : `  The JIT took ${timeText(jitTime)} of the first call, for ${methods.length} ${methods.length === 1 ? 'method' : 'methods'} and the assemblies that they load.`,
      ...tableLines([
        { header: 'Of that', cells: shown.map(({ share }) => shareText(share)), right: true },
        { header: 'Method', cells: shown.map((method) => method.name) },
      ]),
    ];
    return lines.map((line) => oneLine(line)).join('\n');
  });
}
