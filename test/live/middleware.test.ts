// A service with middleware and a filter, async iterators, a stream, a Razor component, and the server collector.
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { explain } from '../../src/index.js';
import { fixture, lineIn } from '../cli.js';
import { casesOf } from '../library.js';
import { webCsc } from '../sdk.js';
import { loadForTest, startForTest } from '../service.js';

const source = fixture('Clinic.cs');
const line = (text) => lineIn(source, text);

test('each route is explained in its handler, and never at a line that only passes the request on', async () => {
  const env = { ...process.env, DOTNET_gcServer: '1' };
  const { port, target } = await startForTest('dotnet', [webCsc('Clinic', [source], ['-debug:portable'])], { env });
  const paths = ['/pages', '/digest', '/reminder', '/everyone', '/tidy', '/calls', '/week', '/referrals'];
  loadForTest(
    port,
    paths.map((path) => ({ route: path, request: () => ({ path }), pauseMs: path === '/reminder' ? 0 : 40 })),
  );
  await setTimeout(2000);
  const [{ findings, requests }] = await casesOf(explain({ target, durationSeconds: 4 }));
  const first = (path) => findings.find(({ route }) => route === `GET ${path}`);

  expect(first('/pages')).toMatchObject({ kind: 'waiting', line: line('Task.Delay(delayMs)') });
  expect(first('/digest')).toMatchObject({ kind: 'more-work', line: line('Pbkdf2') });
  expect(first('/week')).toMatchObject({ kind: 'sequential-awaits', line: line('firstPatients.Add') });
  expect(first('/referrals')).toMatchObject({ kind: 'sequential-awaits', line: line('PassOn(desks: 120)') });
  expect(first('/tidy')).toMatchObject({ kind: 'forced-gc', line: line('GC.Collect') });
  expect(first('/reminder').text).toContain('raises no event, such as a channel');
  expect(first('/everyone').text).toContain('writing the result as JSON');
  // A stream is meant to wait for its next message.
  expect(requests.filter(({ isStream }) => isStream).map(({ route }) => route)).toEqual(['GET /calls']);
  expect(first('/calls')).toBeUndefined();
  const passingOn = [line('    await next(context);'), line('await next();'), line('AddEndpointFilter')];
  expect(findings.filter((finding) => passingOn.includes(finding.line))).toEqual([]);
});
