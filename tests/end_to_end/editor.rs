//! Kernels under the real rust-analyzer, which is asked over LSP what an editor would ask it.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// Where Debian's `rust-web-analyzer` and `rust-web-src` put themselves.
const SERVER: &str = "/usr/bin/rust-analyzer";
const LIBRARY: &str = "/usr/lib/rustlib/src/rust/library";

const SOURCE: &str = "use wavesmith::prelude::*;

#[kernels]
mod library {
    pub struct Gain {
        pub factor: f32,
    }

    impl Gain {
        pub fn halved(&self) -> f32 {
            self.factor * 0.5
        }
    }

    pub fn gain(lane: u32) -> Gain {
        let wide = lane.min(7) as u64 + 1;
        Gain { factor: wide as f32 }
    }
}

#[kernel]
fn scale(x: &Matrix<f32>, y: &mut Matrix<f32>) {
    let tile = x.load::<16, 64>(0, 0);
    let chosen = library::gain(lane_id());
    let sums = tile.row_sum() * chosen.halved();
    y.store(0, 0, sums + tile * chosen.factor);
}

#[kernel]
fn unfinished(input: &Matrix<f32>) {
    let tile = input.load::<16, 64>(0, 0);
    tile.;
    input.lo * GAIN;
}

const GAIN: f32 = 2.0;
";

struct Server {
    process: Child,
    messages: Receiver<Value>,
    uri: String,
}

fn read_message(output: &mut BufReader<ChildStdout>) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|&count| count > 0)?;
    }
    let length = header.lines().find_map(|line| line.strip_prefix("Content-Length: "))?.parse().ok()?;
    let mut body = vec![0; length];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

/// The newest build of the macros, which is beside this test.
fn macros() -> PathBuf {
    let files = std::fs::read_dir(std::env::current_exe().unwrap().parent().unwrap()).unwrap();
    let is_macros = |name: &str| name.starts_with("libwavesmith_macros-") && name.ends_with(".so");
    let builds = files.flatten().filter(|file| is_macros(&file.file_name().to_string_lossy()));
    builds.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap().path()
}

/// The crates that matter, so that the server need not run cargo or read the compiler's sources.
fn project(file: &Path) -> Value {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let package = |file: &Path, needs: &[(usize, &str)]| {
        let needs = Vec::from_iter(needs.iter().map(|(index, name)| json!({ "crate": index, "name": name })));
        json!({ "root_module": file, "edition": "2024", "deps": needs, "is_workspace_member": false })
    };
    let standard = |name: &str, needs| {
        let mut standard = package(&Path::new(LIBRARY).join(name).join("src/lib.rs"), needs);
        standard["display_name"] = name.into();
        standard
    };
    let mut own = package(file, &[(1, "wavesmith")]);
    own["is_workspace_member"] = true.into();
    let mut attributes = package(&root.join("dsl-macros/src/lib.rs"), &[]);
    attributes["is_proc_macro"] = true.into();
    attributes["proc_macro_dylib_path"] = json!(macros());
    json!({
        "sysroot_src": LIBRARY,
        "sysroot_project": { "crates": [standard("core", &[]), standard("std", &[(0, "core")])] },
        "crates": [attributes, package(&root.join("src/lib.rs"), &[(0, "wavesmith_macros")]), own],
    })
}

