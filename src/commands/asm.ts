import { existsSync } from 'node:fs';
import { diffBodies } from '../analysis/code/diff.js';
import { type Tier, tiers } from '../model/code.js';
import { at, unique } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import type { ListedMethod, Listing } from '../model/listing.js';
import { renderAsm, renderDiff } from '../render/asm.js';
import { type AsmInput, sideOf } from './asm-side.js';
import type { IlOptions } from './il.js';
import { checkOptions, type ProgramOptions, type SuiteOptions } from './options.js';

export interface AsmOptions
  extends Omit<IlOptions, 'method'>,
    ProgramOptions,
    Pick<SuiteOptions, 'filter' | 'envVars' | 'timeoutSeconds'> {
  /** Without one, the target's benchmarks, or else its Main. */
  method?: string | undefined;
  /** The method is shown for each. */
  runtimes?: string[] | undefined;
  /** Whether to show code that ran. By default only benchmarks are run. */
  run?: boolean | undefined;
  /** Which of the bodies that ran to show; by default the last. */
  tier?: Tier | 'all' | undefined;
  /** Show the IL too. */
  il?: boolean | undefined;
  /** Another method or another target to compare with; or `true` where the rest selects exactly two bodies. */
  diff?: string | boolean | undefined;
}

/** The machine code of the methods that a name selects, with their source, their calls' outcomes and marks. */
export async function asm(options: AsmOptions): Promise<Listing> {
  checkOptions({ ...options, target: '' });
  const { diff, tier, runtimes = [] } = options;
  if (tier && tier !== 'all' && !tiers.includes(tier)) throw new UserError(`There is no tier "${tier}".`);
  if (tier && options.run === false)
    throw new UserError('Tiers come from running, so --tier and --no-run exclude each other.');
  const other =
    typeof diff !== 'string' ? [] : [existsSync(diff) ? { ...options, target: diff } : { ...options, method: diff }];
  const sides: AsmInput[] = [];
  for (const each of [options, ...other]) {
    for (const runtime of runtimes.length > 0 ? runtimes : [undefined]) sides.push(await sideOf(each, runtime));
  }
  const shown = sides.flatMap((side) => side.views.map((view) => ({ side, view })));
  const methods = shown.map(({ side, view }): ListedMethod => {
    const { il, body, runtime, calls, marks } = view;
    const text = renderAsm(view, options.il ?? false, side.source);
    return {
      name: il.name,
      text,
      ilBytes: il.ilBytes ?? 0,
      runtime,
      tier: body.tier,
      ran: view.ran,
      codeBytes: body.codeBytes,
      calls,
      marks,
    };
  });
  const missing = sides.flatMap((side) => side.missing);
  if (methods.length === 0) throw new UserError(missing.join('\n'));
  const notes = unique([...missing, ...sides.flatMap((side) => side.notes())]);
  if (!diff) return { version: 1, notes, methods };

  if (shown.length !== 2 || (sides.length === 2 && sides.some((side) => side.views.length !== 1))) {
    throw new UserError(
      [
        `--diff compares two bodies, and here there are ${shown.length}:`,
        ...methods.map(({ text }) => `  ${text.split('\n', 1)}`),
        ...missing,
      ].join('\n'),
      {
        remedy: 'Name one method, and give --diff another method or another target; or give two --runtimes.',
      },
    );
  }
  const [before, after] = [at(shown, 0), at(shown, 1)];
  const lines = diffBodies(before.view.body, after.view.body);
  const label = ({ side }: typeof before) => (before.side.target === after.side.target ? '' : `${side.target}: `);
  const text = renderDiff(before.view, after.view, [label(before), label(after)], lines);
  const codeBytesChange = after.view.body.codeBytes - before.view.body.codeBytes;
  return {
    version: 1,
    notes,
    methods,
    diff: { text, codeBytesChange, same: lines.every(({ change }) => change === ' ') },
  };
}
