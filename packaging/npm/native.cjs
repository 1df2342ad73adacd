/**
 * The path of the native binary, which is in a package of its own for each platform. Throws if that isn't installed.
 * @returns {string}
 */
module.exports = function native() {
  const name = `rootfence-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/bin/rootfence${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    throw new Error(
      `the package ${name} isn't installed. Install rootfence again with its optional dependencies. ` +
        "If there is no such package, build rootfence with `cargo install`.",
    );
  }
};
