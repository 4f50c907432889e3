// A machine without .NET: in a private mount namespace, an empty folder covers each installation.

import { spawnSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findInstallations, onPath } from '../../src/host/dotnet.js';
import { example, folderWith, main, root, startProcess, withOwnCompiler } from '../cli.js';

const installations = await findInstallations();
const canHide = spawnSync('unshare', ['--map-root-user', '--mount', 'true']).status === 0;
const hasConda = ['micromamba', 'mamba', 'conda'].some(onPath);

/** `moved` is a folder where the first installation stays reachable. */
function withoutDotnet(command, options, moved = folderWith()) {
  const script =
    'mount --bind "$1" "$MOVED" || exit; while [ "$1" != -- ]; do mount -t tmpfs none "$1" || exit; shift; done; shift; export PATH="$INNER_PATH"; exec "$@"';
  const args = [
    '--map-root-user',
    '--mount',
    'sh',
    '-c',
    script,
    'sh',
    ...installations.map((each) => each.root),
    '--',
    ...command,
  ];
  return startProcess('unshare', args, {
    ...options,
    env: { ...withOwnCompiler, MOVED: moved, INNER_PATH: process.env.PATH, ...options.env },
  }).done;
}

describe.skipIf(!canHide)('with dotnet hidden (needs unshare)', () => {
  test('bench names the remedy and downloads nothing', async () => {
    const JITLENS_CACHE = folderWith();
    const { code, stderr } = await withoutDotnet([process.execPath, main, 'bench', example('Fill.cs')], {
      env: { JITLENS_CACHE },
    });
    expect(code).toBe(2);
    expect(stderr).toMatch(/No \.NET SDK.*\n.*jitlens doctor --install-sdk/);
    expect(existsSync(join(JITLENS_CACHE, 'sdk'))).toBe(false);
  });

  test.skipIf(!hasConda)(
    'npm start in a fresh clone installs an SDK, says so, and benchmarks the example (needs micromamba or conda)',
    { tags: 'long' },
    async () => {
      const cwd = folderWith();
      cpSync(root, cwd, {
        recursive: true,
        filter: (path) => !/^\/(node_modules|dist|\.git)$/.test(path.slice(root.length)),
      });
      const options = { cwd, env: { JITLENS_CACHE: folderWith() } };
      const first = await withoutDotnet(['npm', 'start', '--silent'], options);
      expect(first.stderr).toContain('No .NET SDK was found. Installing one');
      expect(first).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Fill .*\n[\s\S]*Unrolled/) });

      const second = await withoutDotnet(
        ['npm', 'start', '--silent', '--', 'bench', 'examples/Fill.cs', '--list'],
        options,
      );
      expect(second).toEqual({ code: 0, stdout: 'Fill.Plain\nFill.Unrolled\n', stderr: '' });
    },
  );

  test("without conda it runs Microsoft's script (here a stand-in on a local server), and a failed install leaves nothing", {
    tags: 'long',
  }, async () => {
    const scripts = {
      '/good': '/bin/mkdir -p "$4" && /bin/cp -rs "$MOVED"/. "$4" && /bin/cp --remove-destination "$MOVED/dotnet" "$4"',
      '/bad': '/bin/mkdir -p "$4"; echo no room; exit 1',
    };
    const server = createServer((request, response) => response.end(scripts[request.url])).listen(0, '127.0.0.1');
    await new Promise((resolve) => server.once('listening', resolve));
    const INNER_PATH = folderWith();
    cpSync(onPath('bash'), join(INNER_PATH, 'bash'), { dereference: true });
    const JITLENS_CACHE = folderWith();
    const install = (name) => {
      const env = {
        INNER_PATH,
        JITLENS_CACHE,
        JITLENS_INSTALL_SCRIPT: `http://127.0.0.1:${server.address().port}/${name}`,
      };
      return withoutDotnet([process.execPath, main, 'doctor', '--install-sdk'], { env });
    };
    try {
      expect(await install('bad')).toMatchObject({ code: 2, stderr: expect.stringContaining('no room') });
      expect(existsSync(join(JITLENS_CACHE, 'sdk'))).toBe(false);
      expect(await install('good')).toMatchObject({ code: 0, stdout: expect.stringContaining(`in ${JITLENS_CACHE}`) });
    } finally {
      server.close();
    }
  });
});
