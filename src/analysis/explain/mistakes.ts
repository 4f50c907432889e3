// This file lists the usual mistakes in .NET code. Each is recognised by the framework methods beneath the user's line,
// or by what the line allocates. examples/Mistakes.cs has a pair for each, in which the advice is measured to help.
import type { Cause } from '../../model/summary.js';

export interface Mistake {
  /** The pair in examples/Mistakes.cs has this name. */
  name: string;
  cause: Extract<Cause, 'allocation' | 'repeated-setup' | 'more-work' | 'exceptions'>;
  /** This is tested against the full name of each method, and against the name of an allocated type. */
  frames: RegExp;
  /** What happens in such a method, beneath the one that shows the mistake, is not a part of it. */
  except?: RegExp;
  /** The framework uses the method too, so it counts only where the user's line calls it. */
  onlyDirect?: true;
  /** The method does nothing but build the object, so all its time is the price of allocating. */
  onlyBuilds?: true;
  /** `explain --try` can often make the advised change. */
  hasRewrite?: true;
  /** This completes the words "The line ...". */
  seen: string;
  advice: string;
}

const collections = 'System\\.Collections\\.Generic';
const linq = 'System\\.Linq\\.Enumerable';
const method = (pattern: string) => new RegExp(`^(${pattern})(<[^(]*>)?\\(`);

