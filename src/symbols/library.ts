// This file holds the assemblies in some folders, opened when they are first needed, and the references between them.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Assembly, type MethodReference } from '../formats/assembly.js';
import { isIn, rowOf } from '../formats/metadata-schema.js';
import type { NamedType, Signature } from '../formats/signatures.js';
import { fileError } from '../host/files.js';
import type { SourceText } from '../model/code.js';
import { groupBy } from '../model/collections.js';
import { UserError } from '../model/errors.js';
import { AppFiles } from './app-files.js';
import type { Method } from './match.js';
import { Sources } from './sources.js';
import { typeText } from './type-text.js';

export interface Definition {
  assembly: Assembly;
  token: number;
}

const largestAssembly = 1024 * 2 ** 20;
const mostForwards = 8;
const fullName = ({ namespace, names }: Pick<NamedType, 'namespace' | 'names'>) => `${namespace} ${names.join('/')}`;

const isFramework = (path: string) => /[\\/](shared[\\/]Microsoft\.|mono[\\/](gac|4\.5)\b)/.test(path);

export class Library {
  private readonly opened = new Map<string, Assembly>();
  private readonly typeIndexes = new Map<Assembly, Map<string, number>>();
  private readonly resolved = new WeakMap<MethodReference, Method | undefined>();
  private readonly byName = new Map<string, Assembly | undefined>();
  private readonly forwards = new Map<Assembly, Map<string, number>>();
  private readonly nestedTypes = new Map<Assembly, Map<string | undefined, number[]>>();
  private readonly methodIndexes = new Map<Assembly, Map<string, number[]>>();
  private likely: Assembly[] | undefined;
  private readonly sourceSets = new Map<Assembly, Sources>();

  /** `core` is the path of the assembly that defines System.Object. */
  constructor(
    private readonly folders: string[],
    private readonly core?: string,
    private readonly files = new AppFiles({}),
  ) {}

  open(path: string): Assembly {
    let assembly = this.opened.get(path);
    try {
      if (!assembly && statSync(this.files.reachable(path)).size > largestAssembly)
        throw new UserError(`${path} is larger than 1 GB, which is the limit for an assembly.`);
      assembly ??= new Assembly(readFileSync(this.files.reachable(path)), path);
    } catch (cause) {
      throw fileError('read', path, cause);
    }
    this.opened.set(path, assembly);
    return assembly;
  }

  /** Returns undefined for a file that is missing, native or damaged. */
  tryOpen(path: string): Assembly | undefined {
    try {
      return this.open(path);
    } catch (error) {
      if (error instanceof UserError) return undefined;
      throw error;
    }
  }

  isUsers(path: string): boolean {
    return !isFramework(path) && !this.files.isPackage(path);
  }

  /** Returns a function that says whether a word occurs in any of these assemblies, as a string or in a name. */
  wordsOf(assemblies: Assembly[]): (word: string) => boolean {
    let words: Set<string> | undefined;
    const wordsIn = ({ path }: Assembly) => {
      const bytes = readFileSync(this.files.reachable(path));
      // Names and attributes are in UTF-8. Strings are in UTF-16, at odd or even offsets.
      const texts = [bytes.toString('latin1'), bytes.toString('utf16le'), bytes.toString('utf16le', 1)];
      return texts.flatMap((text) => text.toLowerCase().match(/[\w.~-]{2,}/g) ?? []);
    };
    return (word) => {
      words ??= new Set(assemblies.flatMap(wordsIn));
      return words.has(word.toLowerCase());
    };
  }

  coreLibrary(): Assembly[] {
    return this.core ? [this.open(this.core)] : [];
  }

  allIn(folder: string): Assembly[] {
    const own = this.files.reachable(folder);
    const names = (existsSync(own) ? readdirSync(own) : []).filter((name) => /\.(dll|exe)$/.test(name));
    return names.sort().flatMap((name) => this.tryOpen(join(folder, name)) ?? []);
  }

  /** Returns what an assembly references from one folder, at any remove. */
  neighbours(assembly: Assembly, folder: string): Assembly[] {
    const found = new Set([assembly]);
    for (const each of found) {
      for (const name of each.referencedNames()) found.add(this.named(name, [folder]) ?? assembly);
    }
    return [...found].slice(1);
  }

  sources(assembly: Assembly): Sources {
    const sources = this.sourceSets.get(assembly) ?? new Sources(assembly, this.files);
    this.sourceSets.set(assembly, sources);
    return sources;
  }

  /** Returns the text of any line that a PDB has named so far. */
  readonly sourceText: SourceText = (place) =>
    [...this.sourceSets.values()].map((sources) => sources.text(place)).find((text) => text !== undefined);

  /** Says why source is missing, for the assemblies in one folder or else in any. The framework's is never there. */
  sourceNotes(folder?: string): string[] {
    return [...this.sourceSets].flatMap(([{ path }, { notes }]) =>
      (folder === undefined ? !isFramework(path) : dirname(path) === folder) ? [...notes] : [],
    );
  }

