//! Makes the manual's Rust into documentation tests. `tests/end_to_end/manual.rs` fails if a page is not listed.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(#[doc = include_str!($path)] mod $name {})*
    };
}

pages! {
    readme: "../README.md",
    architecture: "../docs/architecture.md",
    build_scripts: "../docs/build-scripts.md",
    bundles: "../docs/bundles.md",
    checking: "../docs/checking.md",
    command: "../docs/command.md",
    contributing: "../docs/contributing.md",
    debugging: "../docs/debugging.md",
    emulator: "../docs/emulator.md",
    gpus: "../docs/gpus.md",
    host: "../docs/host.md",
    instructions: "../docs/instructions.md",
    language: "../docs/language.md",
    layouts: "../docs/layouts.md",
    limits: "../docs/limits.md",
    maths: "../docs/maths.md",
    performance: "../docs/performance.md",
    porting: "../docs/porting.md",
    profiling: "../docs/profiling.md",
    programs: "../docs/programs.md",
    rust: "../docs/rust.md",
    scheduling: "../docs/scheduling.md",
    targets: "../docs/targets.md",
    testing: "../docs/testing.md",
    tiles: "../docs/tiles.md",
    tutorial: "../docs/tutorial.md",
}
