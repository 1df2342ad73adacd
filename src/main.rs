//! The `rootfence` command.

fn main() -> std::process::ExitCode {
    rootfence::run()
}
