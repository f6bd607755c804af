//! Help with a word that is not known.

/// "; did you mean `x`?", if one of the words is near enough.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let scored = known.into_iter().map(|known| (strsim::osa_distance(word, known), known));
    let (distance, known) = scored.min()?;
    (distance <= word.len() / 3).then(|| format!("; did you mean `{known}`?"))
}

/// "unknown `what` `word`", with the nearest of a few known words, or else all of them.
pub fn unknown(what: &str, word: &str, known: &[&str]) -> String {
    let help = nearest(word, known.iter().copied());
    let help = help.unwrap_or_else(|| format!("; expected one of `{}`", known.join("`, `")));
    format!("unknown {what} `{word}`{help}")
}
