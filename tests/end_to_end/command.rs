//! The command binds arguments as `launch` does, loses no file, and prints users' text as text.

use crate::Outcome;
use crate::debugging::printing::{counted, counts, too_many};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;
use wavesmith::__private::{from_graph, graph_of};
use wavesmith::prelude::*;
use wavesmith_runtime::object::CodeObject;

const TARGET: Target = Target::Gfx942;

static COMMAND: LazyLock<PathBuf> = LazyLock::new(|| crate::hip::built("--bin", "wavesmith"));

/// A directory with a code object, `k.hsaco`, and an array for its results, `y.npy`.
struct Session(TempDir);

impl Session {
    fn new(kernel: Kernel) -> Session {
        let session = Session(tempfile::tempdir().unwrap());
        fs::write(session.path("k.hsaco"), kernel.compile(TARGET).unwrap().code_object()).unwrap();
        session.save("y.npy", "<u4", &[8], &[0; 32]);
        session
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn save(&self, name: &str, dtype: &str, shape: &[usize], data: &[u8]) {
        let shape: String = shape.iter().map(|size| format!("{size},")).collect();
        let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}");
        let header = format!("{header:117}\n");
        fs::write(self.path(name), [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()).unwrap();
    }

    /// The status and all that was printed, once `shell` has prepared the way.
    fn call_after(&self, shell: &str, line: &str) -> (i32, String) {
        let mut command = Command::new("sh");
        command.arg("-c").arg(format!("{shell}; exec \"$@\"")).arg("sh").arg(&*COMMAND);
        let output = command.args(line.split(' ')).current_dir(&self.0).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    fn call(&self, line: &str) -> (i32, String) {
        self.call_after(":", line)
    }

    /// What the kernel leaves in `y`, its last argument. `profile` must agree on whether the arguments suit.
    fn run(&self, arguments: &str) -> Result<Vec<u32>, String> {
        let (status, said) = self.call(&format!("run k.hsaco --groups 1 --out out -- {arguments}"));
        assert!(status == 0 || status == 2, "{arguments}: {said}");
        assert_eq!(self.call(&format!("profile k.hsaco --groups 1 -- {arguments}")).0, status, "{arguments}");
        if status == 2 {
            return Err(said);
        }
        let file = fs::read(self.path("out/y.npy")).unwrap();
        Ok(file[128..].as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect())
    }

    fn refuses(&self, arguments: &str, why: &str) {
        let outcome = self.run(arguments);
        assert!(outcome.as_ref().is_err_and(|said| said.contains(why)), "{arguments}: {outcome:?}");
    }

    /// Every file, with its bytes.
    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut paths) = (BTreeMap::new(), vec![self.0.path().to_owned()]);
        while let Some(path) = paths.pop() {
            if path.is_dir() && !path.is_symlink() {
                paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            } else {
                files.insert(path.clone(), fs::read(path).unwrap_or_default());
            }
        }
        files
    }
}

#[kernel(workgroup = 64)]
fn promising<const N: u32 = 4>(
    #[multiple_of(N)] n: i32,
    #[multiple_of(3)] x: &[u16],
    #[aligned(16)]
    #[multiple_of(2)]
    m: &Matrix<f32>,
    y: &mut [u32],
) {
    (y[0], y[1], y[2], y[3], y[4]) = (n as u32, x.len(), m.rows(), m.cols(), m.stride());
}

