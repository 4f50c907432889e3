// This file decides which case of NEW is compared with which of OLD.
import { groupBy } from '../model/collections.js';
import type { CaseLabel } from '../model/run.js';

/**
 * Returns the pairs in NEW's order, and then what was removed. Several jobs of one name pair by variant where they can,
 * and otherwise in order, since the runtime or the settings may be what changed. Two lone cases pair whatever their
 * names.
 */
export function pairCases<T>(
  old: T[],
  current: T[],
  labelOf: (item: T) => CaseLabel,
): [T | undefined, T | undefined][] {
  if (old.length === 1 && current.length === 1) return [[old[0], current[0]]];
  const waiting: Map<string, T[]> = groupBy(old, (item) => labelOf(item).name);
  const take = (item: T, fits: (other: T) => boolean) => {
    const same = waiting.get(labelOf(item).name) ?? [];
    return same.some(fits) ? same.splice(same.findIndex(fits), 1)[0] : undefined;
  };
  const exact = current.map((item) => take(item, (other) => labelOf(other).variant === labelOf(item).variant));
  const pairs = current.map((item, i): [T | undefined, T] => [exact[i] ?? take(item, () => true), item]);
  return [...pairs, ...[...waiting.values()].flat().map((item): [T, undefined] => [item, undefined])];
}

/** Returns a case's label as one side of the pair at a position. */
export function sideLabel<T extends CaseLabel>(
  label: T,
  side: 'old' | 'new',
  name: string,
  position: number,
  withVariant: boolean,
): T {
  const variant = withVariant ? `${name}, ${label.variant}` : name;
  return { ...label, side, variant, section: position, position: 2 * position + Number(side === 'new') };
}
