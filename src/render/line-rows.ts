// This file gives the rows of a table of lines. They add up to the whole, because what is not shown gets a row too.
import { type RankedLine, rankLines, unplacedShare } from '../analysis/profile.js';
import type { SourceText } from '../model/code.js';
import type { Profile } from '../model/profile.js';
import { sum } from '../stats/moments.js';
import { placeText, rangeText } from './il.js';

/** A smaller share would be shown as 0%. */
const leastShare = 0.0005;

export interface LineRow {
  share: number;
  place: string;
  text: string;
  /** The rows that sum up the rest have no line. */
  line?: RankedLine;
}

export function sourceTextOf({ sources }: Profile): SourceText {
  const texts = new Map(sources.map(({ file, line, text }) => [`${line} ${file}`, text]));
  return ({ file, line }) => texts.get(`${line} ${file}`);
}

export function lineRows(profile: Profile, mostLines: number): LineRow[] {
  const all = rankLines(profile);
  if (all.length === 0) return [];
  const source = sourceTextOf(profile);
  const shown = all.slice(0, mostLines).filter(({ share }) => share >= 0.005);
  const rest = [
    { share: sum(all.slice(shown.length).map(({ share }) => share)), place: 'other lines', text: '' },
    { share: unplacedShare(all), place: 'no line', text: 'none of your code was on the stack' },
  ];
  return [
    ...shown.map((line) => ({ share: line.share, place: placeText(line), text: rangeText(line, source), line })),
    ...rest.filter(({ share }) => share >= leastShare),
  ];
}
