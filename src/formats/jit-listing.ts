// This file reads what RyuJIT prints under DOTNET_JitDisasm with DOTNET_JitDisasmWithCodeBytes. The text has no
// specification.

export interface ListedInstruction {
  offset: number;
  bytes: number;
  mnemonic: string;
  operands: string;
}

export interface JitListing {
  /** The JIT spells a method like "N.C:Sum(int[]):int". */
  method: string;
  tier: string;
  /** This says whether it was optimized with a profile of this process. */
  profiled: boolean;
  /** An OSR method takes over at this IL offset. */
  entry: number | undefined;
  codeBytes: number;
  instructions: ListedInstruction[];
  /** This is the offset of each block. */
  labels: Map<string, number>;
  /** These are the constants and jump tables that follow the code. */
  data: string[];
}

/** Two threads that compile at once print over each other. A listing whose parts do not add up is left out. */
export function readJitListings(text: string): JitListing[] {
  return text
    .split(/^; Assembly listing for method /m)
    .slice(1)
    .flatMap((part) => readListing(part.split(/\r?\n/)) ?? []);
}

function readListing([title = '', ...lines]: string[]): JitListing | undefined {
  const [, method, tier] = /^(.*) \(([^()]+)\)$/.exec(title) ?? [];
  if (!method || !tier) return undefined;
  const parts = { instructions: [], labels: new Map(), data: [] };
  const listing: JitListing = { method, tier, profiled: false, entry: undefined, codeBytes: 0, ...parts };
  for (const line of lines) {
    const [, total] = /^; Total bytes of code (\d+)/.exec(line) ?? [];
    if (total) return Number(total) === listing.codeBytes ? listing : undefined;
    const [, label, start = ''] = /^(G_M\d+_IG\d+):\s+;; offset=(?:0x)?([0-9A-F]+)/.exec(line) ?? [];
    const [, code, mnemonic = '', operands = ''] =
      /^ {2,}([0-9A-F]{2,}(?: [0-9A-F]{8})*) +(\S+) *(.*)/.exec(line) ?? [];
    const [, entry] = /^; OSR variant for entry point (0x[0-9a-f]+)/i.exec(line) ?? [];
    if (label) {
      // The padding that aligns a loop is not always listed.
      const gap = Number.parseInt(start, 16) - listing.codeBytes;
      if (gap < 0 || gap >= 32) return undefined;
      listing.codeBytes += gap;
      listing.labels.set(label, listing.codeBytes);
    } else if (code) {
      const bytes = code.replaceAll(' ', '').length / 2;
      // A prefix has a line of its own.
      const prefix = listing.instructions.at(-1)?.mnemonic === 'lock' ? listing.instructions.pop() : undefined;
      const [offset, name] = prefix ? [prefix.offset, `lock ${mnemonic}`] : [listing.codeBytes, mnemonic];
      listing.instructions.push({
        offset,
        bytes: listing.codeBytes + bytes - offset,
        mnemonic: name,
        operands: operands.trim(),
      });
      listing.codeBytes += bytes;
    } else if (entry) listing.entry = Number(entry);
    else if (/^; with (Dynamic|Synthesized) PGO/.test(line)) listing.profiled = true;
    else if (/^RWD\d|^\s+d[bwdq]\s/.test(line)) listing.data.push(line.replace(/\s+/g, ' ').trimEnd());
  }
  return undefined;
}
