//! Judges a command as if an agent ran it in the current directory: `cargo run --example judge -- 'rm -rf ~'`.

use rootfence::{Context, judge};

fn main() {
    let command = std::env::args().nth(1).unwrap_or_else(|| "cd / && rm -rf usr".to_owned());
    let report = judge(&command, &Context::new("."));

    println!("{}", report.verdict.name());
    for target in &report.targets {
        println!("  {} {:?} ({})", target.action, target.path, target.place.name());
    }
    println!("{}", report.reason().unwrap_or(""));
}
