//! Links the binary statically and at a fixed address where the system's glibc allows it.
//!
//! The dynamic loader and relocations would be most of the hook's cost. `-C target-feature=+crt-static` does the
//! same, but a crate can't ask for it, so `cargo install` would lose it. Instead, linker scripts named like the shared
//! libraries that Rust links against point at their archives. Set `ROOTFENCE_DYNAMIC=1` to link in the usual way.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const REDIRECTS: [(&str, &str); 3] = [
    ("libc.so", "GROUP(libc.a libgcc.a libgcc_eh.a)"),
    ("libgcc_s.so", "GROUP(libgcc_eh.a libgcc.a)"),
    ("libm.so", "GROUP(libm.a)"),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=link/hook.ld");
    println!("cargo::rerun-if-env-changed=ROOTFENCE_DYNAMIC");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    // The bounds on nesting are set for the 8 MB that a main thread has elsewhere.
    match variable("TARGET").rsplit_once("-windows-") {
        Some((_, "msvc")) => println!("cargo::rustc-link-arg-bins=/STACK:8388608"),
        Some(_) => println!("cargo::rustc-link-arg-bins=-Wl,--stack,8388608"),
        None => {}
    }
    let is_native_glibc = variable("TARGET") == variable("HOST") && variable("TARGET").ends_with("linux-gnu");
    let is_wanted = variable("PROFILE") == "release"
        && variable("ROOTFENCE_DYNAMIC").is_empty()
        && !variable("CARGO_ENCODED_RUSTFLAGS").contains("sanitize");
    if !is_native_glibc || !is_wanted || !["libc.a", "libm.a", "libgcc_eh.a"].into_iter().all(has_archive) {
        return Ok(());
    }
    let directory = PathBuf::from(variable("OUT_DIR"));
    for (name, script) in REDIRECTS {
        fs::write(directory.join(name), script)?;
    }
    for argument in [format!("-L{}", directory.display()), "-static".to_owned(), "-no-pie".to_owned()] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    // The kernel maps a file in blocks around each fault, so code that runs together costs less if it lies together.
    // Not every other linker takes this kind of script.
    if variable("RUSTC_LINKER").is_empty() && !variable("CARGO_ENCODED_RUSTFLAGS").contains("-ld") {
        // Cargo may reuse this output for the same sources in another folder, when the first is gone.
        let script = directory.join("hook.ld");
        fs::write(&script, include_str!("link/hook.ld"))?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}

fn has_archive(name: &str) -> bool {
    let answer = Command::new("cc").arg(format!("-print-file-name={name}")).output();
    answer.is_ok_and(|answer| Path::new(String::from_utf8_lossy(&answer.stdout).trim()).is_absolute())
}
