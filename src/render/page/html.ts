import { jsonText } from '../../model/json.js';
import type { Page } from '../../model/page.js';

/** The policy keeps the page off the network. The user's text is in the JSON alone, where it cannot end the element. */
export function htmlOf(page: Page, script: string, style: string): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<title>jitlens report</title>
<link rel="icon" href="data:,">
<style>${style}</style>
</head>
<body>
<noscript>This report needs JavaScript. Save it, and open it in a browser.</noscript>
<script type="application/json" id="page">${jsonText(page).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`;
}
