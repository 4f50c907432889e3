// A program, a region or a recording has no class and no method of its own. It gets these in their place.
import type { CaseLabel, Table } from './run.js';

export function plainLabel(name: string, variant: string, position: number): CaseLabel {
  return { name, variant, method: 'Main', title: name, parameters: [], operationsPerInvoke: 1, position, section: 0 };
}

export function plainTable(name: string): Table {
  return { namespace: '', type: name, stem: name, order: 'Default', hidden: [], exporters: [] };
}
