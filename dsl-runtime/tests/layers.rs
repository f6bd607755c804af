//! The layers of `dsl-runtime` and `dsl-sim`: no module names one above it.
//!
//! Sources are read as tokens, so every path counts, whether it is in a `use`, an expression, a type or a macro, and
//! comments and strings do not. The lexer is our own because a test that depends on `proc-macro2` makes cargo build
//! that crate, and every derive macro, a second time.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

/// A crate's top-level modules, from the bottom up. Those of one layer may name each other.
type Layers = &'static [&'static [&'static str]];

const RUNTIME: Layers = &[
    &["inline_vec"],
    &["scalar"],
    &["target", "isa"],
    &["object"],
    &["ir"],
    &["typeck"],
    &["analysis"],
    &["inspect"],
    &["opt"],
    &["tiles"],
    &["mir"],
    &["regalloc"],
    &["sched"],
    &["isel"],
    &["late"],
    &["options", "compiled"],
    &["pipeline"],
];

const SIM: Layers = &[&["emulate"], &["check"], &["perf"], &["bin"]];

/// The simulator checks the compiler's output, so it must not share the compiler's reasoning.
const SIM_MAY_TAKE: &[&str] = &["isa", "object", "target"];
/// The command also converts the numbers that users type, and must do that as `launch` does.
const COMMAND_MAY_TAKE: &[&str] = &["scalar"];

/// A source file, by its path under `src/`.
struct SourceFile {
    path: String,
    text: String,
}

/// A path that a file names, with `use` trees multiplied out.
struct NamedPath {
    segments: Vec<String>,
    line: usize,
    /// How many inline modules (`mod tests { .. }`) it is inside.
    depth: usize,
}

/// The first token of a text that is not empty: a word, `::`, one other character, or a whole comment or literal.
fn first_token(text: &str) -> &str {
    let through =
        |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let hashes = text[word..].bytes().take_while(|&byte| byte == b'#').count();
    let length = match text.chars().take(3).collect::<Vec<_>>()[..] {
        ['/', '/', ..] => through(2, "\n"),
        ['/', '*', ..] => through(2, "*/"),
        [':', ':', ..] => 2,
        ['\'', '\\', _] => through(3, "'"),
        ['\'', character, '\''] => 2 + character.len_utf8(),
        ['"', ..] => {
            let mut is_escaped = false;
            let closes = |c: char| {
                let closes = c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            };
            2 + text[1..].find(closes).expect("the string ends")
        }
        _ if ["r", "br", "cr"].contains(&&text[..word]) && text[word + hashes..].starts_with('"') => {
            through(word + hashes + 1, &format!("\"{}", "#".repeat(hashes)))
        }
        [first, ..] => word.max(first.len_utf8()),
        [] => unreachable!("the text is not empty"),
    };
    &text[..length]
}

/// Each token that is not blank or a comment, with its line.
fn tokens(mut text: &str) -> Vec<(&str, usize)> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while !text.is_empty() {
        let token = first_token(text);
        if !token.trim().is_empty() && !token.starts_with("//") && !token.starts_with("/*") {
            tokens.push((token, line));
        }
        line += token.matches('\n').count();
        text = &text[token.len()..];
    }
    tokens
}

fn paths_in(text: &str) -> Vec<NamedPath> {
    /// What an open brace began.
    enum Brace {
        Module,
        /// The list in a `use` tree, after this path.
        List(Vec<String>),
        Other,
    }
    let tokens = tokens(text);
    let (mut found, mut braces, mut segments) = (Vec::new(), Vec::new(), Vec::new());
    for (at, &(token, line)) in tokens.iter().enumerate() {
        let near = |offset: isize| tokens.get(at.wrapping_add_signed(offset)).map_or("", |token| token.0);
        match token {
            "{" if near(-1) == "::" => braces.push(Brace::List(std::mem::take(&mut segments))),
            "{" => braces.push(if near(-2) == "mod" { Brace::Module } else { Brace::Other }),
            "}" => drop(braces.pop()),
            // `pub(crate)` and `pub(super)` name nothing.
            _ if (near(-2), near(-1), near(1)) == ("pub", "(", ")") => {}
            _ if token == "*" || token.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                if near(-1) != "::" {
                    segments = match braces.last() {
                        Some(Brace::List(_)) if token == "as" || near(-1) == "as" => continue,
                        Some(Brace::List(prefix)) => prefix.clone(),
                        _ => Vec::new(),
                    };
                }
                segments.push(token.to_string());
                if near(1) != "::" || near(2) == "<" {
                    let depth = braces.iter().filter(|brace| matches!(brace, Brace::Module)).count();
                    found.push(NamedPath { segments: std::mem::take(&mut segments), line, depth });
                }
            }
            _ => {}
        }
    }
    assert!(braces.is_empty(), "the lexer lost its way");
    found
}

