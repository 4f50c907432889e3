// This file reads BenchmarkDotNet's JSON report, as a Run. Its iterations stand in for processes.
import * as z from 'zod';
import { UserError } from '../model/errors.js';
import type { CaseResult, Group, Run } from '../model/run.js';

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

const reportSchema = z.object({
  HostEnvironmentInfo: z.object({ OsVersion: text, ProcessorName: text, Architecture: text }).optional(),
  Benchmarks: z.array(
    z.object({
      FullName: z.string(),
      Method: z.string(),
      Type: z.string(),
      MethodTitle: text,
      Namespace: text,
      Parameters: text,
      DisplayInfo: text,
      Statistics: z.object({ OriginalValues: z.array(z.number().nonnegative()) }).nullish(),
      Memory: z.object({ BytesAllocatedPerOperation: z.number().nonnegative().nullish() }).nullish(),
    }),
  ),
});

/** So many calls keep a time below a nanosecond from being rounded away. */
const calls = 1e6;

export function readBdnReport(document: unknown, file: string): Run {
  const { data, error } = reportSchema.safeParse(document);
  if (!data)
    throw new UserError(
      `${file} is not a complete BenchmarkDotNet report: ${error.issues[0]?.path.join('.')} is missing or invalid.`,
    );
  const groups = data.Benchmarks.map((each, position): Group => {
    const launches = (each.Statistics?.OriginalValues ?? []).map((ns, wave): CaseResult['launches'][number] => ({
      wave,
      slices: { calls: [calls], wallNs: [ns * calls] },
      otherCpuNs: 0,
      ownBytes: 0,
      collections: [0, 0, 0],
      pausedNs: 0,
      settled: true,
      slicesWithCompiles: 0,
    }));
    const parameters = [...each.Parameters.matchAll(/(\w+)=(.*?)(?=&\w+=|$)/gs)].map(([, name = '', text = '']) => ({
      name,
      text,
    }));
    const bytes = each.Memory?.BytesAllocatedPerOperation ?? undefined;
    const result: CaseResult = {
      name: each.FullName,
      method: each.Method,
      title: each.MethodTitle || each.Method,
      parameters,
      variant: /: ([^ (]+)/.exec(each.DisplayInfo)?.[1] ?? '',
      operationsPerInvoke: 1,
      position,
      section: position,
      ...(launches.length > 0
        ? { status: 'ok' }
        : { status: 'failed', message: 'BenchmarkDotNet has no result for it.' }),
      caveats: [
        {
          kind: 'imported',
          text: "BenchmarkDotNet's iterations mostly come from one process, so the interval leaves out the variation between processes.",
        },
      ],
      alpha: 0.05,
      launches,
      imported: bytes === undefined ? {} : { allocatedBytes: bytes },
    };
    const stem = [each.Namespace, each.Type].filter(Boolean).join('.');
    const table = {
      namespace: each.Namespace,
      type: each.Type,
      stem,
      order: 'Default' as const,
      hidden: [],
      exporters: [],
    };
    return { position, session: 0, complete: true, table, cases: [result] };
  });
  const {
    OsVersion: os = '',
    Architecture: architecture = '',
    ProcessorName: cpu = '',
  } = data.HostEnvironmentInfo ?? {};
  const session = {
    jitlens: '',
    target: file,
    startedAt: new Date(0).toISOString(),
    seconds: 0,
    interrupted: false,
    suite: '',
    key: '',
    sdk: '',
    machine: { os, architecture, cpu, cores: 0 },
  };
  return { format: 'jitlens-run', version: 1, sessions: [session], notes: [], groups };
}
