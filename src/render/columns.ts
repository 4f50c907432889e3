import stringWidth from 'string-width';
import type { Block, Column } from '../model/page.js';

const widthOf = (text: string) => (/^[ -~±μ]*$/.test(text) ? text.length : stringWidth(text));

/** Returns the header and each row, as cells padded to their column's width on screen. */
export function padded(columns: Column[]): string[][] {
  const texts = columns.map(({ header, cells, right }) => {
    const all = [header, ...cells];
    const width = all.reduce((widest, text) => Math.max(widest, widthOf(text)), 0);
    return all.map((text) => {
      const gap = ' '.repeat(width - widthOf(text));
      return right ? gap + text : text + gap;
    });
  });
  return (texts[0] ?? []).map((_, row) => texts.map((column) => column[row] ?? ''));
}

/** Returns an indented table, or nothing if it has no rows. */
export function tableLines(columns: Column[]): string[] {
  const rows = columns[0]?.cells.length ? padded(columns) : [];
  return rows.slice(columns.some(({ header }) => header) ? 0 : 1).map((cells) => `  ${cells.join('   ')}`.trimEnd());
}

export const blockLines = (block: Block) => (Array.isArray(block) ? block : tableLines(block.columns));
