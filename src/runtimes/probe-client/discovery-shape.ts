// This file checks what probe/Discovery.cs wrote. The fields that come from the user's attributes may hold anything,
// even null.
import * as z from 'zod';
import type { Discovery } from '../../model/discovery.js';

const list = z.array(z.unknown());
const typeName = z.object({ name: z.string(), arguments: list });
const annotated = { attributes: list, categories: list, settings: list };
const method = z.object({ name: z.string(), token: z.int(), returns: typeName, parameters: list });

const outline = z.object({
  assemblies: z.array(z.object({ name: z.string(), build: z.string(), optimized: z.boolean() })).min(1),
  categories: list,
  settings: list,
  mainCalls: list,
  classes: z.array(
    z.object({
      ...annotated,
      id: z.string(),
      token: z.int(),
      type: typeName,
      members: list,
      methods: z.array(method.extend({ ...annotated, operationsPerInvoke: z.number() })),
      hooks: z.array(method.extend({ kind: z.string() })),
    }),
  ),
  problems: list,
});

export const discoveryShape = z.custom<Discovery>().check((context) => {
  for (const { path, message } of outline.safeParse(context.value).error?.issues ?? [])
    context.issues.push({ code: 'custom', input: context.value, path, message });
});
