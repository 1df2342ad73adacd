pub fn run() -> std::process::ExitCode {
    let a: Vec<String> = std::env::args().collect();
    if a[1] == "hook" {
        crate::hook::run(crate::hosts::CLAUDE)
    }
    let c = crate::Context::new(".");
    anstream::print!("{}", crate::explain::render(&a[2], &crate::judge(&a[2], &c), &c.disk()));
    0.into()
}
