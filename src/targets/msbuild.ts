// This file builds with the SDK, unless nothing has changed since the last build that jitlens asked for.
import { existsSync } from 'node:fs';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { cached, cacheFolder, cacheRoot, digest, withLock, withScratch } from '../host/cache.js';
import { diskFull, freeBytesIn, isFull, mentionsFullDisk } from '../host/disk.js';
import { dotnetCommand } from '../host/dotnet.js';
import { writeText } from '../host/files.js';
import { withSocketLock } from '../host/measuring-lock.js';
import { packaged } from '../host/package.js';
import { run } from '../host/processes.js';
import { UserError } from '../model/errors.js';
import { platform } from '../platform/current.js';
import type { Build } from '../runtimes/runtime.js';
import { BuildFailure } from './build-failure.js';
import { type ProjectReport, type Survey, survey } from './project-inputs.js';
import type { BuildContext, SpecialBuild } from './target.js';

export interface BuildRequest {
  /** This is a project file, or a source file with `#:` lines. */
  file: string;
  /** Messages call it by this name. */
  name: string;
  args: string[];
  /** These MSBuild elements are added to the project, and not to those that it references. */
  extras?: string;
  /** The output goes to this folder, and not where the project says. */
  output?: string;
  special?: SpecialBuild | undefined;
}

/** Empty files with these names keep the folders above a generated project from joining in its build. */
export const shields = ['Directory.Build.props', 'Directory.Build.targets', 'Directory.Packages.props'];

const publishFolder = 'published';

interface Receipt extends Omit<Survey, 'stamps'> {
  startedMs: number;
  finishedMs: number;
  reports: ProjectReport[];
}

/** A build may leave out the restore, or be made to compile everything again. */
type BuildMode = 'no-restore' | 'usual' | 'afresh';

export async function buildWithSdk(given: BuildRequest, context: BuildContext): Promise<Build> {
  const request = await withSpecialSettings(given);
  const folder = await cacheFolder('projects', digest(request.file));
  const receiptFile = join(folder, `${digest(request, context.sdk.version, context.packages)}.json`);
  const { reports } = await withBuildLock(request.file, folder, context, async () => {
    const last: Receipt | undefined = await readFile(receiptFile, 'utf8')
      .then(JSON.parse)
      .catch(() => undefined);
    const now = last && survey(last.reports);
    const changed = now?.stamps.filter((stamp) => stamp.changedMs >= (last?.startedMs ?? 0)) ?? [];
    // A build that was killed, or ran out of space, may have left files that are cut short but look up to date.
    const unfinished = join(folder, 'unfinished');
    const wasCutShort = existsSync(unfinished);
    if (!wasCutShort && last?.fingerprint && last.fingerprint === now?.fingerprint && changed.length === 0) return last;
    // MSBuild trusts modification times. It would miss a file that was put back from a copy, or saved during the last
    // build.
    const hidden = changed.some(
      ({ modifiedMs, changedMs }) => changedMs - modifiedMs > 500 || modifiedMs <= (last?.finishedMs ?? 0),
    );
    // A restore takes a second even if it has nothing to do.
    const isRestored = last?.restoreFingerprint !== undefined && last.restoreFingerprint === now?.restoreFingerprint;
    const mode = hidden || wasCutShort ? 'afresh' : isRestored ? 'no-restore' : 'usual';
    await writeFile(unfinished, '');
    const receipt = await build(request, mode, context).catch(async (error) => {
      if (error instanceof BuildFailure) await rm(unfinished, { force: true });
      throw error;
    });
    await rm(unfinished, { force: true });
    await writeText(receiptFile, JSON.stringify(receipt));
    return receipt;
  });
  const own = reports.find((report) => report.loose || report.project === request.file);
  if (!own)
    throw new UserError(`The build of ${request.name} did not say which assembly it produced.`, {
      code: 'build-failed',
      remedy: 'Build it yourself and give the .dll.',
    });
  const { assembly, packages } = own;
  const executable = request.special?.isNative ? nativeProgramOf(assembly, request.name) : undefined;
  return { assembly, executable, folder: dirname(assembly), packages: packages || undefined, notes: [] };
}

/** Without NativeAOT, publishing gives a launcher of the same name, with the assembly beside it. */
function nativeProgramOf(assembly: string, name: string): string {
  const published = join(dirname(assembly), publishFolder);
  const executable = join(published, platform.executable(basename(assembly, '.dll')));
  if (existsSync(executable) && !existsSync(join(published, basename(assembly)))) return executable;
  throw new UserError(`Publishing ${name} gave no native program.`, {
    code: 'build-failed',
    remedy: 'Check that nothing in the project turns <PublishAot> off.',
  });
}

