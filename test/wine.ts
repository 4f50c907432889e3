// Runs Windows programs under Wine, with the .NET SDK and Node for Windows on their PATH. All that makes up for Wine is
// here, and none of it in the product. Many tests share one Wine, so never end its server.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { folderWith, main } from './cli.js';

const installed = process.env.JITLENS_TEST_WINE ?? '';

/** Whether `npm test` could install Wine. */
export const hasWine = Boolean(installed);

/** Wine's drive Z: is the Linux file system. */
export const windowsPath = (path) => `Z:${path.replaceAll('/', '\\')}`;

/** The folder that holds node.exe, and the SDK in dotnet/. */
export const windowsPrograms = join(installed, 'programs');

/** These name things of Linux, which mean nothing to a Windows program. */
const ofLinux =
  /^(DOTNET_ROOT|NODE_OPTIONS|NODE_EXTRA_CA_CERTS|JITLENS_(TEST_|MONO|VALGRIND|DOTNET)|NUGET_|TMPDIR|SHELL)/;

function environment(env) {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !ofLinux.test(name))),
    WINEPREFIX: join(installed, 'prefix'),
    WINEDEBUG: '-all',
    WINEPATH: [windowsPrograms, join(windowsPrograms, 'dotnet')].map(windowsPath).join(';'),
    NODE_PATH: windowsPath(join(installed, 'node_modules')),
    // Wine reads names in the encoding of the locale.
    LC_ALL: 'C.UTF-8',
    // With code mapped twice, the runtime dies under Wine.
    DOTNET_EnableWriteXorExecute: '0',
    JITLENS_CACHE: windowsPath(join(tmpdir(), 'windows-cache')),
    ...env,
  };
}

/**
 * Starts a Windows program. Paths among the arguments and in `env` must be Windows paths, and `cwd` is a Linux path.
 * `output` holds what it has printed so far, `pid()` waits for its id on Windows, and `done` for its end.
 */
export function startInWine(file, args, { env = {}, cwd = folderWith() } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'wine-'));
  const read = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : '');
  const options = { cwd, env: environment(env), stdio: 'ignore' };
  const launcher = [join(windowsPrograms, 'node.exe'), join(import.meta.dirname, 'wine-launcher.cjs'), folder];
  let hasEnded = false;
  const runWine = async () => {
    // Starting Wine takes a second, so its server stays for a while after the last program.
    spawnSync('wineserver', ['-p15'], options);
    const [code] = await once(spawn('wine', [...launcher.map(windowsPath), file, ...args], options), 'close');
    return code;
  };
  const output = {
    get stdout() {
      return read('stdout');
    },
    get stderr() {
      return read('stderr');
    },
  };
  const done = runWine()
    // Now and then Wine itself fails to start. The launcher has then written nothing, and the program has not run.
    .then((code) => (readdirSync(folder).length === 0 ? runWine() : code))
    .then((code) => {
      hasEnded = true;
      return { code, ...output };
    });
  const pid = async () => {
    while (!read('pid') && !hasEnded) await setTimeout(50);
    return Number(read('pid'));
  };
  return { output, done, pid, kill: async () => killInWine(await pid()).then(() => done) };
}

export const runInWine = (file, args, options) => startInWine(file, args, options).done;

/** This is TerminateProcess, so the process runs no handler. */
const killInWine = (pid) => runInWine('taskkill', ['/f', '/pid', `${pid}`]);

export const startOnWindows = (args, options) => startInWine('node', [windowsPath(main), ...args], options);

/** Runs this checkout's jitlens under Wine, and gives its exit code, stdout and stderr. */
export const jitlensOnWindows = (args, options) => startOnWindows(args, options).done;

/** A command with --json, and its document. */
export async function jsonOnWindows(args, options) {
  const result = await jitlensOnWindows([args[0], '--json', ...args.slice(1)], options);
  if (!result.stdout || JSON.parse(result.stdout).error) throw new Error(`Exit code ${result.code}: ${result.stderr}`);
  return { ...result, ...JSON.parse(result.stdout) };
}
