//! Takes the buffers of a launch that has ended, in whatever way, and gives its lines of text and its failed assertion.
//!
//! Lines are sorted by workgroup and then by work-item, so they do not depend on the order in which waves ran. A
//! message with a tile is shown once, among the lines of the first work-item that shares the tile. Neither the records
//! nor the templates are trusted: what makes no sense is left out, or shown as `?`.

use super::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub groups: [u32; 3],
    pub workgroup: [u32; 3],
    pub wave_size: u32,
}

/// What a launch had to say.
#[derive(Clone, Debug, Default)]
pub struct Printed {
    /// Each has its position in front, and no line break. The stream is never [`Stream::Failure`].
    pub lines: Vec<(Stream, String)>,
    /// How much output did not fit, in words that follow the kernel's name.
    pub loss: Option<String>,
    /// The first work-item's failed assertion, in words that complete "the kernel …".
    pub failure: Option<String>,
}

/// Groups are in the order z, y, x, so that this sorts as the grid is numbered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct WorkItem {
    group: [u32; 3],
    number: u32,
}

struct Record<'a> {
    template: u32,
    part: u32,
    by: WorkItem,
    payload: &'a [u32],
}

/// One run of one message, by all the work-items that share a tile of it.
#[derive(PartialEq, Eq, Hash)]
struct TileKey {
    template: u32,
    part: u32,
    first: WorkItem,
    /// How many times they had run it before.
    run: u32,
}

/// The payloads that hold each tile's elements.
type Tiles<'a> = FxHashMap<TileKey, Vec<&'a [u32]>>;

struct Message<'a> {
    template: &'a Template,
    by: WorkItem,
    text: String,
}

/// More elements than a workgroup's registers hold.
const MAX_ELEMENTS: u64 = 1 << 23;

impl Printing {
    /// `counters` is `None` if they could not be read. `fetch` fills its slice from that byte of `records` on.
    pub fn read<E>(
        &self,
        grid: Grid,
        capacity: u32,
        counters: Option<[u8; COUNTERS_BYTES]>,
        mut fetch: impl FnMut(u64, &mut [u8]) -> Result<(), E>,
    ) -> Result<Printed, E> {
        let count = |counter: Counter| {
            counters.map(|bytes| u64::from_le_bytes(bytes.as_chunks().0[counter as usize]))
        };
        let mut words = |start: u32, room: u32, used: Option<u64>| {
            let mut bytes = vec![0; 4 * used.unwrap_or(u64::MAX).min(room.into()) as usize];
            if !bytes.is_empty() {
                fetch(4 * u64::from(start), &mut bytes)?;
            }
            Ok(Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))))
        };
        let output = words(OUTPUT_START, capacity / 4, count(Counter::OutputWords))?;
        let failures = words(FAILURE_START, FAILURE_WORDS, count(Counter::FailureWords))?;
        let loss = (words(LOST_WORD, 1, None)? != [0]).then(|| {
            match count(Counter::LostMessages)
                .filter(|&messages| messages > 0)
                .zip(count(Counter::OutputWords))
            {
                Some((messages, words)) => format!(
                    "{messages} of its messages did not fit in {capacity} bytes; all of them take {}",
                    words.saturating_mul(4)
                ),
                None => format!("some of its messages did not fit in {capacity} bytes"),
            }
        });
        let failures = self.messages(grid, &failures);
        Ok(Printed {
            lines: grid.lines(&self.messages(grid, &output)),
            loss,
            failure: grid.failure(&failures),
        })
    }

    /// In the order in which they are shown.
    fn messages(&self, grid: Grid, words: &[u32]) -> Vec<Message<'_>> {
        let (mut runs, mut tiles, mut said) = (FxHashMap::default(), Tiles::default(), Vec::new());
        for Record { template: index, part, by, payload } in records(words) {
            let Some(template) = self.templates.get(index as usize) else { continue };
            let run = *runs.entry((index, part, by)).and_modify(|run| *run += 1).or_insert(0);
            if part == 0 {
                said.push((by, index, run, payload));
            } else if let Some((_, speaker)) = template.tiles().find(|tile| tile.0 == part) {
                let key = TileKey { template: index, part, first: grid.first_of(speaker, by), run };
                tiles.entry(key).or_default().push(payload);
            }
        }
        said.sort_by_key(|&(by, ..)| by);
        let message = |(by, index, run, payload)| {
            let template = &self.templates[index as usize];
            let shares = |part, speaker| {
                let key = TileKey { template: index, part, first: grid.first_of(speaker, by), run };
                tiles.get(&key).map_or(&[][..], Vec::as_slice)
            };
            Message { template, by, text: template.fill(payload, shares) }
        };
        said.into_iter().map(message).collect()
    }
}

