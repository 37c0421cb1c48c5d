// Node.js loads this before `lhci collect`. It keeps the report of a page that fails to load, where Lighthouse CI would
// abort the other pages, and lets Chrome start as root without replacing the configured flags.
const {existsSync, realpathSync} = require('node:fs');
const {createRequire} = require('node:module');

const script = existsSync(process.argv[1] ?? '') ? realpathSync(process.argv[1]) : '';
if (script.endsWith('/@lhci/cli/src/cli.js')) {
  const {prototype} = createRequire(script)('./collect/node-runner.js');
  const {runUntilSuccess} = prototype;
  prototype.runUntilSuccess = async function (url, options) {
    const settings = {...options.settings};
    if (process.getuid() === 0) settings.chromeFlags = [settings.chromeFlags ?? [], '--no-sandbox'].flat().join(' ');
    try {
      return await runUntilSuccess.call(this, url, {...options, settings});
    } catch (error) {
      if (error.stdout?.includes('"lighthouseVersion"')) return error.stdout;
      throw error;
    }
  };
}
