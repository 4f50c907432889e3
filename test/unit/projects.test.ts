import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withPackageVersion } from '../../src/targets/package-version.js';
import { survey } from '../../src/targets/project-inputs.js';
import { folderWith } from '../cli.js';

test('a package gets its version however the project spells it, and no other does', async () => {
  const text = (
    version,
  ) => `<PackageReference Include="A.B" Version="${version}" /><PackageReference Version='${version}' Include='a.b'/>
    <PackageReference Include="A.B"><Version>${version}</Version></PackageReference><PackageReference Include="A.BC" Version="1" />`;
  const file = join(folderWith({ 'P.csproj': text('1') }), 'P.csproj');
  expect(readFileSync(await withPackageVersion(file, 'A.B', '2.0', folderWith()), 'utf8')).toBe(text('2.0'));
  await expect(withPackageVersion(file, 'C', '1', folderWith())).rejects.toThrow(/does not reference a version/);
});

test.for(['P.csproj.user', 'runtimeconfig.template.json', 'linked/New.cs'])(
  'a change to %s, which no item of the last build names, is seen',
  (path) => {
    const folder = folderWith({ 'P.csproj': '<Project />', 'P.csproj.user': '', 'runtimeconfig.template.json': '' });
    symlinkSync(folderWith(), join(folder, 'linked'));
    symlinkSync(folder, join(folder, 'circle'));
    const report = {
      project: join(folder, 'P.csproj'),
      assembly: join(folder, 'bin', 'P.dll'),
      inputs: [],
      outputs: [],
    };
    const before = survey([report]).fingerprint;
    expect(survey([report]).fingerprint).toBe(before);
    writeFileSync(join(folder, path), 'changed');
    expect(survey([report]).fingerprint).not.toBe(before);
  },
);