/// The whole records among the words. Between them lie zeros, and what a wave had written when it was stopped.
fn records(words: &[u32]) -> Vec<Record<'_>> {
    let end = words.iter().rposition(|&word| word != 0).map_or(0, |last| words.len().min(last + 2));
    // Sums from the start make each test of a checksum one subtraction.
    let mut sums = vec![0u32; end + 1];
    (0..end).for_each(|at| sums[at + 1] = sums[at].wrapping_add(words[at]));
    let record_at = |at: usize| {
        let whole = words[at..end].get(..words[at] as usize)?;
        let &[_, template, part, number, x, y, z, ref payload @ .., checksum] = whole else { return None };
        let sum = sums[at + whole.len() - 1].wrapping_sub(sums[at]).wrapping_add(CHECKSUM_START);
        (sum == checksum).then_some(Record {
            template,
            part,
            by: WorkItem { group: [z, y, x], number },
            payload,
        })
    };
    let (mut found, mut at) = (Vec::new(), 0);
    while at < end {
        let record = record_at(at);
        at += if record.is_some() { words[at] as usize } else { 1 };
        found.extend(record);
    }
    found
}

/// The bits of a number from its one or two words.
fn bits(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

impl Template {
    /// The part of each tile, and who shares it.
    fn tiles(&self) -> impl Iterator<Item = (u32, Speaker)> {
        self.pieces.iter().filter_map(|piece| match *piece {
            Piece::Tile { part, per_wave, .. } => Some((part, Speaker::of_tile(per_wave))),
            _ => None,
        })
    }

    pub fn speaker(&self) -> Speaker {
        self.tiles().map(|tile| tile.1).min().unwrap_or(Speaker::WorkItem)
    }

    /// `shares` gives the payloads of a tile's part.
    fn fill<'a>(&self, payload: &[u32], shares: impl Fn(u32, Speaker) -> &'a [&'a [u32]]) -> String {
        let word = |index: u32| payload.get(index as usize).copied();
        let count = |index| Count::Fixed(word(index).unwrap_or(0).try_into().unwrap_or(u16::MAX));
        let (mut text, mut rest) = (String::new(), &self.pieces[..]);
        while let Some(piece) = rest.split_off_first() {
            match *piece {
                Piece::Text(ref own) => text += own,
                Piece::Str(ref own, style) => text += &style.map_counts(count).string(own),
                Piece::Number { word, ty, style } => {
                    let words =
                        payload.get(word as usize..).and_then(|rest| rest.get(..words_of(ty) as usize));
                    text +=
                        &words.map_or("?".into(), |words| style.map_counts(count).number(ty, bits(words)));
                }
                Piece::Tile { part, ty, size, per_wave, style } => {
                    text +=
                        &tile(shares(part, Speaker::of_tile(per_wave)), ty, size, style.map_counts(count));
                }
                Piece::OnlyIf { word: index, tag, pieces } if word(index) != Some(tag) => {
                    rest = rest.get(pieces as usize..).unwrap_or_default();
                }
                Piece::OnlyIf { .. } => {}
            }
        }
        text
    }
}

impl Speaker {
    fn of_tile(per_wave: bool) -> Speaker {
        if per_wave { Speaker::Wave } else { Speaker::Workgroup }
    }
}

/// A row to a line, with the columns aligned. Elements outside `size` are the padding of the tile's layout.
fn tile(shares: &[&[u32]], ty: Scalar, [rows, columns]: [u32; 2], style: Style) -> String {
    if !(1..=MAX_ELEMENTS).contains(&(u64::from(rows) * u64::from(columns))) {
        return "?".into();
    }
    let mut cells = vec!["?".to_owned(); (rows * columns) as usize];
    for element in shares.iter().flat_map(|share| share.chunks_exact(1 + words_of(ty) as usize)) {
        let (row, column) = (element[0] >> ROW_SHIFT, element[0] % (1 << ROW_SHIFT));
        if row < rows && column < columns {
            cells[(row * columns + column) as usize] = style.number(ty, bits(&element[1..]));
        }
    }
    let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
    let aligned = |cell: &String| " ".repeat(width - cell.chars().count()) + cell;
    let row = |cells: &[String]| format!("    [{}],\n", Vec::from_iter(cells.iter().map(aligned)).join(", "));
    format!("[\n{}]", String::from_iter(cells.chunks(columns as usize).map(row)))
}

/// `3`, or `(3, 1)` if the sizes have more than one dimension.
fn coordinates(position: [u32; 3], sizes: [u32; 3]) -> String {
    let [x, y, z] = position;
    match sizes {
        [_, 1, 1] => x.to_string(),
        [_, _, 1] => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {z})"),
    }
}

