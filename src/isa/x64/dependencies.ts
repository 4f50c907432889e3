// This file estimates for how many cycles each round of a loop must wait for the round before.
import type { InstructionText } from '../../model/instruction.js';

/** These are the cycles until a result can be used, on a CPU of the last ten years. Any other instruction takes one. */
const latencies: [RegExp, number][] = [
  [/^v?mov/, 0],
  [/^(i?div|v?(div|sqrt)[sp][sd])$/, 15],
  [/^(v?(add|sub|mul|min|max)[sp][sd]|vfn?m(add|sub).*|v?cvt.*)$/, 4],
  [/^(i?mulx?|popcnt|[lt]zcnt|crc32)$/, 3],
];
/** A load from the L1 cache takes this long, and so does reading back what was just stored. */
const loadCycles = 5;
const rounds = 8;

/** Returns one name for all widths of a register. */
function registersIn(text: string): string[] {
  const names = text.match(/\b(r\d+[dwb]?|[xyz]mm\d+|[re]?[abcd]x|[abcd]l|[re]?(si|di|bp)l?)\b/g) ?? [];
  return names.map((name) => /^r\d+/.exec(name)?.[0] ?? name.replace(/^[xyz](?=mm)|^[re]|[xl]$/g, ''));
}

export function x64CarriedCycles(loop: readonly InstructionText[]): number {
  const ready = new Map<string, number>();
  const latest = (names: string[]) => Math.max(0, ...names.map((name) => ready.get(name) ?? 0));
  const written = new Set(loop.flatMap(({ operands }) => registersIn(/^\w+(?=,|$)/.exec(operands)?.[0] ?? '')));
  const runRound = () => {
    for (const { mnemonic, operands } of loop) {
      const [target = '', ...sources] = operands.split(', ');
      if (/^(cmp|test|j.*|nop|v?u?comis[sd]|push|pop)$/.test(mnemonic) || target === '') continue;
      const isCleared =
        /xor/.test(mnemonic) && sources.every((source) => source === sources[0]) && target === sources[0];
      const overwrites = /^(v?mov|lea|popcnt|[lt]zcnt|set)/.test(mnemonic) || sources.length > 1;
      const readyAt = (operand: string) => {
        const address = /\[.*\]/.exec(operand)?.[0];
        if (!address || mnemonic === 'lea') return latest(registersIn(operand));
        return Math.max(latest(registersIn(address)), latest([address])) + loadCycles;
      };
      const isDivision = /^i?div$/.test(mnemonic);
      const inputs = isCleared
        ? []
        : [...sources, ...(overwrites ? [] : [target]), ...(isDivision ? ['rax', 'rdx'] : [])];
      const done = Math.max(0, ...inputs.map(readyAt)) + (latencies.find(([name]) => name.test(mnemonic))?.[1] ?? 1);
      // A store feeds the next round only if its address stays the same.
      const address = /\[.*\]/.exec(target)?.[0];
      const stays = address !== undefined && !registersIn(address).some((name) => written.has(name));
      const outputs = isDivision ? ['a', 'd'] : address === undefined ? registersIn(target) : stays ? [address] : [];
      for (const output of outputs) ready.set(output, done);
    }
  };
  const after = () => {
    for (let round = 0; round < rounds; round++) runRound();
    return latest([...ready.keys()]);
  };
  const first = after();
  return (after() - first) / rounds;
}
