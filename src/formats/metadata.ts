// This file reads the streams and tables of ECMA-335 II.24, in an assembly or a portable PDB. Cells are read when they
// are asked for. Tables in the indirect form of Edit and Continue are refused.
import { firstWhere } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import { Cursor } from './cursor.js';
import { type ColumnName, codedIndexes, type TableName, tables } from './metadata-schema.js';

interface Column {
  offset: number;
  bytes: number;
  /** A coded index has the table number of each tag here. */
  tags?: (number | undefined)[];
}

interface Layout {
  rows: number;
  rowBytes: number;
  start: number;
  columns: Record<string, Column>;
}

const numberOf = (table: string): number | undefined => tables[table as TableName]?.[0];
const tagBits = (tags: unknown[]) => Math.ceil(Math.log2(tags.length));

export class Metadata {
  private readonly streams = new Map<string, Cursor>();
  private readonly layouts = {} as Record<TableName, Layout>;

  constructor(readonly root: Cursor) {
    const header = root.from(0);
    if (header.u32() !== 0x424a5342) throw root.damaged('its metadata has no signature');
    header.skip(8);
    header.skip(header.u32() + 2);
    for (let count = header.u16(); count > 0; count--) {
      const data = root.from(header.u32(), header.u32());
      this.streams.set(header.utf8z(), data);
      header.skip((root.position - header.position) & 3);
    }
    this.layOut(this.stream(this.streams.has('#-') ? '#-' : '#~'));
    if (this.rows('MethodPtr') + this.rows('FieldPtr') + this.rows('ParamPtr') > 0)
      throw new UserError(`${root.file} has Edit and Continue metadata, which jitlens cannot read.`);
  }

  /** The result is empty if there is no such stream. */
  stream(name: string): Cursor {
    return (this.streams.get(name) ?? new Cursor(Buffer.alloc(1), this.root.file)).from(0);
  }

  private layOut(data: Cursor): void {
    const heapFlags = data.from(6).u8();
    data.skip(8);
    const own = rowCounts(data, 8);
    if (heapFlags & 0x40) data.skip(4);
    // A PDB refers to rows of its assembly, and so states how many those tables have.
    const foreign = this.streams.has('#Pdb') ? rowCounts(this.stream('#Pdb').from(24), 0) : [];
    const rowsOf = (table: number | undefined) => (table === undefined ? 0 : own[table] || foreign[table] || 0);
    const heapBits: Record<string, number> = { string: 1, guid: 2, blob: 4 };
    const shapeOf = (kind: string | number): Omit<Column, 'offset'> => {
      if (typeof kind === 'number') return { bytes: kind };
      if (heapBits[kind]) return { bytes: heapFlags & heapBits[kind] ? 4 : 2 };
      const tags = codedIndexes[kind]?.split(' ').map(numberOf);
      if (!tags) return { bytes: rowsOf(numberOf(kind)) < 2 ** 16 ? 2 : 4 };
      return { bytes: Math.max(...tags.map(rowsOf)) < 2 ** (16 - tagBits(tags)) ? 2 : 4, tags };
    };
    for (const [name, [number, kinds]] of Object.entries(tables)) {
      const columns: Layout['columns'] = {};
      let rowBytes = 0;
      for (const [column, kind] of Object.entries(kinds)) {
        columns[column] = { offset: rowBytes, ...shapeOf(kind) };
        rowBytes += columns[column].bytes;
      }
      const rows = own[number] ?? 0;
      this.layouts[name as TableName] = { rows, rowBytes, columns, start: data.skip(rows * rowBytes) };
    }
  }

  rows(table: TableName): number {
    return this.layouts[table].rows;
  }

  /** Returns the numbers of all rows. */
  each(table: TableName): number[] {
    return range(1, this.rows(table) + 1);
  }

  /** Returns a number, a heap offset or a row. A coded index is given as a token. */
  cell<T extends TableName>(table: T, row: number, column: ColumnName<T>): number {
    const { rows, rowBytes, start, columns } = this.layouts[table];
    if (!(row >= 1 && row <= rows)) throw this.root.damaged(`it refers to row ${row} of ${table}, which has ${rows}`);
    const { offset, bytes, tags } = columns[column] as Column;
    const value = this.root.bytes.readUIntLE(start + (row - 1) * rowBytes + offset, Math.min(bytes, 4));
    if (!tags) return value;
    const bits = tagBits(tags);
    const target = tags[value & (2 ** bits - 1)];
    if (target === undefined) throw this.root.damaged(`a row of ${table} refers to no table`);
    return target * 2 ** 24 + ((value >>> bits) & 0xffffff);
  }

  text<T extends TableName>(table: T, row: number, column: ColumnName<T>): string {
    const heap = this.stream('#Strings');
    heap.skip(this.cell(table, row, column));
    return heap.utf8z();
  }

  /** Returns the GUID as hexadecimal bytes, or an empty string for none. */
  guid<T extends TableName>(table: T, row: number, column: ColumnName<T>): string {
    const index = this.cell(table, row, column);
    if (index === 0) return '';
    const bytes = this.stream('#GUID').from((index - 1) * 16, 16);
    return bytes.rest().toString('hex');
  }

  blob<T extends TableName>(table: T, row: number, column: ColumnName<T>): Cursor {
    return this.blobAt(this.cell(table, row, column));
  }

  blobAt(offset: number, heap = '#Blob'): Cursor {
    const data = this.stream(heap).from(offset);
    return data.take(data.compressed());
  }

  /** Returns the run of `target` rows that starts at this row's cell and ends at the next row's. */
  list<T extends TableName>(table: T, row: number, column: ColumnName<T>, target: TableName): number[] {
    const end = this.rows(target) + 1;
    const next = row < this.rows(table) ? this.cell(table, row + 1, column) : end;
    return range(Math.max(1, this.cell(table, row, column)), Math.min(next, end));
  }

  /** Returns the last row whose list starts at or before a member. */
  ownerOf<T extends TableName>(table: T, column: ColumnName<T>, member: number): number {
    return this.firstRow(table, (row) => this.cell(table, row, column) > member) - 1;
  }

  /** Returns the rows with a value in the column by which their table is sorted. */
  find<T extends TableName>(table: T, column: ColumnName<T>, value: number): number[] {
    const tags = this.layouts[table].columns[column]?.tags;
    // A coded index sorts by row, and then by tag.
    const order = (cell: number) => (tags ? (cell & 0xffffff) * 64 + tags.indexOf(cell >>> 24) : cell);
    const first = (least: number) => this.firstRow(table, (row) => order(this.cell(table, row, column)) >= least);
    return range(first(order(value)), first(order(value) + 1));
  }

  private firstRow(table: TableName, holds: (row: number) => boolean): number {
    return firstWhere(1, this.rows(table) + 1, holds);
  }
}

function range(from: number, to: number): number[] {
  const numbers: number[] = [];
  for (let i = from; i < to; i++) numbers.push(i);
  return numbers;
}

/** Reads a mask of 64 tables, a gap, and a count for each table in the mask. */
function rowCounts(data: Cursor, gapBytes: number): number[] {
  const mask = [data.u32(), data.u32()];
  data.skip(gapBytes);
  return range(0, 64).map((table) => (((mask[table >> 5] ?? 0) >>> (table & 31)) & 1 ? data.u32() : 0));
}
