import type { TableView } from '../analysis/view.js';
import { renderJson } from './export-json.js';
import { renderCsv, renderMarkdown, renderMeasurementsCsv } from './export-tables.js';

export interface Exporter {
  /** These are its name on BenchmarkDotNet's command line, if it has one, and its names in a config. */
  names: string[];
  suffix: string;
  render(views: TableView[], title: string): string;
}

function json(flags: string[], kind: string): Exporter {
  const style = { brief: kind.includes('brief'), indented: kind !== '' && !kind.includes('compressed') };
  return {
    names: [...flags, `JsonExporter${kind}`],
    suffix: `-report${kind}.json`,
    render: (views, title) => renderJson(views, title, style),
  };
}

const exporters: Exporter[] = [
  json(['json'], '-full-compressed'),
  json(['fulljson'], '-full'),
  json(['briefjson'], '-brief'),
  json([], '-brief-compressed'),
  json([], ''),
  { names: ['csv', 'CsvExporter'], suffix: '-report.csv', render: renderCsv },
  { names: ['csvmeasurements', 'CsvMeasurementsExporter'], suffix: '-measurements.csv', render: renderMeasurementsCsv },
  { names: ['github', 'MarkdownExporter-github'], suffix: '-report-github.md', render: renderMarkdown },
  { names: ['markdown', 'MarkdownExporter-default'], suffix: '-report-default.md', render: renderMarkdown },
];

export const usualExporters = ['csv', 'github'];

export function exporterNamed(name: string): Exporter | undefined {
  return exporters.find(({ names }) => names.some((each) => each.toLowerCase() === name.toLowerCase()));
}
