// A saved result names its runtime in words, such as ".NET 10.0.1" or "Mono 6.12". This is the only place that reads them.

/** `mono-dotnet` is the .NET of IBM Z and POWER, which is built on Mono. */
export type RuntimeKind = 'coreclr' | 'mono' | 'mono-dotnet' | 'nativeaot';

export function runtimeKindOf(description = ''): RuntimeKind {
  if (description.startsWith('NativeAOT')) return 'nativeaot';
  if (description.includes('(Mono)')) return 'mono-dotnet';
  return description.includes('Mono') ? 'mono' : 'coreclr';
}

export function isMonoBased(description: string | undefined): boolean {
  return ['mono', 'mono-dotnet'].includes(runtimeKindOf(description));
}
