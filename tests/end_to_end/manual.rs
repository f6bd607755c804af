//! The README and docs/: no page is forgotten, every link leads somewhere, and the README's assembly is the compiler's.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use std::fs;
use std::path::{Path, PathBuf};
use wavesmith::prelude::*;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[derive(Default)]
struct Page {
    links: Vec<String>,
    /// As GitHub makes them from the headings.
    anchors: Vec<String>,
    /// Each block of code, after its language.
    blocks: Vec<(String, String)>,
}

impl Page {
    fn read(path: &Path) -> Page {
        let (mut page, mut text, mut language) = (Page::default(), String::new(), String::new());
        for event in
            Parser::new_ext(&fs::read_to_string(path).unwrap(), pulldown_cmark::Options::ENABLE_TABLES)
        {
            match event {
                Event::Start(Tag::Link { dest_url, .. }) => page.links.push(dest_url.into_string()),
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    (language, text) = (name.into_string(), String::new());
                }
                Event::Text(part) | Event::Code(part) => text += &part,
                Event::End(TagEnd::Heading(_)) => {
                    text.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                    page.anchors.push(text.to_lowercase().replace(' ', "-"));
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), text.clone())),
                _ => {}
            }
        }
        page
    }

    fn first_block(&self, language: &str) -> &str {
        &self.blocks.iter().find(|block| block.0 == language).unwrap().1
    }
}

/// The pages under docs/, from the root.
fn pages() -> impl Iterator<Item = PathBuf> {
    root().join("docs").read_dir().unwrap().map(|entry| Path::new("docs").join(entry.unwrap().file_name()))
}

#[test]
fn every_page_is_tested_and_is_in_the_readme() {
    let (tested, readme) = (include_str!("../../src/manual.rs"), Page::read(&root().join("README.md")));
    for page in pages().map(|page| page.display().to_string()) {
        assert!(tested.contains(&format!("\"../{page}\"")), "src/manual.rs lacks {page}");
        assert!(readme.links.contains(&page), "README.md has no link to {page}");
    }
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for path in pages().chain(["README.md".into()]).map(|page| root().join(page)) {
        for link in Page::read(&path).links.into_iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            if !file.exists()
                || !(anchor.is_empty() || Page::read(&file).anchors.iter().any(|it| it == anchor))
            {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_readmes_assembly_is_what_its_kernel_compiles_to() {
    let readme = Page::read(&root().join("README.md"));
    assert_eq!(readme.first_block("rust"), include_str!("../../examples/saxpy/kernel.rs"));

    let compiled = crate::readme::saxpy::kernel().compile(Target::Gfx942).unwrap();
    let code = compiled.assembly().lines().map(str::trim).filter(|line| !line.starts_with(';'));
    let code = String::from_iter(code.flat_map(|line| [line, "\n"]));
    let mut rest = code.as_str();
    for run in readme.first_block("text").split("...\n") {
        rest = rest
            .split_once(run)
            .unwrap_or_else(|| panic!("the README has\n{run}\nwhich is not in\n{rest}"))
            .1;
    }
}

#[test]
fn the_readmes_loop_is_from_a_kernel_that_is_tested() {
    let [readme, tiles] = ["README.md", "docs/tiles.md"].map(|page| Page::read(&root().join(page)));
    let squeezed = |code: &str| String::from_iter(code.split_whitespace());
    let (_, excerpt) = readme.blocks.iter().find(|(_, code)| code.contains("mma(")).unwrap();
    assert!(squeezed(tiles.first_block("rust")).contains(&squeezed(excerpt)));
}
