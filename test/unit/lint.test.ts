import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, root } from '../cli.js';

test('the linter refuses I/O in a pure layer, and an import cycle', () => {
  const files = {
    'biome.json': JSON.stringify({ ...JSON.parse(readFileSync(join(root, 'biome.json'), 'utf8')), vcs: undefined }),
    'src/render/a.ts': "import 'node:fs';\nimport { b } from './b.ts';\n\nexport const a = () => b;\n",
    'src/render/b.ts': "import { a } from './a.ts';\n\nexport const b = () => a;\n",
  };
  const { stderr } = spawnSync(join(root, 'node_modules', '.bin', 'biome'), ['lint', '.'], {
    cwd: folderWith(files),
    encoding: 'utf8',
  });
  expect(stderr).toMatch(/noImportCycles/);
  expect(stderr).toMatch(/noNodejsModules/);
});

test('the layers refuse an import that is not allowed, a check of the system, and a name exported twice', () => {
  const cwd = folderWith({
    'src/render/a.ts': "import { same } from '../collectors/b.js';\nexport const same = process.platform;\n",
    'src/collectors/b.ts': 'export const same = 1;\n',
  });
  const { status, stderr } = spawnSync(process.execPath, [join(root, 'scripts', 'layers.js')], {
    cwd,
    encoding: 'utf8',
  });
  expect(status).toBe(1);
  expect(stderr).toContain('src/render/a.ts may not import src/collectors/b.ts');
  expect(stderr).toContain('src/render/a.ts asks which system this is');
  expect(stderr).toContain('both export the name same');
});
