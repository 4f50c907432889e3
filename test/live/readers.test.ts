// The readers against System.Reflection.Metadata, and against damaged input.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { Assembly } from '../../src/formats/assembly.js';
import { readElfSymbols } from '../../src/formats/elf.js';
import { gcEventOf, readAllocationEvent } from '../../src/formats/gc-events.js';
import { readJitListings } from '../../src/formats/jit-listing.js';
import { readJitdump } from '../../src/formats/jitdump.js';
import { readNettrace } from '../../src/formats/nettrace.js';
import { PortablePdb } from '../../src/formats/portable-pdb.js';
import { codeKeywords, recordingVariables, traceVariables } from '../../src/runtimes/coreclr/event-pipe.js';
import { JitLog, originsOf } from '../../src/symbols/jit-log.js';
import { Library } from '../../src/symbols/library.js';
import { matchMethods } from '../../src/symbols/match.js';
import { methodIl } from '../../src/symbols/method-il.js';
import { selectingName } from '../../src/symbols/method-names.js';
import { parseQuery } from '../../src/symbols/query.js';
import { dotnet, fixture, folderWith, root } from '../cli.js';
import { damaged, survives } from '../damage.js';
import { csc, framework, fsc } from '../sdk.js';

const methodsOf = (assembly) => assembly.typeTokens().flatMap((type) => assembly.methodsOf(type));
const signature = (s) =>
  `${s.instance ? 'instance' : 'static'} ${s.genericArity} ${type(s.returns)}(${s.parameters.map(type)})`;
const angled = (types) => (types.length > 0 ? `<${types.map(type)}>` : '');

function type(t) {
  if (t.kind === 'named') return `${t.namespace}.${t.names.join('/')}${angled(t.arguments)}`;
  if (t.kind === 'variable') return `${t.ofMethod ? '!!' : '!'}${t.index}`;
  return t.kind === 'function' ? signature(t.signature) : `${t.kind}${t.rank ?? ''} ${type(t.of)}`;
}

function reference(r) {
  if (r.kind === 'method') return `${type(r.owner)}::${r.name} ${signature(r.signature)}${angled(r.typeArguments)}`;
  if (r.kind === 'field') return `${type(r.owner)}::${r.name} ${type(r.type)}`;
  return r.kind === 'type' ? type(r.type) : r.kind === 'string' ? r.text : signature(r.signature);
}

function pdbOf(assembly) {
  const beside = assembly.path.replace(/dll$/, 'pdb');
  const bytes = assembly.image.debugInfo().embedded ?? (existsSync(beside) && readFileSync(beside));
  return bytes ? new PortablePdb(bytes, beside) : undefined;
}

/** The lines that test/fixtures/Reader.cs writes. */
function linesOf(assembly, pdb = pdbOf(assembly)) {
  const known = new Map();
  const name = (token) => known.get(token) ?? known.set(token, reference(assembly.reference(token))).get(token);
  const bits = (value) => (Number.isNaN(value) ? 'NaN' : new BigInt64Array(Float64Array.of(value).buffer)[0]);
  const operand = ({ kind, value, targets }) =>
    kind === 'token' ? name(value) : kind === 'f32' || kind === 'f64' ? bits(value) : (value ?? targets);
  const digest = (body) => {
    const operations = body.operations.map((each) => `${each.offset} ${each.name} ${operand(each)}`);
    const clauses = body.clauses.map(({ kind, guarded, handler, detail }) => {
      return `${kind} ${guarded} ${handler} ${kind === 'catch' ? name(detail) : kind === 'filter' ? detail : ''}`;
    });
    const text = [body.maxStack, assembly.locals(body).map(type), ...operations, ...clauses].join('\n');
    return createHash('md5').update(text, 'utf16le').digest('hex');
  };
  const point = (p) =>
    p.line === 0
      ? p.offset
      : `${p.offset} ${pdb.document(p.document).path} ${p.line},${p.column}-${p.endLine},${p.endColumn}`;
  return methodsOf(assembly).map((token) => {
    const body = assembly.body(token);
    return `${name(token)}\t${body ? digest(body) : ''}\t${pdb?.sequencePoints(token).map(point).join(';') ?? ''}`;
  });
}

const declarations = readdirSync(join(root, 'probe', 'declarations')).map((name) =>
  join(root, 'probe', 'declarations', name),
);
const library = new Library([framework], join(framework, 'System.Private.CoreLib.dll'));
let oracle: string;
let own: string[];

beforeAll(() => {
  oracle = csc('Reader', [fixture('Reader.cs')], ['-target:exe']);
  // A method whose lines lie in two files.
  const woven = 'class Woven { int M(int x) {\nx++;\n#line 900 "Other.cs"\nx *= x;\n#line default\nreturn x; } }';
  const sources = [fixture('Code.cs'), join(folderWith({ 'Woven.cs': woven }), 'Woven.cs'), ...declarations];
  own = [
    csc('Separate', sources),
    csc('Embedded', sources, ['-debug:embedded', '-optimize-']),
    fsc('Shapes', fixture('Shapes.fs')),
  ];
});

function compareWithOracle(assemblies) {
  const theirs = dotnet([oracle, ...assemblies.map(({ path }) => path)])
    .split('\n')
    .slice(0, -1);
  const ours = assemblies.flatMap((assembly) => linesOf(assembly));
  expect(ours.flatMap((line, i) => (line === theirs[i] ? [] : [[line, theirs[i]]])).slice(0, 3)).toEqual([]);
  expect(ours).toHaveLength(theirs.length);
  return ours;
}

test('every method of the core library reads as System.Reflection.Metadata reads it', () => {
  expect(compareWithOracle(library.coreLibrary()).length).toBeGreaterThan(30_000);
});

