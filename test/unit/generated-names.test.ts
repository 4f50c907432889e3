import { expect, test } from 'vitest';
import { typeInWords } from '../../src/model/generated-names.js';

test.for([
  ['<<Convert>g__Items|14_1>d', 'the state machine of Convert.Items'],
  ['Orders.<LoadAsync>d__3<int>', 'the state machine of LoadAsync'],
  ['Orders.<>c__DisplayClass4_0<string>', 'the closure of a lambda'],
  ['<>f__AnonymousType0<int,char>', 'an anonymous type'],
  ['Dictionary<int,string>.Entry[]', 'Dictionary<int,string>.Entry[]'],
  ['List<Order>', 'List<Order>'],
])('a finding calls the type %s "%s"', ([name, words]) => {
  expect(typeInWords(name)).toBe(words);
});
