// Simulated observations, for testing the analysis against a known truth.

export function launchOf(wave, nsPerCall, { slices = {}, ...rest } = {}) {
  const times = Array.isArray(nsPerCall) ? nsPerCall : new Array(6).fill(nsPerCall);
  const wallNs = times.map((ns) => ns * 1000);
  return {
    wave,
    slices: { calls: times.map(() => 1000), wallNs, cpuNs: wallNs, ...slices },
    otherCpuNs: 0,
    ownBytes: 0,
    collections: [0, 0, 0],
    pausedNs: 0,
    settled: true,
    slicesWithCompiles: 0,
    ...rest,
  };
}

export function caseOf(method, launches, rest = {}) {
  const label = {
    name: `Ns.Type.${method}`,
    variant: 'net10.0',
    method,
    title: method,
    parameters: [],
    position: 0,
    section: 0,
  };
  return {
    ...label,
    operationsPerInvoke: 1,
    runtime: '.NET 10.0.0',
    status: 'ok',
    caveats: [],
    alpha: 0.05,
    launches,
    ...rest,
  };
}

export const steady = (method, times, rest) =>
  caseOf(
    method,
    times.map((ns, wave) => launchOf(wave, ns)),
    rest,
  );

export function runOf(cases, table = {}) {
  const machine = { os: 'Linux', architecture: 'x64', cpu: 'Test CPU', cores: 2 };
  const session = {
    jitlens: '0.1.0',
    target: 'Type.cs',
    startedAt: '2026-01-02T03:04:05.000Z',
    seconds: 4.1,
    interrupted: false,
  };
  return {
    format: 'jitlens-run',
    version: 1,
    sessions: [{ ...session, suite: 's', key: 'k', sdk: '10.0.100', machine }],
    notes: [],
    groups: [
      {
        position: 0,
        session: 0,
        complete: true,
        table: {
          namespace: 'Ns',
          type: 'Type',
          stem: 'Ns.Type',
          order: 'Default',
          hidden: [],
          exporters: [],
          ...table,
        },
        cases: cases.map((each, position) => ({ ...each, position })),
      },
    ],
  };
}
