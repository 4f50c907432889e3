// This file demangles C++ and Rust symbols, by the Firefox Profiler's demangler. Node 20 cannot import its WebAssembly,
// so that is loaded here.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
// @ts-expect-error: the package has types for its entry point only.
import * as glue from 'gecko-profiler-demangle/index_bg.js';

declare const WebAssembly: {
  Module: new (bytes: Buffer) => object;
  Instance: new (module: object, imports: object) => { exports: { __wbindgen_start(): void } };
};

let loaded = false;

export function demangle(symbol: string): string {
  if (!/^_[ZR]/.test(symbol)) return symbol;
  if (!loaded) {
    const bytes = readFileSync(createRequire(import.meta.url).resolve('gecko-profiler-demangle/index_bg.wasm'));
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { './index_bg.js': glue });
    glue.__wbg_set_wasm(exports);
    exports.__wbindgen_start();
    loaded = true;
  }
  return glue.demangle_any(symbol);
}
