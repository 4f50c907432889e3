import { groupBy, unique } from '../model/collections.js';
import { oneLine } from './words.js';

/** Writes one name a line. A case that runs under several jobs is named once, as --filter would select it. */
export function renderFlatList(names: string[]): string {
  return unique(names)
    .map((name) => `${oneLine(name)}\n`)
    .join('');
}

/** Writes namespaces, classes, methods and values, each under the one before. */
export function renderTree(names: string[]): string {
  const paths = unique(names).map((name) => {
    const [plain = '', values] = oneLine(name).split(/(\(.*)/, 2);
    return [...plain.split('.'), ...(values ? [values] : [])];
  });
  const branch = (level: string[][], indent: string): string[] =>
    [
      ...groupBy(
        level.filter((path) => path.length > 0),
        (path) => path[0],
      ),
    ].flatMap(([head, below], i, all) => {
      const last = i === all.length - 1;
      return [
        `${indent}${last ? '└─' : '├─'}${head}\n`,
        ...branch(
          below.map((path) => path.slice(1)),
          `${indent}${last ? '  ' : '│ '}`,
        ),
      ];
    });
  return branch(paths, '').join('');
}
