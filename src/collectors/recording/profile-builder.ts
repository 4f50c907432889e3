import { at } from '../../model/collections.js';
import type { Profile, ProfiledBody, Site } from '../../model/profile.js';
import { methodIl } from '../../symbols/method-il.js';
import type { Body, Frame, ProcessSymbols } from '../../symbols/process-symbols.js';

/** Machine code is kept for so many of the heaviest bodies, and for any that the user asked about. */
const mostBodies = 40;
const longestMethodLines = 2000;

/** Gathers stacks of frames into a Profile. */
export class ProfileBuilder {
  samples = 0;
  private readonly frames: Frame[] = [];
  private readonly frameIndexes = new Map<Frame | string, number>();
  private readonly children = new Map<number, number>();
  private readonly stacks: Profile['stacks'] = { parent: [], site: [], weight: [] };

  /** The index of a stack, which is given outermost first. */
  stackOf(frames: readonly Frame[], parent = -1): number {
    let stack = parent;
    for (const frame of frames) {
      const id = frame.body ? frame : `${frame.kind} ${frame.name}`;
      const site = this.frameIndexes.get(id) ?? this.frames.push(frame) - 1;
      this.frameIndexes.set(id, site);
      const key = (stack + 1) * 2 ** 24 + site;
      if (!this.children.has(key)) {
        this.children.set(key, this.stacks.site.push(site) - 1);
        this.stacks.parent.push(stack);
        this.stacks.weight.push(0);
      }
      stack = this.children.get(key) ?? -1;
    }
    return stack;
  }

  add(stack: number, weight: number, samples = 1): void {
    if (stack < 0) return;
    this.stacks.weight[stack] = at(this.stacks.weight, stack) + weight;
    this.samples += samples;
  }

  /** `wanted` says by a method's name whether its code must be kept; without it no code is. */
  finish(
    head: Pick<Profile, 'unit' | 'source'>,
    symbols: ProcessSymbols,
    scale = 1,
    wanted?: (name: string) => boolean,
  ): Profile {
    const methods = new Map<string, Profile['methods'][number] & { index: number }>();
    const methodOf = ({ name, kind }: Pick<Frame, 'name' | 'kind'>) => {
      const method = methods.get(name) ?? { name, kind: kind === 'harness' ? 'overhead' : kind, index: methods.size };
      methods.set(name, method);
      return method.index;
    };
    const kept = wanted ? this.bodiesToKeep(wanted) : [];
    const sites = this.frames.map(({ place, body, offset, ...frame }): Site => {
      const index = body ? kept.indexOf(body) : -1;
      return {
        method: methodOf(frame),
        ...(place && { place }),
        ...(index >= 0 && offset !== undefined && { body: index, offset }),
      };
    });
    const bodies = kept.map((body) => ({ method: methodOf(body), ...this.codeOf(body, symbols) }));
    return {
      ...head,
      samples: this.samples,
      methods: [...methods.values()].map(({ name, kind }) => ({ name, kind })),
      sites,
      stacks: { ...this.stacks, weight: this.stacks.weight.map((weight) => weight * scale) },
      bodies,
      sources: sourcesOf(sites, bodies, symbols),
    };
  }

  private bodiesToKeep(wanted: (name: string) => boolean): Body[] {
    const weights = new Map<Body, number>();
    for (const [stack, weight] of this.stacks.weight.entries()) {
      // The user's code also counts for what it calls directly.
      const [own, caller] = [stack, at(this.stacks.parent, stack)].map(
        (each) => this.frames[this.stacks.site[each] ?? -1],
      );
      for (const frame of caller?.kind === 'user' ? [own, caller] : [own]) {
        const { body } = frame ?? {};
        if (!frame || !body || body.decoded.length === 0 || body.kind === 'overhead') continue;
        weights.set(body, (weights.get(body) ?? 0) + (wanted(frame.name) ? Number.POSITIVE_INFINITY : weight));
      }
    }
    const ranked = [...weights].sort(([, a], [, b]) => (a === b ? 0 : b - a));
    return ranked
      .filter(([, weight], i) => i < mostBodies || weight === Number.POSITIVE_INFINITY)
      .map(([body]) => body);
  }

  private codeOf(body: Body, symbols: ProcessSymbols): Omit<ProfiledBody, 'method'> {
    const il = body.method && methodIl(body.method, body.name, symbols.library);
    // A call goes through a cell or a stub, so the best name for it is what the samples found beneath it.
    const callees = new Map<number | undefined, Set<string>>();
    for (const [stack, parent] of this.stacks.parent.entries()) {
      const [caller, callee] = [parent, stack].map((each) => this.frames[this.stacks.site[each] ?? -1]);
      if (
        caller?.body === body &&
        callee &&
        (callee.body !== body || callee.offset !== caller.offset) &&
        !/^\[(kernel|GC|JIT)/.test(callee.name)
      )
        callees.set(caller.offset, (callees.get(caller.offset) ?? new Set()).add(callee.name));
    }
    const instructions = body.instructions.map(({ offset, mnemonic, operands, targets, il, inlined }, i) => {
      const { flow, target } = at(body.decoded, i);
      const native = target === undefined ? undefined : symbols.natives.find(target);
      const direct =
        (target && symbols.bodyAt(target, body.code.timeNs)?.name) ||
        native?.symbol ||
        (native?.library.endsWith('.so') && `[${native.library}]`);
      const names = flow !== 'call' ? [] : [...(callees.get(offset) ?? (direct ? [direct] : []))];
      const named =
        names.length > 0 ? names.slice(0, 2).join(' or ') + (names.length > 2 ? ' or others' : '') : operands;
      return {
        offset,
        mnemonic,
        operands: named,
        targets,
        ...(il !== undefined && { il }),
        ...(inlined && { inlined }),
      };
    });
    const operations = il?.instructions.map(({ offset, name, operand }) => ({ offset, name, operand })) ?? [];
    return { tier: body.tier, instructions, il: operations, statements: il?.statements ?? [] };
  }
}

/** The lines that weigh, and all of each method whose code is kept. */
function sourcesOf(sites: Site[], bodies: ProfiledBody[], { library }: ProcessSymbols): Profile['sources'] {
  const whole = bodies.flatMap(({ statements, instructions }) => {
    const places = statements.flatMap(({ place }) => place ?? []);
    const [first] = places.toSorted((a, b) => a.line - b.line);
    const last = places.reduce((line, place) => (place.file === first?.file ? Math.max(line, place.endLine) : line), 0);
    const length = first ? Math.min(last - first.line + 1, longestMethodLines) : 0;
    const own = Array.from({ length }, (_, i) => ({ file: first?.file ?? '', line: (first?.line ?? 0) + i }));
    return [...own, ...instructions.flatMap(({ inlined }) => inlined?.place ?? [])];
  });
  const places = new Map(
    [...whole, ...sites.flatMap(({ place }) => place ?? [])].map((place) => [`${place.line} ${place.file}`, place]),
  );
  return [...places.values()].flatMap(({ file, line }) => {
    const text = library.sourceText({ file, line });
    return text === undefined ? [] : [{ file, line, text: text.slice(0, 400) }];
  });
}