#[test]
fn it_takes_and_refuses_what_launch_does() -> Outcome {
    let (session, device) = (Session::new(promising::kernel()), Device::emulator(TARGET));
    session.save("x.npy", "<u2", &[6], &[0; 12]);
    session.save("m.npy", "<f4", &[4, 8], &[0; 128]);
    let mut taken = 0;
    for (n, len, [rows, cols, stride]) in [
        (-8, 6, [3, 6, 8]),
        (0, 0, [0, 2, 2]),
        (4, 3, [1, 2, 3]),
        (6, 3, [2, 4, 4]),
        (-6, 3, [2, 4, 4]),
        (4, 4, [2, 4, 4]),
        (4, 3, [2, 3, 4]),
        (4, 3, [2, 6, 6]),
    ] {
        let (x, m) = (device.zeros(len)?, device.zeros_matrix_strided(rows, cols, stride)?);
        let mut y = device.zeros(8)?;
        let launched = promising::launch(&device, 1, n, &x, &m, &mut y);
        let arguments = format!("{n} x.npy {len} m.npy {rows} {cols} {stride} y.npy 8");
        match launched {
            Ok(()) => {
                assert_eq!(session.run(&arguments), Ok(y.download()?));
                taken += 1;
            }
            Err(error) => session.refuses(&arguments, error.to_string().split_once("`#").unwrap().1),
        }
    }
    assert_eq!(taken, 3);

    assert_eq!(session.run("4 x.npy m.npy y.npy").unwrap()[..5], [4, 6, 4, 8, 8]);
    assert_eq!(session.run("4 null zeros:3x6 y.npy").unwrap()[..5], [4, 0, 3, 6, 8]);
    session.save("narrow.npy", "<f4", &[4, 2], &[0; 32]);
    session.save("six.npy", "<i4", &[], &6i32.to_le_bytes());
    session.save("float.npy", "<f4", &[], &[0; 4]);
    session.refuses("4 x.npy narrow.npy y.npy", "has rows 8 bytes apart");
    session.refuses("six.npy x.npy m.npy y.npy", "multiple_of(4)");
    session.refuses("float.npy x.npy m.npy y.npy", "holds f32");
    session.refuses("4 zeros:2147483649 m.npy y.npy", "under 4 GiB");
    session.refuses("4 x.npy zeros:4294967296x0 y.npy", "needs 4294967296 for `m.rows`");
    session.refuses("4 x.npy 9 m.npy 4 8 8 y.npy 8", "span 18 bytes, and x.npy has 12");
    session.refuses("4 x.npy 6 m.npy 4 8 12 y.npy 8", "span 176 bytes, and m.npy has 128");
    session.refuses("4 x.npy 6 m.npy 2 8 4 y.npy 8", "only 4 apart");
    Ok(())
}

#[test]
fn promises_are_recorded_with_their_parameters_values_and_only_if_there_are_any() -> Outcome {
    let compiled = promising::kernel().compile_with(TARGET, &Options::new().param("N", 12))?;
    let source = &CodeObject::read(compiled.code_object()).unwrap().kernels[0].source;
    let factors = [0, 8, 24, 48].map(|offset| source.promises(offset)).map(|it| (it.aligned, it.multiple_of));
    assert_eq!(factors, [(1, 12), (1, 3), (16, 2), (1, 1)]);

    // The other tests run such objects, whose section is as it was before it had this key.
    let plain = elements::kernel().compile(TARGET)?;
    assert!(!plain.code_object().windows(8).any(|bytes| bytes == b"promises"));
    Ok(())
}

#[kernel(workgroup = 64)]
fn elements(
    flags: &[bool],
    quads: &[[f8e4m3; 4]],
    pairs: &[[u32; 2]],
    sixes: &Matrix<f6e2m3>,
    fours: &mut Tensor<f4e2m1, 3>,
    y: &mut [u32],
) {
    (y[0], y[1], y[2]) = (flags.len(), quads.len(), pairs.len());
    (y[3], y[4]) = (sixes.cols(), sixes.stride());
    (y[5], y[6], y[7]) = (fours.size(2), fours.stride(0) as u32, fours.stride(1) as u32);
}

