//! Prints tables in Markdown as their rows come, and at the end each figure against its bar.

use std::fmt::Display;

#[derive(Clone, Copy)]
pub enum Bar {
    AtLeast(f64),
    AtMost(f64),
    Under(f64),
}

/// One figure for each row of a table, by the row's name.
#[derive(Default)]
pub struct Figures(Vec<(String, f64)>);

impl Figures {
    pub fn push(&mut self, row: impl Display, figure: f64) {
        self.0.push((row.to_string(), figure));
    }

    pub fn geometric_mean(&self) -> Figures {
        let mean = self.0.iter().map(|row| row.1.ln() / self.0.len() as f64).reduce(|a, b| a + b);
        Figures(Vec::from_iter(mean.map(|mean| ("geometric mean".to_owned(), mean.exp()))))
    }
}

#[derive(Default)]
pub struct Report {
    /// A table's title and headings, until it has a row.
    heading: Option<String>,
    verdicts: Vec<[String; 4]>,
}

impl Report {
    pub fn table(&mut self, title: &str, headings: &[&str]) {
        self.heading = Some(format!(
            "\n### {title}\n\n| {} |\n|{}",
            headings.join(" | "),
            "---|".repeat(headings.len())
        ));
    }

    pub fn row(&mut self, cells: &[&dyn Display]) {
        self.heading.take().into_iter().for_each(|heading| println!("{heading}"));
        println!("| {} |", cells.iter().map(ToString::to_string).collect::<Vec<_>>().join(" | "));
    }

    /// Holds every one of the figures against the bar.
    pub fn judge(&mut self, what: &str, bar: Bar, Figures(rows): &Figures) {
        let (words, limit, sign) = match bar {
            Bar::AtLeast(limit) => ("at least", limit, -1.0),
            Bar::AtMost(limit) => ("at most", limit, 1.0),
            Bar::Under(limit) => ("under", limit, 1.0),
        };
        let misses =
            |figure: f64| sign * figure > sign * limit || figure == limit && matches!(bar, Bar::Under(_));
        let Some((row, worst)) = rows.iter().max_by(|a, b| (sign * a.1).total_cmp(&(sign * b.1))) else {
            return;
        };
        let verdict = match rows.iter().filter(|row| misses(row.1)).count() {
            0 => "met".to_owned(),
            _ if rows.len() == 1 => "**missed**".to_owned(),
            missed => format!("**missed** in {missed} of {}", rows.len()),
        };
        let worst = format!("{worst:.*} ({row})", if limit < 10.0 { 3 } else { 1 });
        self.verdicts.push([what.to_owned(), format!("{words} {limit}"), worst, verdict]);
    }

    pub fn finish(mut self) {
        self.table("Against the bars", &["figure", "bar", "worst row", "verdict"]);
        for [what, bar, worst, verdict] in std::mem::take(&mut self.verdicts) {
            self.row(&[&what, &bar, &worst, &verdict]);
        }
    }
}

/// A dash stands for a figure that does not exist.
pub fn optional(figure: Option<impl Display>) -> String {
    figure.map_or("-".to_owned(), |figure| figure.to_string())
}

pub fn percent(part: f64) -> String {
    format!("{:.1}%", 100.0 * part)
}
