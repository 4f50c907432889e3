// This file tells whether a project may have changed, in milliseconds where asking MSBuild takes seconds.
// Where the project could read something that is not seen here, there is no fingerprint and MSBuild is always asked.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { digest } from '../host/cache.js';
import { ancestors } from '../host/dotnet.js';
import { asciiOf } from '../host/files.js';

/** This is what msbuild/Report.targets says about one project of a build. */
export interface ProjectReport {
  project: string;
  assembly: string;
  packages: string;
  /** The restore wrote its result to this file. */
  assets?: string;
  /** This is set for a source file with `#:` lines, whose project exists only in memory. */
  loose: boolean;
  inputs: string[];
  /** The build writes to these folders. */
  outputs: string[];
}

export interface Survey {
  fingerprint: string | undefined;
  /** This covers only what a restore reads and writes, so an edit to a source file leaves it the same. */
  restoreFingerprint: string | undefined;
  /** Each input has its modification time here, and the time when it really last changed. */
  stamps: { modifiedMs: number; changedMs: number }[];
}

const inheritedScripts = [
  'Directory.Build.props',
  'Directory.Build.targets',
  'Directory.Packages.props',
  'Directory.Build.rsp',
];
const inheritedSettings = [
  'global.json',
  'nuget.config',
  'NuGet.config',
  'NuGet.Config',
  '.editorconfig',
  '.globalconfig',
];

/** These variables steer a build without being mentioned in it. */
const steeringVariables =
  /^(DefineConstants|Optimize|Platform|LangVersion|TargetFrameworks?|RuntimeIdentifier|NUGET_\w+)$/i;

/** This matches custom steps, code run at evaluation, and wildcards that reach out of the project's folder. */
const unknowable = /<(Target|UsingTask)\b|\$\(\[System\.|\bExists\(|Include="[^"]*(\.\.|\$\()[^"]*\*/i;

export function survey(reports: ProjectReport[]): Survey {
  const outputs = reports.flatMap((report) => report.outputs.filter((folder) => !isWithin(report.project, folder)));
  const isOutput = (path: string) => outputs.some((folder) => isWithin(path, folder));
  const folders = reports.filter((report) => !report.loose).map((report) => dirname(report.project));
  const inherited = (names: string[]) =>
    reports
      .flatMap((report) => ancestors(dirname(report.project)))
      .flatMap((folder) => names.map((name) => join(folder, name)));

  const projects = reports.flatMap(({ project }) => [project, `${project}.user`]);
  const scripts = readScripts([...projects, ...inherited(inheritedScripts)]);
  const settings = [...scripts.files, ...inherited(inheritedSettings)];
  const inputs = new Set([
    ...settings,
    ...folders.map((folder) => join(folder, 'runtimeconfig.template.json')),
    ...reports.flatMap((report) => report.inputs),
  ]);
  const stamps = [...inputs].filter((file) => !isOutput(file)).map(stamp);
  const products = reports.flatMap(({ assembly }) =>
    filesUnder(dirname(assembly), () => false).filter((file) => /\.(dll|json)$/.test(file)),
  );
  const mentioned = new Set([...scripts.text.matchAll(/\$\((\w+)/g)].map(([, name]) => name?.toLowerCase()));
  const variables = Object.entries(process.env).filter(
    ([name]) => mentioned.has(name.toLowerCase()) || steeringVariables.test(name),
  );

  const knowable = scripts.complete && !unknowable.test(scripts.text) && !reports.some((report) => report.loose);
  const names = knowable && folders.map((folder) => filesUnder(folder, isOutput));
  const restored = reports.flatMap(restoreFiles);
  variables.sort();
  return {
    fingerprint: names ? digest(names, stamps, products.map(stamp), variables) : undefined,
    restoreFingerprint: knowable ? digest([...settings, ...restored].map(stamp), variables) : undefined,
    stamps,
  };
}

/** Returns the files that a restore wrote or relied on, with one file of each package. NuGet lists those beside its result. */
function restoreFiles({ project, assets }: ProjectReport): string[] {
  if (!assets) return [];
  const list = join(dirname(assets), 'project.nuget.cache');
  const files = [join(dirname(project), 'packages.lock.json'), assets, list];
  try {
    return [...files, ...JSON.parse(readFileSync(list, 'utf8')).expectedPackageFiles];
  } catch {
    // A list that is missing or damaged has another stamp than before, which is enough to cause a restore.
    return files;
  }
}

/** On Windows, this ignores letter case. */
function isWithin(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

function stamp(file: string) {
  const found = statSync(file, { throwIfNoEntry: false });
  return { file, size: found?.size, modifiedMs: found?.mtimeMs ?? 0, changedMs: found?.ctimeMs ?? 0 };
}

/** Like MSBuild's wildcards, it follows links to folders. */
function filesUnder(folder: string, skip: (path: string) => boolean, seen = new Set<string>()): string[] {
  if (!existsSync(folder) || seen.has(realpathSync(folder))) return [];
  seen.add(realpathSync(folder));
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    if (/^(\..*|node_modules|BenchmarkDotNet\.Artifacts)$/.test(name) || skip(path)) return [];
    return statSync(path, { throwIfNoEntry: false })?.isDirectory() ? filesUnder(path, skip, seen) : [path];
  });
}

/**
 * Reads the MSBuild files and those that they import. The result is incomplete if an import's path has to be computed.
 */
function readScripts(roots: string[]): { files: Set<string>; text: string; complete: boolean } {
  const files = new Set(roots);
  let text = '';
  let complete = true;
  for (const file of files) {
    if (!existsSync(file)) continue;
    const script = asciiOf(readFileSync(file));
    text += script;
    for (const [element] of script.matchAll(/<Import\b[^>]*>/g)) {
      if (/\bSdk=|FileAbove\(.*Directory\.(Build|Packages)\./.test(element)) continue;
      const path = /Project="([^"]*)"/
        .exec(element)?.[1]
        ?.replace('$(MSBuildThisFileDirectory)', './')
        .replaceAll('\\', '/');
      if (path === undefined || /[$*;%&\x80-\xFF]/.test(path)) complete = false;
      else files.add(resolve(dirname(file), path));
    }
  }
  return { files, text, complete };
}