#[test]
fn arrays_are_counted_in_the_kernels_elements() {
    let session = Session::new(elements::kernel());
    session.save("flags.npy", "|b1", &[5], &[0, 1, 1, 0, 1]);
    session.save("twos.npy", "|b1", &[5], &[2; 5]);
    session.save("bytes.npy", "|u1", &[2, 6], &[0; 12]);
    session.save("odd.npy", "|u1", &[3, 5], &[0; 15]);
    session.save("cube.npy", "|u1", &[2, 3, 5], &[0; 30]);
    session.save("doubles.npy", "<f8", &[4], &[0; 32]);
    session.save("words.npy", "<i4", &[4], &[0; 16]);
    let files = session.run("flags.npy bytes.npy words.npy bytes.npy cube.npy y.npy");
    assert_eq!(files.unwrap(), [5, 3, 2, 8, 8, 10, 30, 10]);
    let zeros = session.run("zeros:5 zeros:3 zeros:2 zeros:2x5 zeros:2x3x5 y.npy");
    assert_eq!(zeros.unwrap(), [5, 3, 2, 5, 8, 5, 18, 6]);
    let given = session.run("null 0 null 0 null 0 bytes.npy 2 5 8 cube.npy 3 2 9 10 30 y.npy 8");
    assert_eq!(given.unwrap(), [0, 0, 0, 5, 8, 9, 10, 30]);

    session.refuses("bytes.npy null null null null y.npy", "holds u8");
    session.refuses("twos.npy null null null null y.npy", "a `bool` is 0 or 1");
    session.refuses("null odd.npy null null null y.npy", "15 bytes, which is no whole number");
    session.refuses("null null doubles.npy null null y.npy", "holds f64");
    session.refuses("null null null odd.npy null y.npy", "each row has 5 bytes");
    session.refuses("null 0 null 0 null 0 odd.npy 2 5 5 null 0 0 0 0 0 y.npy 8", "whole byte");
    session.refuses("null 0 null 0 null 0 null 0 0 0 cube.npy 2 3 10 0 10 y.npy 8", "may coincide");
    symlink("y.npy", session.path("link.npy")).unwrap();
    for same in ["y.npy", "./y.npy", "link.npy"] {
        session.refuses(&format!("null null {same} null null y.npy"), "is `pairs` too");
    }
}

#[kernel(workgroup = 64)]
fn empties(#[multiple_of(2)] x: &[[u32; 0]], y: &mut [u32]) {
    y[0] = x.len();
}

#[test]
fn elements_of_no_size_cannot_be_counted() {
    let session = Session::new(empties::kernel());
    assert_eq!(session.run("zeros:4 4 y.npy 8").unwrap()[0], 4);
    session.refuses("zeros:4 y.npy", "give the lengths too");
    session.refuses("zeros:4 3 y.npy 8", "multiple_of(2)");
}

#[kernel(workgroup = 64)]
fn numbers(a: i8, b: u64, c: f16, d: f32, e: f8e4m3, f: e8m0, g: bool, y: &mut [u32]) {
    (y[0], y[1], y[2], y[3]) = (a as u32, (b >> 32) as u32, (c as f32).to_bits(), d.to_bits());
    (y[4], y[5], y[6]) = ((e as f32).to_bits(), (f as f32).to_bits(), g as u32);
}

#[test]
fn a_number_is_its_value_or_is_refused() {
    let session = Session::new(numbers::kernel());
    let good = ["-128", "0xffffffff00000000", "65504", "-inf", "2", "0.25e8m0", "true", "y.npy"];
    let [c, d, e, f] = [65504.0, f32::NEG_INFINITY, 2.0, 0.25].map(f32::to_bits);
    assert_eq!(session.run(&good.join(" ")).unwrap(), [-128i32 as u32, u32::MAX, c, d, e, f, 1, 0]);
    let bad: [&[&str]; 7] = [
        &["128", "-129", "0x-5", "1.5"],
        &["-1", "18446744073709551616"],
        &["70000", "1e-9"],
        &["1e39", "1e999", "1e-50"],
        &["449", "inf", "1e-9", "0x40"],
        &["0", "-1"],
        &["2"],
    ];
    for (index, words) in bad.into_iter().enumerate() {
        for word in words {
            let mut arguments = good;
            arguments[index] = word;
            session.refuses(&arguments.join(" "), &format!("`{word}` is not a value of type"));
        }
    }
}

#[kernel(workgroup = 64)]
fn copy(n: u32, x: &[u32], y: &mut [u32]) {
    y[global_id().x] = x[global_id().x] + n;
}

