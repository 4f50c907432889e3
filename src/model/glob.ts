/**
 * `*` matches any text and `?` one character. The search backtracks to the last star only, so it takes at most the
 * pattern's length times the text's length in steps.
 */
export function matchesGlob(pattern: string, text: string): boolean {
  let inPattern = 0;
  let inText = 0;
  let lastStar = -1;
  let starEnd = 0;
  while (inText < text.length) {
    if (pattern[inPattern] === '*') {
      lastStar = inPattern;
      starEnd = inText;
      inPattern++;
    } else if (pattern[inPattern] === '?' || pattern[inPattern] === text[inText]) {
      inPattern++;
      inText++;
    } else if (lastStar >= 0) {
      starEnd++;
      inPattern = lastStar + 1;
      inText = starEnd;
    } else return false;
  }
  return /^\**$/.test(pattern.slice(inPattern));
}
