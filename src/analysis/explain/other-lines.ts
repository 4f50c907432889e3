// A finding has one line, but its share is that of its whole cause. In a whole program, a cause is often spread over
// many lines. This file says so, so that nobody expects one changed line to save all of that time.
import { at } from '../../model/collections.js';
import { percent } from '../../model/percent.js';
import type { CauseEstimate } from './cause.js';
import { heaviestFirst, passesLine, type Spot, weightOf } from './spots.js';
import { locating } from './thresholds.js';
import { fileAndLine } from './wait-words.js';

const mostOtherLines = 2;

const innermostLine = ({ users }: Spot) => fileAndLine(at(users, users.length - 1).place);

/** If hardly any of a cause has a line, the line of the few samples that have one would mislead. */
export function hasStrayLine({ line }: CauseEstimate): boolean {
  const spots = line?.among ?? [];
  return weightOf(spots.filter(({ users }) => users.length > 0)) < locating.strayLineShare * weightOf(spots);
}

/** Returns the sentences for a case that is explained by itself, or undefined if the line has most of the cause. */
export function otherLines({ line }: CauseEstimate): string | undefined {
  const spots = line?.among ?? [];
  if (!line || spots.length === 0) return undefined;
  const shareOf = (part: Spot[]) => weightOf(part) / weightOf(spots);
  const ownShare = shareOf(spots.filter((spot) => passesLine(spot, line.place)));
  if (ownShare >= locating.wholeCauseShare) return undefined;
  const elsewhere = spots.filter((spot) => spot.users.length > 0 && !passesLine(spot, line.place));
  const others = heaviestFirst(elsewhere, innermostLine)
    .slice(0, mostOtherLines)
    .map((name) => ({ name, share: shareOf(elsewhere.filter((spot) => innermostLine(spot) === name)) }))
    .filter(({ share }) => share >= locating.otherLineShare)
    .map(({ name, share }) => `${name} has ${percent(share)}`);
  const isSpread = shareOf(elsewhere) > (1 - ownShare) / 2;
  const unnamed = isSpread ? 'The rest is spread over many lines.' : 'For most of the rest, no line is known.';
  const rest = others.length > 0 ? `${others.join(', and ')}.` : unnamed;
  return `${fileAndLine(line.place)} has only ${percent(ownShare)} of this cause. ${rest}`;
}
