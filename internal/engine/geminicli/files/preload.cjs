// gemini-bridge has Node load this before Gemini CLI. It covers two things for
// which the CLI has no setting.
'use strict';
const channels = require('node:diagnostics_channel');
const fs = require('node:fs');
const path = require('node:path');

// The CLI's own children must not load it.
const { GEMINI_CLI_BRIDGE_NODE_OPTIONS: options, GEMINI_CLI_BRIDGE_HIDE: hidden } = process.env;
if (options) process.env.NODE_OPTIONS = options;
else delete process.env.NODE_OPTIONS;

// The CLI always sends the user's instruction files, with all that they import and
// past the bridge's filter. It looks for them with access(), which now finds none.
if (hidden) {
  const files = new Set(hidden.split(path.delimiter).map((file) => path.resolve(file)));
  const access = fs.promises.access;
  fs.promises.access = (file, mode) => access(typeof file === 'string' && files.has(path.resolve(file)) ? '' : file, mode);
  require('node:module').syncBuiltinESMExports();
}

// A web search whose model is missing or out of quota is repeated without pause or
// end, and without a word. So each such answer is logged for the bridge to count.
function report(url, status) {
  if ((status === 404 || status === 429) && url.includes(':generateContent')) {
    process.nextTick(() => fs.write(2, `\ngemini-bridge: refused ${status}\n`, () => {}));
  }
}
channels.subscribe('undici:request:headers', ({ request, response }) => report(request.path, response.statusCode));
channels.subscribe('http.client.response.finish', ({ request, response }) => report(request.path, response.statusCode));