impl Grid {
    fn first_of(self, speaker: Speaker, member: WorkItem) -> WorkItem {
        let number = match speaker {
            Speaker::WorkItem => member.number,
            Speaker::Wave => member.number - member.number % self.wave_size,
            Speaker::Workgroup => 0,
        };
        WorkItem { number, ..member }
    }

    fn position(self, message: &Message<'_>) -> String {
        let (WorkItem { group: [z, y, x], number }, [width, height, _]) = (message.by, self.workgroup);
        let group = format!("workgroup {}", coordinates([x, y, z], self.groups));
        match message.template.speaker() {
            Speaker::Workgroup => group,
            Speaker::Wave => format!("{group}, wave {}", number / self.wave_size),
            Speaker::WorkItem => {
                let id = [number % width, number / width % height, number / width / height];
                format!("{group}, work-item {}", coordinates(id, self.workgroup))
            }
        }
    }

    /// A line that a work-item leaves open is continued by its next message to that stream, and ends with its last.
    fn lines(self, messages: &[Message<'_>]) -> Vec<(Stream, String)> {
        let mut lines: Vec<(Stream, String)> = Vec::new();
        for own in messages.chunk_by(|a, b| a.by == b.by) {
            let mut open = BTreeMap::new();
            for message in own {
                let (stream, position) = (message.template.stream, self.position(message));
                for text in message.text.split_inclusive('\n') {
                    let line = open.remove(&(stream as u8)).unwrap_or_else(|| {
                        lines.push((stream, format!("[{position}] ")));
                        lines.len() - 1
                    });
                    lines[line].1 += text.strip_suffix('\n').unwrap_or(text);
                    open.extend((!text.ends_with('\n')).then_some((stream as u8, line)));
                }
            }
        }
        lines
    }

    fn failure(self, messages: &[Message<'_>]) -> Option<String> {
        let first = messages.first()?;
        let mut position = self.position(first);
        if first.template.speaker() == Speaker::WorkItem {
            let number = first.by.number;
            position += &format!(" (wave {}, lane {})", number / self.wave_size, number % self.wave_size);
        }
        Some(format!("panicked at {}, in {position}:\n{}", first.template.place, first.text))
    }
}
