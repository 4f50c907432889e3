// This file reads the Portable PDB format, version 1.0 (docs/design/specs/PortablePdb-Metadata.md in dotnet/runtime):
// documents, sequence points, the names of locals, and embedded source.
import { UserError } from '../model/errors.js';
import { Cursor } from './cursor.js';
import { Metadata } from './metadata.js';
import { rowOf, tokenOf } from './metadata-schema.js';
import { inflate } from './pe.js';

export interface SequencePoint {
  offset: number;
  document: number;
  /** The line is 0 for a hidden point, which is code that belongs to no line. */
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export interface Document {
  path: string;
  /** This is the checksum of the file that the compiler read. */
  checksum: { algorithm: string; hex: string } | undefined;
  embedded(): Buffer | undefined;
}

const algorithms: Record<string, string> = {
  ec1618ff5eaa104d87f76f4963833460: 'sha1',
  '0fd02988b8111342878b770e8597ac16': 'sha256',
};
const embeddedSource = '1b578a0e26696e46b4ad8ab04611f5fe';
const longestPath = 32_768;

export class PortablePdb {
  private readonly metadata: Metadata;
  /** This equals the id in the debug directory of the assembly that the PDB was written with. */
  readonly id: string;

  constructor(bytes: Buffer, name: string) {
    if (bytes.toString('latin1', 0, 15) === 'Microsoft C/C++') {
      throw new UserError(`${name} is a Windows PDB, and only portable ones can be read.`, {
        remedy: 'Build with <DebugType>portable</DebugType>.',
      });
    }
    this.metadata = new Metadata(new Cursor(bytes, name));
    this.id = this.metadata.stream('#Pdb').take(20).rest().toString('hex');
  }

  document(row: number): Document {
    const { metadata } = this;
    const name = metadata.blob('Document', row, 'name');
    const separator = String.fromCharCode(name.u8()).replace('\0', '');
    let path: string | undefined;
    while (name.left > 0) {
      path = (path === undefined ? '' : path + separator) + metadata.blobAt(name.compressed()).rest().toString();
      if (path.length > longestPath) throw name.damaged("a source file's name is too long");
    }
    const algorithm = algorithms[metadata.guid('Document', row, 'algorithm')];
    const hex = metadata.blob('Document', row, 'hash').rest().toString('hex');
    const embedded = () => {
      const source = metadata
        .find('CustomDebugInformation', 'parent', tokenOf('Document', row))
        .find((each) => metadata.guid('CustomDebugInformation', each, 'kind') === embeddedSource);
      if (source === undefined) return undefined;
      const data = metadata.blob('CustomDebugInformation', source, 'value');
      return data.from(0).u32() === 0 ? data.from(4).rest() : inflate(data);
    };
    return { path: path ?? '', checksum: algorithm ? { algorithm, hex } : undefined, embedded };
  }

  sequencePoints(method: number): SequencePoint[] {
    if (rowOf(method) > this.metadata.rows('MethodDebugInformation')) return [];
    const data = this.metadata.blob('MethodDebugInformation', rowOf(method), 'points');
    if (data.left === 0) return [];
    // This is the signature of the locals.
    data.compressed();
    let document = this.metadata.cell('MethodDebugInformation', rowOf(method), 'document') || data.compressed();
    const points: SequencePoint[] = [];
    let visible: SequencePoint | undefined;
    while (data.left > 0) {
      const step = data.compressed();
      if (step === 0 && points.length > 0) {
        document = data.compressed();
        continue;
      }
      const offset = (points.at(-1)?.offset ?? 0) + step;
      const lines = data.compressed();
      const columns = lines === 0 ? data.compressed() : data.compressedSigned();
      if (lines === 0 && columns === 0) {
        points.push({ offset, document, line: 0, column: 0, endLine: 0, endColumn: 0 });
        continue;
      }
      const line = visible ? visible.line + data.compressedSigned() : data.compressed();
      const column = visible ? visible.column + data.compressedSigned() : data.compressed();
      visible = { offset, document, line, column, endLine: line + lines, endColumn: column + columns };
      points.push(visible);
    }
    return points;
  }

  /** An optimized build gives one slot to several variables, each within a range of the IL. */
  localNames(method: number): { slot: number; name: string; start: number; end: number }[] {
    const { metadata } = this;
    return metadata.find('LocalScope', 'method', rowOf(method)).flatMap((scope) => {
      const start = metadata.cell('LocalScope', scope, 'start');
      const end = start + metadata.cell('LocalScope', scope, 'length');
      return metadata.list('LocalScope', scope, 'variables', 'LocalVariable').map((row) => {
        const slot = metadata.cell('LocalVariable', row, 'index');
        return { slot, name: metadata.text('LocalVariable', row, 'name'), start, end };
      });
    });
  }
}