/// With the path of its Rust file changed.
fn in_file(kernel: Kernel, path: &str) -> Kernel {
    let mut graph = graph_of(&kernel).clone();
    graph.declarations.source.files[0].path = path.to_owned();
    from_graph(graph)
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let session = Session::new(in_file(copy::kernel(), "k.rs"));
    session.save("x.npy", "<u4", &[2], &[1; 8]);
    session.save("n.npy", "<u4", &[], &[1; 4]);
    fs::write(session.path("k.rs"), "// The kernel.\n".repeat(1000)).unwrap();
    for directory in ["hard", "soft", "crossed", "other"] {
        fs::create_dir(session.path(directory)).unwrap();
    }
    session.save("other/y.npy", "<u4", &[2], &[1; 8]);
    fs::hard_link(session.path("y.npy"), session.path("hard/y.npy")).unwrap();
    for (target, link) in
        [("../y.npy", "soft/y.npy"), ("../k.hsaco", "crossed/x.npy"), (".", "here"), ("new.html", "dangling")]
    {
        symlink(target, session.path(link)).unwrap();
    }
    let before = session.files();
    let refuses = |verb: &str, rest: &str, why: &str| {
        let (status, said) = session.call(&format!("{verb} k.hsaco --groups 1 {rest}"));
        assert!(status == 2 && said.contains(why), "{rest}: {said}");
        assert!(session.files() == before, "{rest}");
    };
    for out in [".", "hard", "soft", "crossed", "here", "absent/.."] {
        refuses("run", &format!("--out {out} n.npy x.npy y.npy"), "would replace the input");
    }
    for input in ["k.hsaco", "./x.npy", "n.npy", "k.rs", "hard/y.npy", "soft/y.npy", "here/other/../y.npy"] {
        for options in ["--html", "--html new.html --perfetto"] {
            refuses("profile", &format!("{options} {input} n.npy x.npy y.npy"), "would replace the input");
        }
    }
    refuses("run", "--out out 1 other/y.npy y.npy", "two outputs");
    refuses("profile", "--html here/new.html --perfetto dangling 1 x.npy y.npy", "two outputs");
    refuses("profile", "--html new.html --perfetto other 1 x.npy y.npy", "is a directory");
    refuses("profile", "--html new.html --perfetto absent/deeper/p.json 1 x.npy y.npy", "p.json: ");

    assert_eq!(session.call("profile k.hsaco --groups 1 --html dangling 1 x.npy y.npy").0, 0);
    assert!(fs::read_to_string(session.path("new.html")).unwrap().contains("// The kernel."));
    let (status, said) = session.call("profile k.hsaco --groups 1 --html /dev/stdout 1 x.npy y.npy");
    assert!(status == 0 && said.starts_with("<!doctype html>"), "{said}");
}

#[test]
fn a_full_disk_leaves_the_last_results() {
    let session = Session::new(copy::kernel());
    session.save("x.npy", "<u4", &[2], &[1; 8]);
    session.save("y.npy", "<u4", &[1024], &[0; 4096]);
    session.run("1 x.npy y.npy").unwrap();
    session.save("x.npy", "<u4", &[2], &[2; 8]);
    let before = session.files();
    let (status, said) =
        session.call_after("trap '' XFSZ; ulimit -f 1", "run k.hsaco --groups 1 --out out 2 x.npy y.npy");
    assert!(status == 2 && said.contains("out/y.npy: "), "{said}");
    assert!(session.files() == before);
}

#[kernel(workgroup = 64)]
fn loud_symbol(loud_parameter: u32, y: &mut [u32]) {
    assert!(loud_parameter > 0, "\u{1b}[2J\nforged\u{9b}\u{202e}");
    y[0] = loud_parameter;
}