/// The path of a file's module, from the crate's root.
fn module_of(file: &SourceFile) -> Vec<&str> {
    file.path.trim_end_matches(".rs").trim_end_matches("/mod").split('/').collect()
}

/// The item of the crate's root that a path goes through, or `*` if it takes the whole root. `None` for a path that
/// stays in its own top-level module or names another crate.
fn through_root<'a>(path: &'a NamedPath, module: &[&str]) -> Option<&'a str> {
    let segments: Vec<&str> = path.segments.iter().map(String::as_str).filter(|&it| it != "self").collect();
    let supers = segments.iter().take_while(|&&segment| segment == "super").count();
    let skipped = match segments.first() {
        Some(&"crate") => 1,
        _ if supers >= module.len() + path.depth => supers,
        _ => return None,
    };
    Some(segments.get(skipped).copied().unwrap_or("*"))
}

/// For each name that `lib.rs` re-exports, the top-level module that it comes from.
fn reexports(files: &[SourceFile]) -> HashMap<String, String> {
    let paths = files.iter().filter(|file| file.path == "lib.rs").flat_map(|file| paths_in(&file.text));
    let ends = |path: NamedPath| match &path.segments[..] {
        [module, .., name] => Some((name.clone(), module.clone())),
        _ => None,
    };
    paths.filter_map(ends).collect()
}

/// Each file that is in no layer, and each path that leads upwards.
fn breaches(files: &[SourceFile], layers: Layers) -> Vec<String> {
    let layer = |module: &str| layers.iter().position(|layer| layer.contains(&module));
    let (reexports, mut found) = (reexports(files), Vec::new());
    for file in files.iter().filter(|file| file.path != "lib.rs") {
        let module = module_of(file);
        let Some(own) = layer(module[0]) else {
            found.push(format!("{}: `{}` is in no layer", file.path, module[0]));
            continue;
        };
        // A program is a crate of its own, above the whole library.
        if module[0] == "bin" {
            continue;
        }
        for path in paths_in(&file.text) {
            let Some(item) = through_root(&path, &module) else { continue };
            let named = reexports.get(item).filter(|_| layer(item).is_none()).map_or(item, String::as_str);
            if layer(named).is_none_or(|layer| layer > own) {
                found.push(format!("{}:{}: `{}` may not use `{named}`", file.path, path.line, module[0]));
            }
        }
    }
    found
}

/// Each path into the runtime that the simulator may not take.
fn borrowings(sim: &[SourceFile], runtime: &[SourceFile]) -> Vec<String> {
    let (reexports, mut found) = (reexports(runtime), Vec::new());
    for file in sim {
        for path in paths_in(&file.text).iter().filter(|path| path.segments[0] == "wavesmith_runtime") {
            let item = path.segments.get(1).map_or("*", String::as_str);
            let named = reexports.get(item).map_or(item, String::as_str);
            let is_for_command = file.path.starts_with("bin") && COMMAND_MAY_TAKE.contains(&named);
            if !SIM_MAY_TAKE.contains(&named) && !is_for_command {
                found.push(format!("{}:{}: the simulator may not use `{named}`", file.path, path.line));
            }
        }
    }
    found
}

