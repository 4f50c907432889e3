// This file lists the instruction set of ECMA-335 III, in the order of its codes. A dash is a code that is not used.

export type OperandKind =
  'none' | 'i8' | 'u8' | 'u16' | 'i32' | 'i64' | 'f32' | 'f64' | 'near' | 'far' | 'switch' | 'token';

const each = (stem: string, endings: string, tail = '') =>
  endings.replace(/\S+/g, (ending) => `${stem}${ending}${tail}`);
const branches = 'br brfalse brtrue beq bge bgt ble blt bne.un bge.un bgt.un ble.un blt.un';
const loaded = 'i1 u1 i2 u2 i4 u4 i8 i r4 r8 ref';

const oneByte = `nop break ${each('ldarg.', '0 1 2 3')} ${each('ldloc.', '0 1 2 3')} ${each('stloc.', '0 1 2 3')}
  ${each('', 'ldarg ldarga starg ldloc ldloca stloc', '.s:u8')} ldnull ${each('ldc.i4.', 'm1 0 1 2 3 4 5 6 7 8 s:i8')}
  ldc.i4:i32 ldc.i8:i64 ldc.r4:f32 ldc.r8:f64 - dup pop jmp:token call:token calli:token ret
  ${each('', branches, '.s:near')} ${each('', branches, ':far')} switch:switch
  ${each('ldind.', loaded)} ${each('stind.', 'ref i1 i2 i4 i8 r4 r8')}
  add sub mul div div.un rem rem.un and or xor shl shr shr.un neg not ${each('conv.', 'i1 i2 i4 i8 r4 r8 u4 u8')}
  ${each('', 'callvirt cpobj ldobj ldstr newobj castclass isinst', ':token')} conv.r.un - - unbox:token throw
  ${each('', 'ldfld ldflda stfld ldsfld ldsflda stsfld stobj', ':token')}
  ${each('conv.ovf.', 'i1 i2 i4 i8 u1 u2 u4 u8 i u', '.un')} box:token newarr:token ldlen ldelema:token
  ${each('ldelem.', loaded)} ${each('stelem.', 'i i1 i2 i4 i8 r4 r8 ref')} ldelem:token stelem:token unbox.any:token
  ${'- '.repeat(13)} ${each('conv.ovf.', 'i1 u1 i2 u2 i4 u4 i8 u8')} ${'- '.repeat(7)}
  refanyval:token ckfinite - - mkrefany:token ${'- '.repeat(9)} ldtoken:token ${each('conv.', 'u2 u1 i ovf.i ovf.u')}
  add.ovf add.ovf.un mul.ovf mul.ovf.un sub.ovf sub.ovf.un endfinally leave:far leave.s:near stind.i conv.u`;

const afterFe = `arglist ceq cgt cgt.un clt clt.un ldftn:token ldvirtftn:token -
  ${each('', 'ldarg ldarga starg ldloc ldloca stloc', ':u16')} localloc - endfilter unaligned.:u8 volatile. tail.
  initobj:token constrained.:token cpblk initblk no.:u8 rethrow - sizeof:token refanytype readonly.`;

function table(text: string) {
  return text.split(/\s+/).map((entry) => {
    const [name = '-', operand = 'none'] = entry.split(':');
    return name === '-' ? undefined : { name, operand: operand as OperandKind };
  });
}

export const opcodes = { oneByte: table(oneByte), afterFe: table(afterFe) };
