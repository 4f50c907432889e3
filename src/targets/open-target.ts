// Opens the path that the user gave, and builds it for a runtime.
import { basename } from 'node:path';
import { tidyCache } from '../host/cache-trim.js';
import { findInstallations, findSdk } from '../host/dotnet.js';
import type { Caveat } from '../model/caveats.js';
import { type Capability, requireCapability, UserError } from '../model/errors.js';
import { findRuntime, type Toolchain } from '../runtimes/find.js';
import type { Build, Runtime } from '../runtimes/runtime.js';
import { frameworkOf } from '../suite/jobs.js';
import { locateTarget } from './locate.js';
import type { BuildSettings, ToolchainSettings } from './settings.js';
import type { Target } from './target.js';

export interface OpenTarget {
  /** Its file name. */
  name: string;
  file: string;
  target: Target;
  toolchain: Toolchain;
}

export interface Built {
  runtime: Runtime;
  build: Build;
}

export async function findToolchain(
  folder: string,
  { dotnet, monoPath, signal }: ToolchainSettings,
): Promise<Toolchain> {
  const installations = await findInstallations(dotnet);
  return { installations, sdk: requireCapability(await findSdk(installations, folder, dotnet)), monoPath, signal };
}

export async function openTarget(path: string, settings: BuildSettings): Promise<OpenTarget> {
  const { signal, packages } = settings;
  const located = await locateTarget(path);
  await tidyCache();
  const name = basename(located.file);
  const toolchain = await findToolchain(located.folder, settings);
  const onBuild = () => settings.onProgress?.({ phase: 'building', target: name });
  const { frameworks, build } = await located.open({ sdk: toolchain.sdk, signal, packages, onBuild });
  const builds = new Map<string, ReturnType<Target['build']>>();
  const buildOnce = (runtime: Runtime) => {
    const built = builds.get(runtime.framework) ?? build(runtime);
    builds.set(runtime.framework, built);
    return built;
  };
  return { name, file: located.file, toolchain, target: { frameworks, build: buildOnce } };
}

/** Returns the frameworks that the user asked for, or else the target's own, most preferred first. */
export function frameworksFor(asked: string[] | undefined, target: Target): string[] {
  return asked?.length ? asked.flatMap((each) => frameworkOf(each) ?? target.frameworks) : target.frameworks;
}

/** The probe is compiled meanwhile, unless it will not be needed. */
export async function buildFor(
  framework: string,
  target: Target,
  toolchain: Toolchain,
  needsProbe = true,
): Promise<Capability<Built>> {
  const runtime = await findRuntime(framework, toolchain);
  if (!runtime.ok) return runtime;
  const [building] = await Promise.allSettled([target.build(runtime.value), needsProbe && runtime.value.prepare()]);
  if (building.status === 'rejected') throw building.reason;
  return building.value.ok
    ? { ok: true, value: { runtime: runtime.value, build: building.value.value } }
    : building.value;
}

/** Builds for the first framework that works. If none does, it throws the first one's reason. */
export async function buildForAny(
  { target, toolchain }: OpenTarget,
  asked: string[] | undefined,
  needsProbe = true,
): Promise<Built> {
  let first: Capability<Built> | undefined;
  for (const framework of frameworksFor(asked, target)) {
    const built = await buildFor(framework, target, toolchain, needsProbe);
    if (built.ok) return built.value;
    first ??= built;
  }
  return requireCapability(
    first ?? { ok: false, reason: 'The target names no framework.', remedy: 'Give --runtimes.' },
  );
}

/** Refuses assemblies that were built for debugging, unless they are allowed. */
export function unoptimizedCaveat(names: string[], allowed: boolean): Caveat {
  const what = `${names.join(', ')} ${names.length > 1 ? 'were' : 'was'} built without optimization`;
  if (allowed) return { kind: 'unoptimized', text: `${what}.` };
  throw new UserError(`${what}, so the times would say little about real code.`, {
    remedy: 'Build it in Release (dotnet build -c Release) with <Optimize> on, or pass --allow-unoptimized.',
  });
}