impl Server {
    fn start(folder: &Path) -> Self {
        let file = folder.join("lib.rs");
        std::fs::write(&file, SOURCE).unwrap();
        // Only the server of the toolchain that built the macros can load them.
        let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
        let expander = Path::new(String::from_utf8(sysroot).unwrap().trim())
            .join("libexec/rust-analyzer-proc-macro-srv");
        let mut process =
            Command::new(SERVER).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect(SERVER);
        let (mut output, (sender, messages)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it))
        });
        let mut server = Server { process, messages, uri: format!("file://{}", file.display()) };
        let options = json!({
            "linkedProjects": [project(&file)],
            "procMacro": { "server": expander },
            "cachePriming": { "enable": false },
            "checkOnSave": false,
        });
        server.request(
            "initialize",
            json!({
                "rootUri": format!("file://{}", folder.display()),
                "capabilities": { "experimental": { "serverStatusNotification": true } },
                "initializationOptions": options,
            }),
        );
        server.send(json!({ "method": "initialized", "params": {} }));
        server.wait_for(|message| message["params"]["quiescent"] == true);
        server
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let text = message.to_string();
        write!(self.process.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut messages = std::iter::from_fn(|| self.messages.recv_timeout(Duration::from_secs(300)).ok());
        messages.find(is_wanted).expect("the server answers")
    }

    fn request(&mut self, method: &str, parameters: Value) -> Value {
        const CONTENT_MODIFIED: i32 = -32801;
        loop {
            self.send(json!({ "id": 1, "method": method, "params": parameters }));
            let mut answer = self.wait_for(|message| message["id"] == 1 && message["method"].is_null());
            if answer["error"]["code"] != CONTENT_MODIFIED {
                assert!(answer["error"].is_null(), "{method}: {answer}");
                return answer["result"].take();
            }
        }
    }

    fn ask(&mut self, method: &str, place: &str) -> Value {
        let parameters =
            json!({ "textDocument": { "uri": self.uri }, "position": position(place), "newName": "renamed" });
        self.request(&format!("textDocument/{method}"), parameters)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// Where the `|` is, in the first piece of the source that has the text around it.
fn position(place: &str) -> Value {
    let before = &SOURCE[..SOURCE.find(&place.replace('|', "")).expect(place) + place.find('|').unwrap()];
    json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().len() })
}

#[test]
#[ignore = "needs Debian's rust-web-analyzer and rust-web-src"]
fn an_editor_knows_a_kernels_names_and_types() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = Server::start(folder.path());

    for (place, ty) in [
        ("|x.load", "x: &Matrix<f32>"),
        ("let |sums", "sums: Tile<f32, 16, 1>"),
        ("|chosen.halved", "chosen: Gain"),
        ("|wide as", "wide: u64"),
    ] {
        let hover = server.ask("hover", place).to_string();
        assert!(hover.contains(ty), "{place}: {hover}");
    }

    for (place, wanted) in [
        ("tile.|;", ["row_sum", "fast_exp"]),
        ("input.lo| *", ["load", "load_rows"]),
        ("lane.|min", ["ilog2", "abs_diff"]),
    ] {
        let completion = server.ask("completion", place);
        let items = completion["items"].as_array().into_iter().flatten();
        let offered = Vec::from_iter(items.filter_map(|item| item["filterText"].as_str()));
        assert!(wanted.iter().all(|name| offered.contains(name)), "{place}: {offered:?}");
    }

    for (place, home) in [
        ("+ |tile", "let |tile"),
        ("library::|gain", "fn |gain"),
        ("chosen.|halved", "fn |halved"),
        ("chosen.|factor", "pub |factor"),
    ] {
        let found = server.ask("definition", place);
        let starts = Vec::from_iter(found.as_array().unwrap().iter().map(|found| &found["range"]["start"]));
        assert!(starts.contains(&&position(home)), "{place}: {found}");
    }
    let found = server.ask("definition", "tile.|row_sum").to_string();
    assert!(found.contains("src/lang/tile.rs"), "{found}");

    for places in [
        &["let |tile", "|tile.row_sum", "+ |tile"][..],
        &["scale(|x", "|x.load"],
        &["gain(|lane", "|lane.min"],
        &["fn |gain", "library::|gain"],
    ] {
        let renaming = server.ask("rename", places[1]);
        let edits = renaming["documentChanges"][0]["edits"].as_array().into_iter().flatten();
        let starts = Vec::from_iter(edits.map(|edit| edit["range"]["start"].clone()));
        assert_eq!(starts, Vec::from_iter(places.iter().map(|place| position(place))), "{renaming}");
    }

    // The unfinished kernel has the only mistakes.
    let report = server.request("textDocument/diagnostic", json!({ "textDocument": { "uri": server.uri } }));
    let first_wrong = position("|#[kernel]\nfn unfinished")["line"].as_u64();
    let is_false = |found: &&Value| found["range"]["start"]["line"].as_u64() < first_wrong;
    assert_eq!(report["items"].as_array().unwrap().iter().find(is_false), None);
}