  /** Finds where a type is defined, following forwarders. Returns undefined if that assembly is not at hand. */
  resolveType(from: Assembly, type: NamedType): Definition | undefined {
    if (isIn('TypeDef', type.token)) return { assembly: from, token: type.token };
    let assembly = type.token === 0 ? this.coreLibrary()[0] : this.scopeOf(from, type.token);
    for (let hops = 0; assembly && hops < mostForwards; hops++) {
      const token = this.typeIndex(assembly).get(fullName(type));
      if (token) return { assembly, token };
      assembly = this.forwardedTo(assembly, type);
    }
    return undefined;
  }

  /**
   * Finds a type by the names in a runtime's own output. Mono names no assembly, so the user's and its core ones are
   * tried.
   */
  findType(assemblyName: string, namespace: string, names: string[]): Definition | undefined {
    const key = fullName({ namespace, names });
    const likely = assemblyName ? [this.named(assemblyName) ?? []].flat() : this.likelyAssemblies();
    const assembly = likely.find((each) => this.typeIndex(each).has(key));
    return assembly && { assembly, token: this.typeIndex(assembly).get(key) ?? 0 };
  }

  /** The runtime's allocation events name a nested type without the types around it. */
  nestedTypesCalled(name: string, alsoIn: string[] = []): Definition[] {
    const more = alsoIn.flatMap((each) => this.named(each, this.folders) ?? []);
    return [...this.likelyAssemblies(), ...more].flatMap((assembly) => {
      const index =
        this.nestedTypes.get(assembly) ??
        groupBy(assembly.typeTokens(), (token) => assembly.namedType(token).names.slice(1).at(-1));
      this.nestedTypes.set(assembly, index);
      return (index.get(name) ?? []).map((token) => ({ assembly, token }));
    });
  }

  methodsCalled(assembly: Assembly, name: string): Method[] {
    const index =
      this.methodIndexes.get(assembly) ??
      groupBy(
        assembly.typeTokens().flatMap((type) => assembly.methodsOf(type)),
        (token) => assembly.methodName(token),
      );
    this.methodIndexes.set(assembly, index);
    return (index.get(name) ?? []).map((token) => ({ assembly, token }));
  }

  private likelyAssemblies(): Assembly[] {
    this.likely ??= this.folders.flatMap((folder) =>
      isFramework(folder)
        ? ['mscorlib', 'System', 'System.Core'].flatMap((name) => this.named(name, [folder]) ?? [])
        : this.allIn(folder),
    );
    return this.likely;
  }

  resolveMethod(from: Assembly, reference: MethodReference): Method | undefined {
    if (!this.resolved.has(reference)) this.resolved.set(reference, this.findMethod(from, reference));
    return this.resolved.get(reference);
  }

  private findMethod(from: Assembly, { definition, owner, name, signature }: MethodReference): Method | undefined {
    if (definition) return { assembly: from, token: definition };
    const type = owner.kind === 'named' ? this.resolveType(from, owner) : undefined;
    if (!type) return undefined;
    const { assembly } = type;
    const text = ({ genericArity, returns, parameters }: Signature) =>
      [
        genericArity,
        ...[returns, ...parameters].map((each) => typeText(each, { ofType: [], ofMethod: [], full: true })),
      ].join();
    const token = assembly
      .methodsOf(type.token)
      .find((each) => assembly.methodName(each) === name && text(assembly.signature(each)) === text(signature));
    return token ? { assembly, token } : undefined;
  }

  private named(name: string, folders = this.folders): Assembly | undefined {
    const key = folders === this.folders ? name : JSON.stringify([name, folders]);
    if (!this.byName.has(key)) {
      const path = folders
        .flatMap((folder) => [`${name}.dll`, `${name}.exe`].map((file) => join(folder, file)))
        .find((file) => existsSync(this.files.reachable(file)));
      this.byName.set(key, path ? this.tryOpen(path) : undefined);
    }
    return this.byName.get(key);
  }

  private referenced(from: Assembly, token: number): Assembly | undefined {
    return isIn('AssemblyRef', token) ? this.named(from.metadata.text('AssemblyRef', rowOf(token), 'name')) : undefined;
  }

  private scopeOf(from: Assembly, typeRef: number): Assembly | undefined {
    const outer = from.outerOf(typeRef);
    return outer
      ? this.scopeOf(from, outer)
      : this.referenced(from, from.metadata.cell('TypeRef', rowOf(typeRef), 'scope'));
  }

  private forwardedTo(assembly: Assembly, { namespace, names }: NamedType): Assembly | undefined {
    const { metadata } = assembly;
    const keyOf = (row: number) =>
      `${metadata.text('ExportedType', row, 'namespace')} ${metadata.text('ExportedType', row, 'name')}`;
    const rows =
      this.forwards.get(assembly) ??
      new Map(
        metadata
          .each('ExportedType')
          .toReversed()
          .map((row) => [keyOf(row), row]),
      );
    this.forwards.set(assembly, rows);
    const row = rows.get(`${namespace} ${names[0]}`);
    return row ? this.referenced(assembly, metadata.cell('ExportedType', row, 'home')) : undefined;
  }

  private typeIndex(assembly: Assembly): Map<string, number> {
    const index =
      this.typeIndexes.get(assembly) ??
      new Map(assembly.typeTokens().map((token) => [fullName(assembly.namedType(token)), token]));
    this.typeIndexes.set(assembly, index);
    return index;
  }
}