#[test]
fn users_text_is_printed_escaped() {
    const LOUD: &str = "\u{1b}\r\nforged\u{7f}";
    let session = Session::new(in_file(loud_symbol::kernel(), &format!("{LOUD}\u{9b}.rs")));
    // Our compiler writes no such names, but another may.
    let mut object = fs::read(session.path("k.hsaco")).unwrap();
    for name in ["loud_symbol", "loud_parameter"] {
        while let Some(at) = object.windows(name.len()).position(|bytes| bytes == name.as_bytes()) {
            object[at..][..LOUD.len()].copy_from_slice(LOUD.as_bytes());
        }
    }
    fs::write(session.path("k.hsaco"), object).unwrap();
    session.save(&format!("{LOUD}.npy"), "<u4", &[1], &[0; 4]);
    for (line, expected) in [
        ("run k.hsaco --groups 1 0 y.npy", 1),
        ("run k.hsaco --groups 1 1 LOUD.npy", 0),
        ("run k.hsaco --groups 1 LOUD y.npy", 2),
        ("run k.hsaco --groups 1", 2),
        ("profile k.hsaco --groups 1 --listing 1 y.npy", 0),
        ("profile k.hsaco --groups 1 --json 1 y.npy", 0),
        ("disasm k.hsaco", 0),
        ("check k.hsaco --kernel other", 2),
        ("check LOUD.hsaco", 2),
        ("check k.hsaco LOUD", 2),
    ] {
        let (status, said) = session.call(&line.replace("LOUD", LOUD));
        assert!(status == expected && said.contains(r"\r\nforged"), "{line}: {said:?}");
        let is_active = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        assert!(!said.contains(is_active) && !said.contains("\nforged"), "{line}: {said:?}");
        if line.contains("--json") {
            let profile: serde_json::Value = serde_json::from_str(&said).unwrap();
            assert!(profile["kernel"].as_str().unwrap().starts_with(LOUD));
        }
    }
}

/// The division and the exponential make NaNs on the way to their results, which must not count.
#[kernel(workgroup = 64)]
fn ratios(x: &[f32], y: &mut [f32], scalar: u32, shift: u32) {
    let i = local_id().x % 8;
    let scale = x[scalar];
    y[local_id().x + shift] = x[i] * scale + (1.0 / x[i]).min(2.0) + (-x[i]).exp();
}

#[test]
fn run_can_stop_out_of_range_or_at_a_nan() {
    let session = Session::new(ratios::kernel());
    let x = [1.0, 2.0, f32::NAN, 0.0, 1.0, f32::INFINITY, 1.0, 1.0];
    session.save("x.npy", "<f4", &[8], x.map(f32::to_le_bytes).as_flattened());
    let run = |numbers: &str| {
        session.call(&format!(
            "run k.hsaco --groups 1 --stop-at nan --stop-at out-of-range x.npy zeros:64 {numbers}"
        ))
    };
    let first_line =
        include_str!("command.rs").lines().position(|line| line.starts_with("fn ratios")).unwrap() + 1;
    for (numbers, what, line) in [
        ("0 3", "lane 61 accesses byte 256 of a buffer of 256 bytes [out-of-range]", 3),
        ("8 0", "the wave accesses byte 32 of a buffer of 32 bytes [out-of-range]", 2),
        ("5 0", "lane 3 makes a NaN of operands that have none [nan]", 3),
    ] {
        let (status, said) = run(numbers);
        let place = format!("command.rs:{}\n", first_line + line);
        assert!(status == 1 && said.contains(what) && said.contains(&place), "{said}");
        assert_eq!(session.call(&format!("run k.hsaco --groups 1 x.npy zeros:64 {numbers}")).0, 0);
    }
    assert_eq!([run("0 0").0, run("2 0").0], [0, 0]);
}

#[test]
fn run_shows_what_a_kernel_prints() {
    let session = Session::new(counts::kernel());
    let (status, said) = session.call("run k.hsaco --groups 2 zeros:144 2");
    assert!(status == 0 && said.starts_with(&counted(2)), "{said}");
    let (status, said) = session.call("run k.hsaco --groups 1 --print-buffer 0 zeros:72 3");
    assert!(status == 1 && said.ends_with(&(too_many(TARGET).replace('\n', "\n    ") + "\n")), "{said}");
    assert!(said.starts_with("`counts`: 15 of its messages did not fit"), "{said}");
    assert_eq!(session.call("profile k.hsaco --groups 1 zeros:72 2").0, 0);
}
