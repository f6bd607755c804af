//! Help with a word that is not known.

/// "; did you mean `x`?", if one of the words is near enough.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let scored = known
        .into_iter()
        .filter(|&known| known != word)
        .map(|known| (strsim::osa_distance(word, known), known));
    let (distance, known) = scored.min()?;
    (distance <= word.len() / 3).then(|| format!("; did you mean `{known}`?"))
}

/// "unknown `what` `word`", with the nearest of a few known words, or else all of them.
pub fn unknown(what: &str, word: &str, known: &[&str]) -> String {
    let help = nearest(word, known.iter().copied());
    let help = help.unwrap_or_else(|| format!("; expected one of `{}`", known.join("`, `")));
    format!("unknown {what} `{word}`{help}")
}

/// Names from HIP and from Rust's library, and what a kernel has in their place.
const HABITS: &[(&[&str], &str)] = &[
    (&["threadIdx"], "`local_id()`"),
    (&["blockIdx"], "`group_id()`"),
    (&["gridDim"], "`group_count()`"),
    (&["blockDim"], "the number in `#[kernel(workgroup = ..)]`"),
    (&["warpSize"], "`WAVE_SIZE`"),
    (&["__lane_id"], "`lane_id()`"),
    (&["__syncthreads", "syncthreads"], "`barrier()`"),
    (&["__threadfence", "__threadfence_block", "__threadfence_system"], "`fence(ordering, scope)`"),
    (&["__shfl", "__shfl_xor", "__shfl_up", "__shfl_down", "__shfl_sync"], "`shuffle(value, lane)`"),
    (&["__ballot", "__any", "__all"], "`ballot(c)`, `any(c)` or `all(c)`"),
    (&["atomicAdd", "atomicSub", "atomicMin", "atomicMax"], "`x.atomic_add(index, value)` or its kin"),
    (&["atomicExch", "atomicCAS"], "`x.atomic_swap(..)` or `x.atomic_compare_exchange(..)`"),
    (&["swap"], "`(a, b) = (b, a)`"),
];

/// "; write ..", if the name is another language's way to say something.
pub fn instead_of(name: &str) -> Option<String> {
    HABITS.iter().find(|(names, _)| names.contains(&name)).map(|(_, ours)| format!("; write {ours}"))
}