test('so does every method of the shared framework', { tags: 'long' }, () => {
  expect(compareWithOracle(library.allIn(framework)).length).toBeGreaterThan(100_000);
});

test('so do sequence points, in separate and embedded PDBs, from C# and F#', () => {
  for (const [path, source] of own.map((path, i) => [path, i < 2 ? /Woven\.cs .*Other\.cs 900,/ : /Shapes\.fs 9,/]))
    expect(compareWithOracle([library.open(path)]).join('\n')).toMatch(source);
});

test('the name that a method is shown under selects it alone', () => {
  const [core] = library.coreLibrary();
  const sample = (assembly, numRuns) => fc.sample(fc.constantFrom(...methodsOf(assembly)), { seed: 4, numRuns });
  const sets = [
    [core, sample(core, 60)],
    ...own.map((path) => library.open(path)).map((each) => [each, methodsOf(each)]),
  ];
  for (const [assembly, tokens] of sets) {
    for (const token of tokens) {
      const name = selectingName({ assembly, token });
      expect(
        matchMethods([assembly], parseQuery(name)).map((each) => each.token),
        name,
      ).toEqual([token]);
      expect(methodIl({ assembly, token }, name, library).declaration).toContain(assembly.methodName(token));
      if (assembly === core) expect(name).not.toContain('#0x');
    }
  }
});

describe('damaged input gives a clear error or a result', () => {
  test('an assembly', () => {
    const bytes = readFileSync(own[1]);
    const read = (copy) => {
      const assembly = new Assembly(copy, 'Input');
      assembly.image.debugInfo();
      for (const { token } of matchMethods([assembly], parseQuery('Shop.*')))
        methodIl({ assembly, token }, selectingName({ assembly, token }), new Library([]));
    };
    survives(fc.oneof(damaged(bytes), damaged(bytes, bytes.indexOf('BSJB'))), read, 100);
  });

  test('a PDB', () => {
    const tokens = methodsOf(library.open(own[0]));
    const read = (copy) => {
      const pdb = new PortablePdb(copy, 'Input');
      for (const token of tokens) {
        pdb.localNames(token);
        for (const { document } of pdb.sequencePoints(token).slice(0, 1)) pdb.document(document).embedded();
      }
    };
    survives(damaged(readFileSync(own[0].replace(/dll$/, 'pdb'))), read, 500);
  });

  describe('what the runtime wrote', () => {
    const folder = folderWith();
    const compiled = (chunks) => {
      const log = new JitLog();
      const info = readNettrace(
        chunks,
        'Input',
        (event) => log.accept(event) || gcEventOf(event) || readAllocationEvent(event)?.typeName(),
      );
      return {
        info,
        bodies: log.bodies
          .filter(({ tier }) => tier !== 'precompiled')
          .map((body) => ({ ...body, origins: originsOf(body) })),
      };
    };
    let trace: Buffer;
    let text: string;
    let dump: Buffer;
    beforeAll(() => {
      const listing = {
        DOTNET_JitDisasm: '*',
        DOTNET_JitDisasmWithCodeBytes: '1',
        DOTNET_JitStdOutFile: join(folder, 'jit.txt'),
      };
      dotnet([oracle, own[2]], folder, {
        ...recordingVariables(folder, { allocations: true, ownSampler: false }),
        ...traceVariables(folder, [...codeKeywords, 'inlining', 'gc', 'allocations']),
        ...listing,
        DOTNET_TieredCompilation: '0',
      });
      trace = readFileSync(
        join(
          folder,
          readdirSync(folder).find((name) => name.endsWith('.nettrace')),
        ),
      );
      text = readFileSync(join(folder, 'jit.txt'), 'utf8');
      dump = readFileSync(
        join(
          folder,
          readdirSync(folder).find((name) => name.endsWith('.dump')),
        ),
      );
    });

    test("the trace and the JIT's listing agree on every size, however the trace is cut into chunks", () => {
      const { info, bodies } = compiled([trace]);
      expect(info).toMatchObject({ complete: true, lostEvents: 0 });
      expect(bodies.length).toBeGreaterThan(20);
      const sizes = [...text.matchAll(/^; Total bytes of code (\d+)/gm)].map(([, size]) => Number(size));
      expect(bodies.map(({ size }) => size).sort()).toEqual(sizes.toSorted());
      expect(readJitListings(text).map(({ codeBytes }) => codeBytes)).toEqual(sizes);
      const pieces = Array.from({ length: Math.ceil(trace.length / 997) }, (_, i) =>
        trace.subarray(i * 997, (i + 1) * 997),
      );
      expect(compiled(pieces)).toEqual({ info, bodies });
      expect(compiled([trace.subarray(0, -1)]).info.complete).toBe(false);
    });

    test('a jitdump', () => survives(damaged(dump.subarray(0, 20_000)), (copy) => readJitdump(copy, 'Input'), 300, 0));

    test('a native library', () => {
      const read = (copy) => readElfSymbols(copy, 'Input').map((symbol) => symbol.name());
      const bytes = readFileSync(join(framework, 'libSystem.Native.so'));
      expect(read(bytes)).toContain('SystemNative_GetTimestamp');
      survives(fc.oneof(damaged(bytes), damaged(bytes, bytes.length - 2000)), read, 200);
    });

    test('a trace', () => survives(damaged(trace), (copy) => compiled([copy]), 150));

    test('a listing that has a stray line is left out', () => {
      const first = text.slice(0, text.indexOf('; Assembly listing', 10));
      expect([first, first.replace(/\n {7}[0-9A-F]+ .*/, '$&$&')].map((each) => readJitListings(each).length)).toEqual([
        1, 0,
      ]);
    });
  });
});
