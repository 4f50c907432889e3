// The manual's commands run as they are written. Those that name files of the reader's own are tested elsewhere, or only parsed.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, main, root, startProcess, withNet8 } from '../cli.js';

const blocksIn = (page, language) =>
  [
    ...readFileSync(join(root, 'docs', page), 'utf8').matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms')),
  ].map(([, text]) => text);
const commandsIn = (page) =>
  blocksIn(page, 'sh')
    .flatMap((text) => text.split('\n'))
    .filter((line) => line.startsWith('jitlens '));
const pages = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md') && commandsIn(name).length > 0);
const flags = readFileSync(join(root, 'test', 'fixtures', 'flags.txt'), 'utf8').split(/^(?=\w)/m);

test.for(pages)('%s', async (page) => {
  const cwd = folderWith();
  cpSync(join(root, 'examples'), join(cwd, 'examples'), { recursive: true });
  // count.test.ts simulates the same example, which takes ten seconds.
  const env = { NODE: process.execPath, MAIN: main, JITLENS_VALGRIND: '/absent', ...withNet8 };
  for (const line of commandsIn(page)) {
    const known = flags.find((each) => each.startsWith(`${line.split(' ')[1]} `));
    for (const flag of line.match(/--[a-z][\w-]+/gi) ?? []) expect(known.split(/\s+/), line).toContain(flag);
    if (!/examples\/|^jitlens report|System\./.test(line) || (line.includes('net8.0') && !withNet8)) continue;
    const { code, stdout, stderr } = await startProcess('bash', ['-c', line.replace('jitlens', '"$NODE" "$MAIN"')], {
      cwd,
      env,
    }).done;
    expect([code, stdout.length > 0], `${line}\n${stderr}`).toEqual([0, true]);
  }
});

test.skipIf(!process.env.JITLENS_TEST_ACTIONLINT)('the workflow passes actionlint', () => {
  const lint = (input) =>
    execFileSync(process.env.JITLENS_TEST_ACTIONLINT, ['-'], { input, encoding: 'utf8', stdio: 'pipe' });
  const [workflow] = blocksIn('compare.md', 'yaml');
  expect(lint(workflow)).toBe('');
  expect(() => lint(workflow.replace('matrix.shard', 'matrix.chard'))).toThrow();
});
