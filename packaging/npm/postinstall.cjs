// Puts the native binary in the launcher's place, so that a hook which names plain `rootfence` doesn't start Node.js.
// Only npm, and not on Windows, links straight to that file. The others write a script that hands it to Node.js.

const fs = require("node:fs");
const native = require("./native.cjs");

if (process.platform !== "win32" && process.env.npm_config_user_agent?.startsWith("npm/")) {
  try {
    fs.copyFileSync(native(), `${__dirname}/rootfence.new`);
    fs.renameSync(`${__dirname}/rootfence.new`, `${__dirname}/rootfence`);
  } catch (error) {
    console.error(`rootfence: ${/** @type {Error} */ (error).message}`);
  }
}
