// This file reads jitlens's own declarations of the common BenchmarkDotNet types, in probe/declarations.
import { readdirSync, readFileSync } from 'node:fs';
import type { Diagnostic } from '../host/csc.js';
import { packaged } from '../host/package.js';

export function declarationSources(): { name: string; text: string }[] {
  const names = readdirSync(packaged('probe', 'declarations')).sort();
  return names.map((name) => ({ name, text: readFileSync(packaged('probe', 'declarations', name), 'utf8') }));
}

/** Returns the types that are declared in each namespace. */
export function declaredNames(): Record<string, string[]> {
  const names: Record<string, string[]> = {};
  for (const { text } of declarationSources()) {
    for (const section of text.split(/^namespace /m).slice(1)) {
      const namespace = section.split(/[\s;]/, 1).join('');
      const types = [...section.matchAll(/(?:class|enum|interface) ([A-Z]\w+)/g)].map(([, name]) => name ?? '');
      names[namespace] = [...(names[namespace] ?? []), ...types];
    }
  }
  return names;
}

/** Says whether the errors could go away with the real package. A plain typing mistake should not cost a restore. */
export function needsRealPackage(errors: Diagnostic[], source: string): boolean {
  if (!/BenchmarkDotNet|\[\s*Benchmark/.test(source)) return false;
  const importsMore = /BenchmarkDotNet\.(?!Attributes|Running)/.test(source);
  const declared = new RegExp(`'(BenchmarkDotNet[\\w.]*|${Object.values(declaredNames()).flat().join('|')})[.']`);
  return errors.some(({ code, message }) => {
    if (code === 'CS0246' || code === 'CS0103')
      return /Attribute'/.test(message) || (importsMore && /name '[A-Z]/.test(message));
    return declared.test(message);
  });
}