export const mistakes: Mistake[] = [
  {
    name: 'GrowingList',
    cause: 'allocation',
    frames: method(
      `${collections}\\.(List|Queue|Stack)<T>\\.(AddWithResize|Grow|set_Capacity|SetCapacity|PushWithResize)`,
    ),
    onlyBuilds: true,
    hasRewrite: true,
    seen: 'makes a list, a queue or a stack grow, which copies it to a larger array each time',
    advice: 'Give it its capacity up front, as with new List<T>(count) or EnsureCapacity.',
  },
  {
    name: 'GrowingDictionary',
    cause: 'allocation',
    frames: method(`${collections}\\.(Dictionary<TKey,TValue>|HashSet<T>)\\.Resize`),
    onlyBuilds: true,
    hasRewrite: true,
    seen: 'makes a dictionary or a set grow, which rehashes all its entries each time',
    advice: 'Give it its capacity up front, with new Dictionary<TKey, TValue>(count) or EnsureCapacity.',
  },
  {
    name: 'GrowingStream',
    cause: 'allocation',
    frames: method('System\\.IO\\.MemoryStream\\.(EnsureCapacity|set_Capacity)'),
    onlyBuilds: true,
    seen: 'makes a MemoryStream grow, which copies its buffer each time',
    advice: 'Give the stream its capacity with new MemoryStream(bytes), or keep one and call SetLength(0).',
  },
  {
    name: 'ResizedArray',
    cause: 'allocation',
    frames: method('System\\.Array\\.Resize'),
    onlyBuilds: true,
    seen: 'resizes an array, which copies all of it',
    advice: 'Collect the items in a List<T>, which doubles its capacity and so copies far less often.',
  },
  {
    name: 'Concatenation',
    cause: 'allocation',
    frames: method('System\\.String\\.Concat'),
    onlyBuilds: true,
    hasRewrite: true,
    seen: 'concatenates strings, which copies all the text so far each time',
    advice: 'Append the parts to a StringBuilder, or use string.Join.',
  },
  {
    name: 'Split',
    cause: 'allocation',
    frames: method('System\\.String\\.(Split|SplitInternal|SplitWith\\w+)'),
    onlyBuilds: true,
    seen: 'calls string.Split, which makes an array and a string for every part',
    advice: 'Work on text.AsSpan(), with IndexOf and Slice, or with MemoryExtensions.Split.',
  },
  {
    name: 'Substring',
    cause: 'allocation',
    frames: method('System\\.String\\.(Substring|InternalSubString)'),
    onlyBuilds: true,
    seen: 'calls Substring, which copies the characters to a new string',
    advice: 'Use text.AsSpan(start, length). Parse, Equals and Append all accept a span.',
  },
  {
    name: 'ChangedCase',
    cause: 'allocation',
    frames: method('System\\.(String|Globalization\\.TextInfo)\\.(To(Lower|Upper)(Invariant)?|ChangeCaseCommon)'),
    onlyBuilds: true,
    seen: 'changes the case of a string, which makes a new one',
    advice: 'To compare without case, use StringComparison.OrdinalIgnoreCase or StringComparer.OrdinalIgnoreCase.',
  },
  {
    name: 'CharArray',
    cause: 'allocation',
    frames: method('System\\.String\\.ToCharArray'),
    onlyBuilds: true,
    seen: 'copies a string to a char array',
    advice: 'Index the string itself, or use text.AsSpan().',
  },
  {
    name: 'Format',
    cause: 'allocation',
    frames: method('System\\.String\\.(Format|FormatHelper)'),
    onlyBuilds: true,
    hasRewrite: true,
    seen: 'calls string.Format, which parses the format, boxes the arguments and makes a string',
    advice: 'Use an interpolated string. StringBuilder.Append($"...") writes it with no string in between.',
  },
  {
    name: 'EncodedBytes',
    cause: 'allocation',
    frames: method('System\\.Text\\.\\w*Encoding(\\.\\w+)?\\.GetBytes\\w*'),
    seen: 'encodes text into a new byte array',
    advice: 'Use Encoding.GetBytes(text, buffer), with a buffer that you keep or rent from ArrayPool.',
  },
  {
    name: 'CopiedSequence',
    cause: 'allocation',
    frames: method(`${linq}\\.(ToList|ToArray)|${collections}\\.List<T>\\.ToArray`),
    // ToList also runs the query, which allocates as much under a foreach.
    except: /\.MoveNext\(|^System\.Linq\..*(Lookup|Sorter)</,
    seen: 'copies a sequence with ToList or ToArray',
    advice: 'Enumerate the sequence directly with foreach, unless the copy is needed.',
  },
  {
    name: 'ImmutableChanges',
    cause: 'allocation',
    frames: method('System\\.Collections\\.Immutable\\.Immutable\\w+<[\\w,]+>\\.(Add|Insert|SetItem|Remove(At)?)'),
    seen: 'changes an immutable collection, which copies all or part of it each time',
    advice: 'Make the changes in a builder from CreateBuilder or ToBuilder, and call ToImmutable once.',
  },
  {
    name: 'Closure',
    cause: 'allocation',
    frames: /^(.*<>c__DisplayClass\w+(<.*>)?|(Func|Action|Predicate|Comparison)(<.*>)?)$/,
    seen: 'makes a closure and a delegate for a lambda that captures a variable',
    advice: 'Mark the lambda static and pass the variable as an argument, or write a foreach loop.',
  },
  {
    name: 'BoxedEnumerator',
    cause: 'allocation',
    frames: method(`${collections}\\..*IEnumerable.*\\.GetEnumerator`),
    seen: 'enumerates a collection through an interface, which puts its enumerator on the heap',
    advice: 'Declare the collection with its own type, such as List<T>, or index it in a for loop.',
  },
  {
    name: 'CompletedTask',
    cause: 'allocation',
    frames: /^Task<.*>$/,
    seen: 'makes a Task for a result that is already there',
    advice: 'Return ValueTask<T> from a method that usually completes without waiting.',
  },
  {
    name: 'NewRegex',
    cause: 'repeated-setup',
    frames: method('System\\.Text\\.RegularExpressions\\.Regex\\.(\\.ctor|Init)'),
    hasRewrite: true,
    seen: 'builds a Regex each time it runs',
    advice: 'Keep the Regex in a static readonly field, or use [GeneratedRegex].',
  },
  {
    name: 'NewSerializerOptions',
    cause: 'repeated-setup',
    frames: method(
      'System\\.Text\\.Json\\.JsonSerializerOptions\\.(\\.ctor|ConfigureForJsonSerializer|GetTypeInfoNoCaching|TrackedCachingContexts\\.\\w+|CachingContext\\.CreateCacheEntry)|System\\.Text\\.Json\\.Serialization\\.Metadata\\.JsonTypeInfo\\.Configure',
    ),
    hasRewrite: true,
    seen: 'uses new JsonSerializerOptions each time it runs, so the serializer must look up or rebuild its metadata',
    advice: 'Keep the JsonSerializerOptions in a static readonly field.',
  },
  {
    name: 'ReflectionLookup',
    cause: 'repeated-setup',
    frames: method(
      'System\\.((Runtime)?Type\\.Get(Method|Propert|Field|Member|Constructor)\\w*|(Attribute|Reflection\\.CustomAttribute\\w*)\\.(GetCustomAttribute\\w*|IsDefined))',
    ),
    seen: 'looks up a member or an attribute by reflection each time it runs',
    advice: 'Look it up once, and keep the result in a static readonly field or a ConcurrentDictionary.',
  },
  {
    name: 'EnumValues',
    cause: 'repeated-setup',
    frames: method('System\\.Enum\\.Get(Values|Names)'),
    seen: "builds an array of an enum's values or names each time it runs",
    advice: 'Keep the result of Enum.GetValues<T>() or Enum.GetNames<T>() in a static readonly field.',
  },
  {
    name: 'NewHttpClient',
    cause: 'repeated-setup',
    frames: method('System\\.Net\\.Http\\.(HttpClient(Handler)?|SocketsHttpHandler)\\.(\\.ctor|SetupHandlerChain)'),
    seen: 'builds an HttpClient each time it runs, which also gives up its connections',
    advice: 'Keep one HttpClient, or get them from IHttpClientFactory.',
  },
  {
    name: 'NewThread',
    cause: 'repeated-setup',
    frames: method('System\\.Threading\\.Thread\\.(\\.ctor|Start)'),
    onlyDirect: true,
    seen: 'starts a new thread each time it runs',
    advice: "Use Task.Run, which takes one of the pool's threads.",
  },
  {
    name: 'NewRandom',
    cause: 'repeated-setup',
    frames: method('System\\.Random(\\.\\w+)?\\.\\.ctor'),
    seen: 'builds and seeds a Random each time it runs',
    advice: 'Use Random.Shared, or keep one Random.',
  },
  {
    name: 'LinearContains',
    cause: 'more-work',
    frames: method(`${collections}\\.List<T>\\.(Contains|IndexOf|Remove)|System\\.Array\\.IndexOf|${linq}\\.Contains`),
    hasRewrite: true,
    seen: 'searches a list from its start',
    advice: 'Keep the items in a HashSet<T>, whose Contains does not depend on their number.',
  },
  {
    name: 'LinearLookup',
    cause: 'more-work',
    frames: method(
      `${linq}\\.((First|Single)(OrDefault)?|TryGet(First|Single))|${collections}\\.List<T>\\.(Find|FindIndex|Exists)`,
    ),
    hasRewrite: true,
    seen: 'looks for an item by testing each in turn',
    advice: 'Build a dictionary once with ToDictionary, and look the item up by its key.',
  },
  {
    name: 'RepeatedEnumeration',
    cause: 'more-work',
    frames: method(`${linq}\\.(Count|ElementAt(OrDefault)?|TryGetElementAt\\w*|Last)`),
    // With a predicate, these methods go through a list as well, so ToList would not help.
    except: /^System\.Linq\.Enumerable\.(Count|Last)<.*Func</,
    seen: 'runs a query to count it or to reach one item, and each such call runs the query again',
    advice: 'Enumerate it once with foreach, or call ToList once and use the list.',
  },
  {
    name: 'Sorting',
    cause: 'more-work',
    frames: /^System\.Linq\.(Enumerable\.)?EnumerableSorter</,
    seen: 'sorts a whole sequence',
    advice: 'For the smallest or the largest item, use MinBy or MaxBy. Otherwise sort once, and keep the result.',
  },
  {
    name: 'DoubleLookup',
    cause: 'more-work',
    frames: method(`${collections}\\.Dictionary<TKey,TValue>\\.ContainsKey`),
    seen: 'calls ContainsKey, which is a lookup of its own',
    advice: 'If the value is read or added next, use TryGetValue or TryAdd, which look the key up only once.',
  },
  {
    name: 'InterpretedRegex',
    cause: 'more-work',
    frames: method('System\\.Text\\.RegularExpressions\\.RegexInterpreter\\.\\w+'),
    seen: 'runs a Regex that is interpreted',
    advice: 'Use [GeneratedRegex], or keep one Regex with RegexOptions.Compiled.',
  },
  {
    name: 'DecimalArithmetic',
    cause: 'more-work',
    frames: method('System\\.Decimal\\.op_(Addition|Subtraction|Multiply|Division|Modulus)'),
    seen: 'calculates with decimal, for which the CPU has no instructions',
    advice: 'Use a long that counts the smallest unit, such as cents. If rounding errors do no harm, use double.',
  },
  {
    name: 'CapturedStack',
    cause: 'more-work',
    frames: method('System\\.(Diagnostics\\.Stack(Trace|Frame)\\.\\.ctor|Environment\\.get_StackTrace)'),
    seen: 'captures the call stack',
    advice: "To learn the caller's name, use a parameter with [CallerMemberName].",
  },
  {
    name: 'CopiedBlock',
    cause: 'more-work',
    frames: method('System\\.(Array\\.Copy(To)?|Buffer\\.BlockCopy|((ReadOnly)?Span<T>|MemoryExtensions)\\.CopyTo)'),
    onlyDirect: true,
    seen: 'copies a block of memory',
    advice: 'Work on a span of the original, or copy only the part that is needed.',
  },
  {
    name: 'ShiftedList',
    cause: 'more-work',
    frames: method(`${collections}\\.List<T>\\.(RemoveAt|Insert)`),
    seen: 'inserts into a list or removes from it, which moves all the later items',
    advice: 'Use a Queue<T> to take items from the front, or RemoveAll to remove many in one pass.',
  },
  {
    name: 'ConcurrentCount',
    cause: 'more-work',
    frames: method('System\\.Collections\\.Concurrent\\.ConcurrentDictionary<TKey,TValue>\\.get_(Count|Keys|Values)'),
    seen: 'reads the Count, Keys or Values of a ConcurrentDictionary, which takes all its locks',
    advice: 'Enumerate the dictionary itself, test IsEmpty, or keep a count of your own with Interlocked.',
  },
  {
    name: 'LockPerItem',
    cause: 'more-work',
    frames: method('System\\.Threading\\.(Monitor|Lock(\\.Scope)?)\\.(Enter|EnterScope|Exit|Dispose)'),
    seen: 'takes or releases a lock, which costs time even if no other thread wants it',
    advice: 'Take the lock once for many items, or use Interlocked for a single value.',
  },
  {
    name: 'CultureComparison',
    cause: 'more-work',
    // ICU does the work on Linux and macOS, and a stack from there often lacks the framework's frames.
    frames: /^(System\.Globalization\.CompareInfo\.\w+\(|icu_\d+::(\w*Collat|UnicodeSet)|u(col|search)_)/,
    seen: 'compares text by the rules of a language, which is the default of StartsWith, IndexOf and CompareTo',
    advice: 'Pass StringComparison.Ordinal or StringComparer.Ordinal, unless people read the order.',
  },
  {
    name: 'ReflectionCall',
    cause: 'more-work',
    frames: method(
      'System\\.Reflection\\.((MethodBase|RuntimeMethodInfo)\\.Invoke|(Runtime)?PropertyInfo\\.[GS]etValue)|System\\.Delegate\\.DynamicInvoke\\w*',
    ),
    seen: 'calls a member through reflection',
    advice: 'Make a delegate of the exact type once, as with MethodInfo.CreateDelegate<T>, and call it directly.',
  },
  {
    name: 'StructEquality',
    cause: 'more-work',
    frames: method('System\\.ValueType\\.(Equals|GetHashCode)'),
    seen: "compares or hashes a struct with the runtime's general code, which uses reflection and boxing",
    advice: 'Make it a record struct, or implement IEquatable<T> and GetHashCode.',
  },
  {
    name: 'LocalTime',
    cause: 'more-work',
    frames: method('System\\.TimeZoneInfo\\.\\w+|System\\.DateTime(Offset)?\\.get_(Now|Today)'),
    seen: 'converts a time to the local time zone',
    advice: 'Use DateTime.UtcNow, or Stopwatch.GetTimestamp to measure a duration.',
  },
  {
    name: 'ParseInTry',
    cause: 'exceptions',
    frames: method('System\\.(\\w+\\.Parse\\w*|Number\\.Throw\\w+|Convert\\.To\\w+)'),
    hasRewrite: true,
    seen: 'calls Parse on text that is often invalid',
    advice: 'Use TryParse, which returns false instead of throwing.',
  },
  {
    name: 'MissingKey',
    cause: 'exceptions',
    frames: method('System\\.ThrowHelper\\.ThrowKeyNotFoundException'),
    seen: 'reads a dictionary with a key that is often missing',
    advice: 'Use TryGetValue, which returns false instead of throwing.',
  },
];

/** Returns the mistake of the outermost frame that has one of these causes. */
export function mistakeIn(frames: readonly string[], causes: readonly Mistake['cause'][]): Mistake | undefined {
  for (const [i, frame] of frames.entries()) {
    const applies = ({ onlyDirect, except }: Mistake) =>
      !(onlyDirect && i > 0) && !(except && frames.slice(i).some((each) => except.test(each)));
    const found = mistakesOf(frame).find((mistake) => causes.includes(mistake.cause) && applies(mistake));
    if (found) return found;
  }
  return undefined;
}

const byFrame = new Map<string, Mistake[]>();

function mistakesOf(frame: string): Mistake[] {
  const found = byFrame.get(frame) ?? mistakes.filter(({ frames }) => frames.test(frame));
  byFrame.set(frame, found);
  return found;
}
