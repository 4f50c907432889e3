// This file opens the assemblies in which `il` and `asm` look for a method.
import { basename, dirname } from 'node:path';
import type { Assembly } from '../formats/assembly.js';
import type { Build, Runtime } from '../runtimes/runtime.js';
import { Library } from '../symbols/library.js';
import type { Haystack } from '../symbols/select.js';

export interface Code extends Haystack {
  library: Library;
  own: Assembly | undefined;
  /** Returns what the build said, and why source is missing. */
  notes(): string[];
}

/** The target comes first, then what it references from its folder, then the framework. */
export function openCode(
  build: Build | undefined,
  name: string | undefined,
  libraries: Runtime['libraries'] | undefined,
): Code {
  const folder = build && dirname(build.assembly);
  const library = new Library([folder ?? [], libraries?.folder ?? []].flat(), libraries?.core);
  const own = build && library.open(build.assembly);
  const places = [
    ...(own && folder ? [() => [own], () => library.neighbours(own, folder)] : []),
    ...(libraries ? [() => library.coreLibrary(), () => library.allIn(libraries.folder)] : []),
  ];
  return {
    library,
    own,
    places,
    nearPlaces: 2,
    where: build ? (name ?? basename(build.assembly)) : 'the framework',
    supplied: build?.supplied ?? [],
    notes: () => (build && folder ? [...build.notes, ...library.sourceNotes(folder)] : []),
  };
}
