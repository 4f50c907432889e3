// A service with middleware and a filter, async iterators, a stream, a Razor component, and the server collector.
import { connect } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { explain } from '../../src/index.js';
import { lazy } from '../../src/model/lazy.js';
import { fixture, lineIn } from '../cli.js';
import { casesOf, resultsOf } from '../library.js';
import { webCsc } from '../sdk.js';
import { loadForTest, startForTest } from '../service.js';

const source = fixture('Clinic.cs');
const line = (text) => lineIn(source, text);
const clinic = lazy(() => webCsc('Clinic', [source], ['-debug:portable']));

test('each route is explained in its handler, and never at a line that only passes the request on', async () => {
  const env = { ...process.env, DOTNET_gcServer: '1' };
  const { port, target } = await startForTest('dotnet', [clinic()], { env });
  const paths = ['/pages', '/digest', '/reminder', '/everyone', '/tidy', '/calls', '/week', '/referrals', '/unique'];
  loadForTest(
    port,
    paths.map((path) => ({ route: path, request: () => ({ path }), pauseMs: path === '/reminder' ? 0 : 40 })),
  );
  await setTimeout(2000);
  const { run, cases } = await resultsOf(explain({ target, durationSeconds: 4 }));
  const [{ findings, requests }] = cases;
  const first = (path) => findings.find(({ route }) => route === `GET ${path}`);

  expect(first('/pages')).toMatchObject({ kind: 'waiting', line: line('Task.Delay(delayMs)') });
  expect(first('/digest')).toMatchObject({ kind: 'more-work', line: line('total += Rfc2898') });
  expect(first('/week')).toMatchObject({ kind: 'sequential-awaits', line: line('firstPatients.Add') });
  expect(first('/referrals')).toMatchObject({ kind: 'sequential-awaits', line: line('PassOn(desks: 120)') });
  expect(first('/tidy')).toMatchObject({ kind: 'forced-gc', line: line('GC.Collect') });
  expect(first('/reminder')).toMatchObject({ kind: 'waiting', line: line('Reminders.Writer.WriteAsync') });
  expect(first('/reminder').advice).toContain('The channel is full');
  expect(first('/everyone').text).toContain('writing the result as JSON');
  // A request makes five sets. Each has 21,023 slots of 20 bytes, since that is the prime that .NET takes for 20,000 items.
  const { heap } = run.groups[0].cases[0].study.wall.routes.find(({ route }) => route === 'GET /unique');
  expect(Math.abs(heap.allocated.bytes / heap.operations / (5 * 21_023 * 20) - 1)).toBeLessThan(0.2);
  // A stream is meant to wait for its next message.
  expect(requests.filter(({ isStream }) => isStream).map(({ route }) => route)).toEqual(['GET /calls']);
  expect(first('/calls')).toBeUndefined();
  const passingOn = [line('    await next(context);'), line('await next();'), line('AddEndpointFilter')];
  expect(findings.filter((finding) => passingOn.includes(finding.line))).toEqual([]);
});

/** Keeps sending a request in two parts, and reads each answer only after the pause between them. */
function askSlowly(port, head, rest) {
  let isWanted = true;
  onTestFinished(() => {
    isWanted = false;
  });
  const ask = async () => {
    const socket = connect(port, '127.0.0.1').on('error', () => {});
    socket.on('close', () => isWanted && ask()).write(head);
    await setTimeout(200);
    socket.resume().write(rest);
  };
  ask();
}

test('a request is followed into its other tasks and threads, and a slow client is not blamed on the handler', async () => {
  // With the pool's default of one thread for each core, these routes would mostly wait for a thread.
  const env = { ...process.env, DOTNET_ThreadPool_ForceMinWorkerThreads: '8' };
  const { port, target } = await startForTest('dotnet', [clinic()], { env });
  const paths = ['/lab/later', '/lab/batches', '/lab/averages', '/lab/scans', '/lab/wards'];
  loadForTest(
    port,
    paths.map((path) => ({ route: path, request: () => ({ path }), pauseMs: path === '/lab/averages' ? 60 : 0 })),
  );
  const headers = 'HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n';
  askSlowly(port, `GET /lab/archive ${headers}\r\n`, '');
  askSlowly(port, `POST /lab/patients ${headers}Content-Type: application/json\r\nContent-Length: 2\r\n\r\n{`, '}');
  await setTimeout(2000);
  const [{ findings }] = await casesOf(explain({ target, durationSeconds: 4 }));
  const of = (path) => findings.filter(({ route }) => route?.endsWith(` /lab/${path}`));

  expect(of('later')[0]).toMatchObject({ kind: 'waiting', line: line('Thread.Sleep(60)') });
  expect(of('batches')[0]).toMatchObject({ kind: 'more-work', line: line('byte[] key =') });
  expect(
    of('averages')
      .map(({ text }) => text)
      .join(),
  ).toContain('a LINQ query that the handler returns');
  expect(of('scans')[0]).toMatchObject({ kind: 'lock-contention', line: line('Scanner.WaitAsync') });
  expect(of('wards')).toMatchObject([{ kind: 'sequential-awaits', line: line('letters +=') }]);
  expect(of('wards')[0].text).toContain('calls this method 2 times. Each call awaits Clinic.NameWhenDue here 5 times');
  expect(of('archive')[0].text).toContain('waiting for the client to take the response');
  expect(of('archive')[0].line).toBeUndefined();
  expect(of('patients')[0].text).toContain("waiting for the client to send the request's body");
});
