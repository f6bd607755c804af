//! Builds programs with rustc, for the host and as kernels, and compares what the two write.

use super::writer::{INPUTS, OUTPUTS, Program, RECORDS};
use crate::execute::{Configuration, gist, without_panics};
use crate::random::Random;
use crate::source::{output_of, rustc};
use crate::trial::Failure;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use wavesmith_runtime::ir::{Graph, Scalar};
use wavesmith_runtime::object::CodeObject;
use wavesmith_sim::check::{self, Checker};
use wavesmith_sim::emulate::{self, Config, Launch, Memory};

const LANES: u32 = 64;

/// Calls a program once for each lane, on the buffers in three files.
const HOST: &str = r#"
fn drive<R>(name: &str, lanes: usize, run: fn(&[u32], &mut [u64], &mut [R])) {
    fn read<T>(file: String) -> Vec<T> {
        let bytes = std::fs::read(file).unwrap();
        bytes.chunks_exact(size_of::<T>()).map(|it| unsafe { it.as_ptr().cast::<T>().read_unaligned() }).collect()
    }
    fn write<T>(file: String, all: &[T]) {
        std::fs::write(file, unsafe { std::slice::from_raw_parts(all.as_ptr().cast::<u8>(), size_of_val(all)) }).unwrap();
    }
    let (x, mut y, mut r) = (read(format!("{name}.x")), read(format!("{name}.y")), read(format!("{name}.r")));
    let (xs, ys, rs) = (x.len() / lanes, y.len() / lanes, r.len() / lanes);
    for lane in 0..lanes {
        run(&x[lane * xs..][..xs], &mut y[lane * ys..][..ys], &mut r[lane * rs..][..rs]);
    }
    write(format!("{name}.y"), &y);
    write(format!("{name}.r"), &r);
}
"#;

/// Writes a kernel's graph.
const KERNEL: &str = r#"
fn save(name: &str, kernel: wavesmith::Kernel) {
    std::fs::write(format!("{name}.graph"), wavesmith::__private::graph_of(&kernel).to_bytes()).unwrap();
}
"#;

pub struct Subject {
    pub name: String,
    pub seed: u64,
    program: Program,
}

impl Subject {
    pub fn new(name: String, seed: u64, program: Program) -> Self {
        Subject { name, seed, program }
    }

    /// Each argument's name, count of elements and first bytes. Half of the inputs are small, so that patterns match.
    fn buffers(&self) -> [(&str, u32, Vec<u8>); 3] {
        let random = &mut Random::new(!self.seed);
        let mut input =
            || if random.percent(50) { random.below(8) } else { random.scalar(Scalar::U32) as u32 };
        let x = (0..LANES * INPUTS).flat_map(|_| input().to_le_bytes()).collect();
        let r = (0..(LANES * RECORDS) as usize * self.program.record.layout().0.len())
            .map(|_| input() as u8)
            .collect();
        [
            ("x", LANES * INPUTS, x),
            ("y", LANES * OUTPUTS, vec![0; (LANES * OUTPUTS * 8) as usize]),
            ("r", LANES * RECORDS, r),
        ]
    }

    fn for_host(&self) -> String {
        format!("{}pub fn main() {{ crate::drive({:?}, {LANES}, run) }}\n", self.program.text, self.name)
    }

    fn as_kernel(&self) -> String {
        let Program { text, record } = &self.program;
        format!(
            "#[wavesmith::kernels] mod program {{ {text}\
             #[kernel(workgroup = {LANES})]\npub fn each(x: &[u32], y: &mut [u64], r: &mut [{record}]) {{\n\
             let i = local_id().x;\n\
             run(&x[i * {INPUTS}..][..{INPUTS}], &mut y[i * {OUTPUTS}..][..{OUTPUTS}], &mut r[i * {RECORDS}..][..{RECORDS}]);\n\
             }}\n}}\npub fn main() {{ crate::save({:?}, program::each::kernel()) }}\n",
            self.name
        )
    }

    /// Runs the kernel that `build` left in the directory, under both checkers.
    pub fn compare(&self, directory: &Path, configuration: &Configuration) -> Result<(), Failure> {
        let file = |extension: &str| fs::read(directory.join(&self.name).with_extension(extension)).unwrap();
        let graph = Graph::from_bytes(&file("graph")).unwrap();
        let compared = without_panics(|| {
            let is_data = self.program.record.layout().0;
            for ((name, ..), actual) in self.buffers().iter().zip(self.launch(&graph, configuration)?) {
                let expected = file(name);
                let differs =
                    |&at: &usize| actual[at] != expected[at] && (*name != "r" || is_data[at % is_data.len()]);
                if let Some(at) = (0..actual.len()).find(differs) {
                    let share = actual.len() / LANES as usize;
                    let place = format!("byte {} of lane {}'s part of {name}", at % share, at / share);
                    return Err(Failure::new(
                        "wrong result",
                        format!("{place} is {}, but should be {}", actual[at], expected[at]),
                    ));
                }
            }
            Ok(())
        });
        compared
            .map_err(|failure| Failure::new(failure.kind, format!("{}\n{configuration:?}", failure.detail)))
    }

