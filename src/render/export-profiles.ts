// This file writes profiles for other viewers: speedscope's file format, pprof's profile.proto, and folded stacks for
// flame graphs.

import { Function as Func, Line, Location, Profile as Pprof, Sample, StringTable, ValueType } from 'pprof-format';
import { totalWeight, weightedStacks } from '../analysis/profile.js';
import { at, groupBy } from '../model/collections.js';
import { jsonText } from '../model/json.js';
import type { Profile, Site } from '../model/profile.js';
import { sum } from '../stats/moments.js';
import { oneLine, printable } from './words.js';

export interface NamedProfile {
  name: string;
  profile: Profile;
}

const nameAt = ({ methods }: Profile, { method }: Site) => at(methods, method).name;

/** Gives each distinct key the next number, from `first`. */
function numbering<T>(first: number) {
  const items = new Map<string, T & { id: number }>();
  const idOf = (key: string, item: T) => {
    if (!items.has(key)) items.set(key, { ...item, id: first + items.size });
    return items.get(key)?.id ?? 0;
  };
  return { idOf, all: () => [...items.values()] };
}

function speedscope(all: NamedProfile[]): string {
  const frames = numbering<{ name: string; file?: string }>(0);
  const profiles = all.map(({ name, profile }) => {
    const stacks = [...weightedStacks(profile)];
    const frameOf = (site: Site) =>
      frames.idOf(nameAt(profile, site), { name: nameAt(profile, site), ...(site.place && { file: site.place.file }) });
    return {
      type: 'sampled',
      name,
      unit: profile.unit === 'events' ? 'none' : profile.unit,
      startValue: 0,
      endValue: totalWeight(profile),
      samples: stacks.map(({ sites }) => sites.map(frameOf)),
      weights: stacks.map(({ weight }) => weight),
    };
  });
  const shared = { frames: frames.all().map(({ id: _, ...frame }) => frame) };
  return jsonText({
    $schema: 'https://www.speedscope.app/file-format-schema.json',
    exporter: 'jitlens',
    shared,
    profiles,
  });
}

/** These two formats hold one profile, so several cases each get a frame at the root. */
function* merged(
  all: NamedProfile[],
): Generator<{ frames: { name: string; place?: Site['place'] }[]; weight: number }> {
  for (const { name, profile } of all) {
    for (const { sites, weight } of weightedStacks(profile)) {
      const frames = sites.map((site) => ({ name: nameAt(profile, site), place: site.place }));
      yield { frames: all.length > 1 ? [{ name }, ...frames] : frames, weight };
    }
  }
}

function folded(all: NamedProfile[]): string {
  const lines = groupBy(merged(all), ({ frames }) =>
    frames.map(({ name }) => printable(name.replace(/[;\p{Cc}]/gu, '_'))).join(';'),
  );
  return [...lines].map(([stack, same]) => `${stack} ${Math.round(sum(same.map(({ weight }) => weight)))}\n`).join('');
}

function pprof(all: NamedProfile[]): Uint8Array {
  const stringTable = new StringTable();
  const functions = numbering<{ name: number; filename: number }>(1);
  const locations = numbering<{ line: Line[] }>(1);
  const sample = [...merged(all)].map(({ frames, weight }) => {
    const locationId = frames.toReversed().map(({ name, place: { file = '', line = 0 } = {} }) => {
      const functionId = functions.idOf(`${file} ${name}`, {
        name: stringTable.dedup(oneLine(name)),
        filename: stringTable.dedup(oneLine(file)),
      });
      return locations.idOf(`${functionId} ${line}`, { line: [new Line({ functionId, line })] });
    });
    return new Sample({ locationId, value: [Math.round(weight)] });
  });
  const { unit } = at(all, 0).profile;
  const [type = '', units = ''] = {
    nanoseconds: ['cpu', unit],
    bytes: ['alloc_space', unit],
    events: ['events', 'count'],
  }[unit];
  const sampleType = [new ValueType({ type: stringTable.dedup(type), unit: stringTable.dedup(units) })];
  const location = locations.all().map((each) => new Location(each));
  return new Pprof({
    sampleType,
    sample,
    location,
    function: functions.all().map((each) => new Func(each)),
    stringTable,
  }).encode();
}

export const profileFormats = { speedscope, pprof, folded } satisfies Record<
  string,
  (all: NamedProfile[]) => string | Uint8Array
>;
