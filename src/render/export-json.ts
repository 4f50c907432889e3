// This file writes BenchmarkDotNet 0.15's JSON report. A case with no result is left out, because its readers fail on
// null statistics.

import { type BdnFigures, bdnFigures } from '../analysis/bdn-statistics.js';
import type { RowView, TableView } from '../analysis/view.js';
import { hasCaveat } from '../model/caveats.js';
import { at } from '../model/collections.js';
import { jsonText } from '../model/json.js';
import type { CaseSummary } from '../model/summary.js';

/** This is the version whose format this is. ResultsComparer parses the field. */
const formatVersion = '0.15.8';

export function renderJson(views: TableView[], title: string, style: { brief: boolean; indented: boolean }): string {
  const { sessions, rows } = at(views, 0);
  const { machine, sdk, jitlens } = sessions[0];
  const report = {
    Title: title,
    HostEnvironmentInfo: {
      BenchmarkDotNetCaption: `jitlens ${jitlens}`,
      BenchmarkDotNetVersion: formatVersion,
      OsVersion: machine.os,
      ProcessorName: machine.cpu,
      PhysicalProcessorCount: null,
      PhysicalCoreCount: null,
      LogicalCoreCount: machine.cores,
      RuntimeVersion: rows.find((row) => row.result.runtime)?.result.runtime ?? null,
      Architecture: machine.architecture.replace(/^./, (initial) => initial.toUpperCase()),
      HasAttachedDebugger: false,
      HasRyuJit: true,
      Configuration: rows.some((row) => hasCaveat(row.summary.caveats, 'unoptimized')) ? 'DEBUG' : 'RELEASE',
      DotNetCliVersion: sdk,
      ChronometerFrequency: { Hertz: 1e9 },
      HardwareTimerKind: 'Unknown',
    },
    Benchmarks: views.flatMap((view) => view.rows.flatMap((row) => benchmarkOf(view, row, style.brief) ?? [])),
  };
  // BenchmarkDotNet writes an empty string for a statistic that is undefined.
  const finite = (_: string, value: unknown) => (typeof value === 'number' && !Number.isFinite(value) ? '' : value);
  return `${jsonText(report, style.indented ? 2 : undefined, finite)}\n`;
}

export function parametersText({ result }: RowView, separator: string): string {
  return result.parameters.map(({ name, text }) => `${name}=${text}`).join(separator);
}

function benchmarkOf({ table }: TableView, row: RowView, brief: boolean) {
  const figures = bdnFigures(row);
  if (!figures) return undefined;
  const { name, method, title, variant, parameters } = row.result;
  return {
    DisplayInfo: `${table.type}.${title}: ${variant}${parameters.length > 0 ? ` [${parametersText(row, ', ')}]` : ''}`,
    Namespace: table.namespace || null,
    Type: table.type,
    Method: method,
    MethodTitle: title,
    Parameters: parametersText(row, '&'),
    FullName: name,
    HardwareIntrinsics: null,
    Statistics: figures.statistics,
    Memory: figures.memory,
    ...(!brief && { Measurements: measurementsOf(figures), Metrics: metricsOf(figures, row.summary) }),
  };
}

/** Every process is an Actual row, and those that count towards the mean are Result rows too. */
export function measurementsOf({ launches }: BdnFigures) {
  return ['Actual', 'Result'].flatMap((IterationStage) =>
    launches.flatMap(({ operations, nanoseconds, kept }, i) =>
      kept || IterationStage === 'Actual'
        ? [
            {
              IterationMode: 'Workload',
              IterationStage,
              LaunchIndex: i + 1,
              IterationIndex: 1,
              Operations: operations,
              Nanoseconds: nanoseconds,
            },
          ]
        : [],
    ),
  );
}

function metricsOf({ collectionsPer1000, memory }: BdnFigures, { threading, exceptions }: CaseSummary) {
  const count = { NumberFormat: '#0.0000', UnitType: 0, Unit: 'Count' };
  const metric = (
    Value: number | undefined,
    Id: string,
    DisplayName: string,
    Legend: string,
    PriorityInCategory = 0,
    unit = count,
  ) =>
    Value === undefined
      ? []
      : [{ Value, Descriptor: { Id, DisplayName, Legend, ...unit, TheGreaterTheBetter: false, PriorityInCategory } }];
  return [
    ...metric(
      threading?.completedWorkItems,
      'CompletedWorkItemCount',
      'Completed Work Items',
      'Thread pool work items per operation',
    ),
    ...metric(
      threading?.lockContentions,
      'LockContentionCount',
      'Lock Contentions',
      'Contended monitor locks per operation',
    ),
    ...metric(exceptions, 'ExceptionFrequency', 'Exceptions', 'Exceptions thrown per operation'),
    ...collectionsPer1000.flatMap((value, i) =>
      metric(value, `Gen${i}Collects`, `Gen${i}`, `Collections of generation ${i} per 1000 operations`, i),
    ),
    ...metric(memory?.BytesAllocatedPerOperation, 'Allocated Memory', 'Allocated', 'Managed bytes per operation', 3, {
      NumberFormat: '0.##',
      UnitType: 2,
      Unit: 'B',
    }),
  ];
}