/** Turns what a special build asks for into arguments and elements. */
async function withSpecialSettings(request: BuildRequest): Promise<BuildRequest> {
  if (!request.special) return request;
  const { args = [], configuration = 'Release', packages = [], sources = [], isNative } = request.special;
  const folder = await cacheFolder('generated', digest(request));
  const output = join(folder, 'output');
  const references = packages.map(({ name, version }) => {
    // Without the brackets, NuGet would take the next version if it cannot find this one.
    const wanted = version ? `[${escaped(version)}]` : '*';
    const reference = (attribute: string, comparison: string) =>
      `<PackageReference Include="${escaped(name)}" ${attribute}="${wanted}" Condition="'$(ManagePackageVersionsCentrally)' ${comparison} 'true'" />`;
    return `<PackageReference Remove="${escaped(name)}" />${reference('Version', '!=')}${reference('VersionOverride', '==')}`;
  });
  const allSources = ['$(RestoreAdditionalProjectSources)', ...sources.map(escaped)].join(';');
  return {
    ...request,
    args: [
      ...request.args,
      // A project that sets OutDir would otherwise overwrite its ordinary build.
      ...['--artifacts-path', folder, `-p:OutDir=${escaped(output)}/`],
      // As in BenchmarkDotNet, every configuration but Debug is optimized.
      ...(/^(debug|release)$/i.test(configuration) ? [] : ['-p:Optimize=true']),
      ...(isNative ? ['--use-current-runtime', '--self-contained'] : []),
      ...args,
    ],
    output: isNative ? join(output, publishFolder) : output,
    extras: `${request.extras ?? ''}<ItemGroup>${references.join('')}</ItemGroup>
      <PropertyGroup><RestoreAdditionalProjectSources>${allSources}</RestoreAdditionalProjectSources>${isNative ? '<PublishAot>true</PublishAot>' : ''}</PropertyGroup>`,
  };
}

/**
 * Two builds of one project would write the same files. The first lock also holds between commands with different
 * caches.
 */
function withBuildLock<T>(file: string, folder: string, { signal }: BuildContext, work: () => Promise<T>): Promise<T> {
  const address = platform.lockAddress.replace(/lock$/, digest(file).slice(0, 12));
  return withSocketLock(address, { signal }, () => withLock(folder, work));
}

/** Returns the error for a run of MSBuild that failed. A full disk can make it fail with any message. */
export function msbuildError(name: string, file: string, output: string, { packages }: BuildContext): UserError {
  const failure = new BuildFailure(name, output);
  const packageFolder = packages ?? process.env.NUGET_PACKAGES ?? join(homedir(), '.nuget');
  const [fullest = ''] = [dirname(file), cacheRoot(), tmpdir(), packageFolder, homedir()].sort(
    (a, b) => freeBytesIn(a) - freeBytesIn(b) || 0,
  );
  const isCodeAtFault = failure.errors.some(({ code }) => /^(CS|FS|BC)/.test(code));
  const isDiskAtFault = mentionsFullDisk(output) || (isFull(fullest) && !isCodeAtFault);
  return isDiskAtFault ? diskFull(fullest, `${name} could not be built`) : failure;
}

/** The file keeps its path and its time, or MSBuild would build everything again. */
async function fileWith(elements: string): Promise<string> {
  const name = 'Extras.targets';
  const write = (folder: string) => writeFile(join(folder, name), `<Project>${elements}</Project>`);
  return join(await cached('generated', digest(elements), write), name);
}

function build(request: BuildRequest, mode: BuildMode, context: BuildContext): Promise<Receipt> {
  const { file, name, args, extras, output: folder, special } = request;
  const afresh = mode === 'afresh';
  context.onBuild();
  return withScratch(async (scratch) => {
    // MSBuild reads nothing this soon, and the margin covers a file that was written just before.
    const startedMs = Date.now() + 20;
    // MSBuild does not clean what a failed build wrote, so --no-incremental alone would keep a file that is cut short.
    const fresh = join(scratch, 'Fresh.targets');
    if (afresh) await writeFile(fresh, '<Project />');
    const env = {
      JitlensFresh: afresh ? escaped(fresh) : '',
      CustomBeforeMicrosoftCommonTargets: escaped(packaged('msbuild', 'Report.targets')),
      JitlensReports: escaped(scratch),
      JitlensProject: escaped(file),
      JitlensExtras: extras ? escaped(await fileWith(extras)) : '',
      // As when an IDE builds in order to run: analyzers are skipped, and the user's own next build runs them.
      IsImplicitlyTriggeredBuild: 'true',
      ...(context.packages && { NUGET_PACKAGES: resolve(context.packages) }),
    };
    const configuration = special?.configuration ?? 'Release';
    const flags = ['--configuration', configuration, '--disable-build-servers', '--verbosity', 'quiet', ...args];
    if (folder) flags.push('--output', folder);
    if (mode === 'no-restore') flags.push('--no-restore');
    if (afresh && !special?.isNative) flags.push('--no-incremental');
    // MSBuild splits a path at commas and semicolons, so the file is named from its own folder.
    const command = dotnetCommand(
      context.sdk.installation,
      [special?.isNative ? 'publish' : 'build', `./${basename(file)}`, ...flags],
      dirname(file),
      env,
    );
    const { ok, output } = await run(command, context.signal);
    if (!ok) throw msbuildError(name, file, output, context);
    await rm(fresh, { force: true });
    const texts = await Promise.all((await readdir(scratch)).map((each) => readFile(join(scratch, each), 'utf8')));
    const reports = texts.sort().map(parseReport);
    const { fingerprint, restoreFingerprint } = survey(reports);
    return { startedMs, finishedMs: Date.now(), reports, fingerprint, restoreFingerprint };
  });
}

/** Escapes a path for a variable or a project file, where these characters have a meaning to MSBuild or to XML. */
export function escaped(path: string): string {
  return path.replace(/[%$@;,?*'"<>&]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
}

function parseReport(text: string): ProjectReport {
  const lines = text.split(/\r?\n/);
  const all = (key: string) =>
    lines.filter((line) => line.startsWith(`${key}=`)).map((line) => line.slice(key.length + 1));
  const one = (key: string) => all(key)[0] ?? '';
  return {
    project: one('project'),
    assembly: one('assembly'),
    packages: one('packages'),
    assets: one('assets'),
    loose: one('loose') === 'true',
    inputs: all('input'),
    outputs: all('output').map((folder) => resolve(folder)),
  };
}
