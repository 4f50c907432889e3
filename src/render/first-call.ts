import type { RowView } from '../analysis/view.js';
import type { Block } from '../model/page.js';
import { shareText, timeText } from './words.js';

const mostMethods = 5;

export function firstCallBlocks({ firstCall, time }: RowView['summary'], label: string): Block[] {
  if (!firstCall) return [];
  const { first, second, jitTime, methods } = firstCall;
  const shown = methods.slice(0, mostMethods);
  const lines = [
    `${label}: first call ${timeText(first)}, second ${timeText(second)}${time ? `, after warm-up ${timeText(time.mean)}` : ''}.`,
    jitTime === null
      ? '  This runtime does not report JIT time.'
      : `  The JIT took ${timeText(jitTime)} of the first call, for ${methods.length} ${methods.length === 1 ? 'method' : 'methods'} and the assemblies that they load.`,
  ];
  const columns = [
    { header: 'Share of JIT time', cells: shown.map(({ share }) => shareText(share)), right: true },
    { header: 'Method', cells: shown.map((method) => method.name) },
  ];
  return [lines, { columns }];
}