    fn launch(
        &self,
        graph: &Graph,
        Configuration { target, options }: &Configuration,
    ) -> Result<[Vec<u8>; 3], Failure> {
        let compiled = wavesmith_runtime::compile(graph, *target, options).map_err(|error| {
            Failure::new(format!("not compiled ({})", gist(error.messages()[0].text())), &error)
        })?;
        let object = CodeObject::read(&compiled.code_object).unwrap();
        if let Some(finding) = check::check(&object).unwrap().first() {
            return Err(Failure::new(format!("checker ({})", finding.rule), finding));
        }
        let (mut memory, mut arguments) = (Memory::new(), Vec::new());
        let buffers = self.buffers().map(|(_, length, bytes)| {
            let address = memory.allocate(bytes.len() as u64).unwrap();
            memory.write(address, &bytes).unwrap();
            arguments.resize(arguments.len().next_multiple_of(8), 0);
            arguments.extend(address.to_le_bytes().into_iter().chain(length.to_le_bytes()));
            (address, bytes)
        });
        let kernel = &object.kernels[0];
        let launch =
            Launch { groups: [1; 3], workgroup: [LANES, 1, 1], arguments: &arguments, dynamic_lds: 0 };
        let config = Config { threads: 1, step_limit: 5_000_000, ..Config::default() };
        (Checker::new(&object, kernel).unwrap())
            .launch(&memory, &emulate::Program::new(&object, kernel), &launch, &config)
            .map_err(|error| Failure::new(format!("stopped ({})", gist(&error.to_string())), error))?;
        Ok(buffers.map(|(address, mut bytes)| {
            memory.read(address, &mut bytes).unwrap();
            bytes
        }))
    }
}

/// Leaves each program's graph and the host's results in the directory. Gives the errors of those that are refused.
pub fn build(subjects: &[Subject], directory: &Path) -> BTreeMap<String, Failure> {
    let mut refusals = BTreeMap::new();
    let sides =
        [("host", HOST, Subject::for_host as fn(&Subject) -> String), ("kernel", KERNEL, Subject::as_kernel)];
    for (side, support, text) in sides {
        let sources = directory.join(side);
        fs::create_dir_all(&sources).unwrap();
        for subject in subjects {
            fs::write(sources.join(&subject.name).with_extension("rs"), text(subject)).unwrap();
            for (name, _, bytes) in subject.buffers().into_iter().filter(|_| side == "host") {
                fs::write(directory.join(&subject.name).with_extension(name), bytes).unwrap();
            }
        }
        // One error stops a whole crate, so it is built again without the programs that have any.
        loop {
            let names = subjects.iter().map(|it| &it.name).filter(|it| !refusals.contains_key(*it));
            let (modules, calls): (String, String) =
                names.map(|it| (format!("mod {it};\n"), format!("{it}::main();\n"))).unzip();
            fs::write(sources.join("main.rs"), format!("{modules}{support}fn main() {{\n{calls}}}\n"))
                .unwrap();
            let mut command = rustc(&sources.join("main.rs"));
            let output = command
                .args(["-Coverflow-checks=off", "--cap-lints=allow", "--error-format=json"])
                .output()
                .unwrap();
            if output.status.success() {
                break;
            }
            let (errors, before) = (String::from_utf8_lossy(&output.stderr), refusals.len());
            for error in
                errors.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
            {
                let rendered = error["rendered"].as_str().unwrap_or_default();
                if let Some(subject) =
                    subjects.iter().find(|it| rendered.contains(&format!("{}.rs:", it.name)))
                {
                    let kind =
                        format!("refused as {side} code ({})", error["message"].as_str().unwrap_or_default());
                    refusals.entry(subject.name.clone()).or_insert(Failure::new(kind, rendered));
                }
            }
            assert!(refusals.len() > before, "{command:?} failed:\n{errors}");
        }
        output_of(Command::new(sources.join("main")).current_dir(directory));
        fs::remove_file(sources.join("main").with_extension(std::env::consts::EXE_EXTENSION)).unwrap();
    }
    refusals
}
