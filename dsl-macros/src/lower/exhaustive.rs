//! Decides whether some patterns cover every value between them, by Maranget's method: the first column of a matrix of
//! patterns is split into the cases that it tells apart, and each case must be covered by the rows that admit it.

use std::ops::RangeInclusive;

/// The values that a pattern fits.
#[derive(Clone)]
pub enum Cover {
    Any,
    /// Some of them, which cannot be counted on: a float, or a constant that depends on a parameter.
    Unknown,
    /// A mistake has been reported, so nothing more should be.
    Mistake,
    /// One of `count` variants. A tuple, a struct or an array has only one.
    Variant {
        index: usize,
        count: usize,
        fields: Vec<Cover>,
    },
    /// Some integers, among `all` those of the type.
    Numbers {
        own: RangeInclusive<i128>,
        all: RangeInclusive<i128>,
    },
    Or(Vec<Cover>),
}

/// The problem is NP-hard. Patterns that take more steps than this count as not exhaustive.
const MAX_STEPS: usize = 20_000;

/// The patterns for each column, the first last.
type Row<'a> = Vec<&'a Cover>;

impl Cover {
    pub fn is_exhaustive(covers: &[Cover]) -> bool {
        covers.iter().any(Cover::has_mistake)
            || covered(covers.iter().map(|cover| vec![cover]).collect(), &mut 0)
    }

    pub fn has_mistake(&self) -> bool {
        match self {
            Cover::Variant { fields: parts, .. } | Cover::Or(parts) => parts.iter().any(Cover::has_mistake),
            cover => matches!(cover, Cover::Mistake),
        }
    }
}

fn covered(mut pending: Vec<Row>, steps: &mut usize) -> bool {
    *steps += pending.len();
    if pending.iter().any(|row| row.iter().all(|cover| matches!(cover, Cover::Any))) {
        return true;
    } else if pending.is_empty() || *steps > MAX_STEPS {
        return false;
    }
    let mut rows = Vec::new();
    while let Some(mut row) = pending.pop() {
        match row.pop().expect("a row without columns covers everything") {
            Cover::Or(choices) => pending.extend(choices.iter().map(|choice| [&row[..], &[choice]].concat())),
            Cover::Unknown | Cover::Mistake => {}
            head => rows.push((head, row)),
        }
    }
    let heads = || rows.iter().map(|&(head, _)| head);
    match heads().find(|head| !matches!(head, Cover::Any)) {
        Some(&Cover::Variant { count, .. }) => (0..count).all(|variant| {
            let own = |head| fields_of(head, variant);
            let width = heads().find_map(own).map_or(0, <[_]>::len);
            let admitted = rows.iter().filter_map(|(head, rest)| {
                let fields: Row = if let Cover::Any = head {
                    vec![&Cover::Any; width]
                } else {
                    own(head)?.iter().collect()
                };
                Some([&rest[..], &fields].concat())
            });
            covered(admitted.collect(), steps)
        }),
        Some(Cover::Numbers { all, .. }) => {
            // Which rows admit a number changes only where one of their ranges starts or has just ended.
            let ranges = heads()
                .filter_map(|head| if let Cover::Numbers { own, .. } = head { Some(own) } else { None });
            let edges =
                ranges.flat_map(|own| [*own.start(), own.end().saturating_add(1)]).chain([*all.start()]);
            edges.filter(|edge| all.contains(edge)).all(|edge| {
                let admits =
                    |head: &Cover| !matches!(head, Cover::Numbers { own, .. } if !own.contains(&edge));
                covered(
                    rows.iter().filter(|(head, _)| admits(head)).map(|(_, rest)| rest.clone()).collect(),
                    steps,
                )
            })
        }
        _ => covered(rows.iter().map(|(_, rest)| rest.clone()).collect(), steps),
    }
}

fn fields_of(cover: &Cover, variant: usize) -> Option<&[Cover]> {
    match cover {
        Cover::Variant { index, fields, .. } if *index == variant => Some(fields),
        _ => None,
    }
}
