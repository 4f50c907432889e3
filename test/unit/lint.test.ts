import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, root } from '../cli.js';

test('the linter refuses an import against the direction of the layers, and I/O in a pure one', () => {
  const files = {
    'biome.json': JSON.stringify({ ...JSON.parse(readFileSync(join(root, 'biome.json'), 'utf8')), vcs: undefined }),
    'src/render/a.ts': "import type { B } from '../collectors/b.js';\nimport 'node:fs';\n\nexport type A = B;\n",
  };
  const { stderr } = spawnSync(join(root, 'node_modules', '.bin', 'biome'), ['lint', '.'], {
    cwd: folderWith(files),
    encoding: 'utf8',
  });
  expect(stderr).toMatch(/noRestrictedImports/);
  expect(stderr).toMatch(/noNodejsModules/);
});
