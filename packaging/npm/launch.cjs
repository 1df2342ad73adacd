// Runs the native binary. `rootfence install` gives the hook that binary itself, since Node.js is slow to start.

const { spawnSync } = require("node:child_process");
const native = require("./native.cjs");

// Ctrl-C reaches the binary too, which may have a restore to finish.
process.on("SIGINT", () => {});
try {
  const { status, error } = spawnSync(native(), process.argv.slice(2), { stdio: "inherit" });
  if (error) throw error;
  process.exitCode = status ?? 2;
} catch (error) {
  console.error(`rootfence: ${/** @type {Error} */ (error).message}`);
  // If this is a hook after all, 2 refuses the call.
  process.exitCode = 2;
}
