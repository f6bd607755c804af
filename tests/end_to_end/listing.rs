//! Reading assembly text.

use wavesmith::Compiled;

/// The kernel's labels and instructions, with the comments beside them.
pub fn lines(compiled: &Compiled) -> Vec<&str> {
    let body = compiled.assembly().lines().skip_while(|line| !line.ends_with(':')).skip(1).map(str::trim);

    body.take_while(|line| !line.starts_with(".size"))
        .filter(|line| !line.starts_with(';') && !line.starts_with(".p2align"))
        .collect()
}

pub fn without_comment(line: &str) -> &str {
    line.split(';').next().unwrap_or(line).trim_end()
}

/// The kernel's labels and instructions.
pub fn code(compiled: &Compiled) -> Vec<&str> {
    lines(compiled).into_iter().map(without_comment).collect()
}

/// The instructions that start with a prefix.
pub fn starting<'a>(compiled: &'a Compiled, prefix: &str) -> Vec<&'a str> {
    code(compiled).into_iter().filter(|line| line.starts_with(prefix)).collect()
}

/// Where the instructions that start with a prefix are.
pub fn positions(compiled: &Compiled, prefix: &str) -> Vec<usize> {
    code(compiled)
        .iter()
        .enumerate()
        .filter(|(_, line)| line.starts_with(prefix))
        .map(|(index, _)| index)
        .collect()
}

/// The counts of the waits for vector loads, in order.
pub fn load_waits(compiled: &Compiled) -> Vec<u32> {
    let count = |line: &str| {
        let digits = line
            .strip_prefix("s_wait_loadcnt ")
            .or_else(|| line.split_once("vmcnt(")?.1.split(')').next())?;
        digits.parse().ok()
    };
    code(compiled).into_iter().filter_map(count).collect()
}