fn sources_of(package: &str) -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src");
    let (mut files, mut pending) = (Vec::new(), vec![root.clone()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let path = path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
            files.push(SourceFile { path, text });
        }
    }
    assert!(files.iter().any(|file| file.path == "lib.rs"), "{} has no lib.rs", root.display());
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

#[track_caller]
fn assert_none(mut found: Vec<String>) {
    found.dedup();
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn the_runtime_imports_only_downwards() {
    assert_none(breaches(&sources_of("dsl-runtime"), RUNTIME));
}

#[test]
fn the_simulator_imports_only_downwards() {
    assert_none(breaches(&sources_of("dsl-sim"), SIM));
}

#[test]
fn the_simulator_takes_only_the_isa_objects_and_targets() {
    assert_none(borrowings(&sources_of("dsl-sim"), &sources_of("dsl-runtime")));
}

/// A crate of one file, and a root that re-exports from a high layer and from a low one.
fn made_up(path: &str, text: &str) -> [SourceFile; 2] {
    let root = "pub use options::Options; pub use target::{Generation, Target};";
    [(path, text), ("lib.rs", root)].map(|(path, text)| SourceFile { path: path.into(), text: text.into() })
}

#[test]
fn an_upward_path_is_refused_however_it_is_written() {
    for (path, text, named) in [
        ("ir/types.rs", "use crate::opt::unroll;", "opt"),
        ("ir/types.rs", "use crate::{scalar::Scalar, mir::{self as machine}};", "mir"),
        ("ir/types.rs", "use {std::fmt, crate::late};", "late"),
        ("ir/types.rs", "fn f() -> u32 { 2 * crate::sched::peak::<u32>() }", "sched"),
        ("ir/types.rs", "struct S { pub(crate) field: Vec<crate::isel::Selected> }", "isel"),
        ("ir/types.rs", "macro_rules! m { () => { $crate::pipeline::check() }; }", "pipeline"),
        ("ir/types.rs", "use super::super::typeck;", "typeck"),
        ("ir/types.rs", "use self::super::{Graph, super::tiles::*};", "tiles"),
        ("ir/mod.rs", "use super::analysis;", "analysis"),
        ("ir/mod.rs", "mod tests { use super::super::inspect; }", "inspect"),
        ("options.rs", "use super::pipeline;", "pipeline"),
        ("ir/types.rs", r##"fn f<'a>() { g('"', '\'', "\\", r#"\"#, crate::late::emit) }"##, "late"),
        ("ir/types.rs", "use crate::Options;", "options"),
        ("ir/types.rs", "use crate::*;", "*"),
        ("ir/types.rs", "use crate as root;", "*"),
    ] {
        let own = path.split(['/', '.']).next().unwrap();
        let expected = format!("{path}:2: `{own}` may not use `{named}`");
        assert_eq!(breaches(&made_up(path, &format!("\n{text}")), RUNTIME), [expected], "{text}");
    }
}

#[test]
fn other_paths_are_allowed() {
    for (path, text) in [
        ("ir/types.rs", "use crate::{Target, object::Kernel as late}; use super::super::scalar;"),
        ("ir/types.rs", "use super::opt; pub(crate) fn f() {} pub(super) struct S;"),
        ("ir/mod.rs", "mod tests { use super::*; }"),
        ("ir/types.rs", "/// [`crate::opt`]\nconst S: &str = \"crate::opt\"; // crate::opt"),
        ("target/mod.rs", "use crate::isa::Opcode;"),
    ] {
        assert_none(breaches(&made_up(path, text), RUNTIME));
    }
}

#[test]
fn a_folder_in_no_layer_is_refused() {
    assert_eq!(breaches(&made_up("util/mod.rs", ""), RUNTIME), ["util/mod.rs: `util` is in no layer"]);
}

#[test]
fn the_compilers_reasoning_is_refused_to_the_simulator() {
    let files = made_up("check/waits.rs", "use wavesmith_runtime::{Target, isa::Opcode, mir::Function};");
    assert_eq!(borrowings(&files, &files), ["check/waits.rs:1: the simulator may not use `mir`"]);
}
