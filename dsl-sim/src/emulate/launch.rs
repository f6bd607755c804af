//! Validates a launch, and runs its grid of workgroups on a pool of threads.
//!
//! A thread gives a workgroup a turn of a fixed number of instructions. If the workgroup has not ended by then, it may
//! be spinning on a later one, so the thread starts another and alternates between them.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;

use wavesmith_runtime::object::ArgumentKind;

use super::execute::Workspace;
use super::machine::Machine;
use super::memory::Region;
use super::workgroup::Workgroup;
use super::{Fault, GroupInfo, LaunchError, Memory, Observer, Program, entry};

/// The most scratch that a work-item may ask for.
const MAX_SCRATCH_BYTES: u32 = 1 << 18;
/// The most that a thread's resident workgroups hold together, in registers, LDS and scratch.
const RESIDENT_BYTES: u64 = 1 << 29;

/// A dispatch's shape and arguments.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub groups: [u32; 3],
    pub workgroup: [u32; 3],
    /// The start of the kernarg segment: all the explicit arguments. Hidden ones are filled in.
    pub arguments: &'a [u8],
    /// Bytes of LDS after the kernel's own.
    pub dynamic_lds: u32,
}

/// How the emulator runs a launch.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// 0 for as many as the host has cores.
    pub threads: usize,
    /// The instructions, over all its waves, after which a workgroup counts as hung.
    pub step_limit: u64,
    /// The most workgroups that a thread keeps started at once.
    pub resident_groups: usize,
    /// A seed with which to interleave waves and workgroups at random, to try other orders than the usual one.
    pub shuffle: Option<u64>,
    /// Whether it is a fault if an access fails the range check of its buffer descriptor.
    pub stop_out_of_range: bool,
    /// Whether it is a fault if an instruction makes a NaN of operands that have none, and the code does not drop it.
    pub stop_at_nan: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            threads: 0,
            step_limit: 50_000_000,
            resident_groups: 64,
            shuffle: None,
            stop_out_of_range: false,
            stop_at_nan: false,
        }
    }
}

/// What a finished launch did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Executed by all waves together.
    pub instructions: u64,
}

/// What all the workgroups of a launch share.
pub(crate) struct Dispatch<'a> {
    pub program: &'a Program,
    pub machine: &'static Machine,
    pub workgroup: [u32; 3],
    pub config: Config,
    memory: &'a Memory,
    /// The kernarg segment and the packet.
    regions: [Region; 2],
    groups: [u32; 3],
    lds_bytes: u32,
    /// How many workgroups have started.
    next: AtomicU64,
    failed: AtomicBool,
}

/// Runs the kernel to its end, or to the first fault or finding.
///
/// With several threads, which of several faults comes first can differ between runs.
pub fn launch<O: Observer>(
    memory: &Memory,
    program: &Program,
    launch: &Launch<'_>,
    config: &Config,
    observer: &O,
) -> Result<Summary, LaunchError> {
    let dispatch = Dispatch::new(memory, program, launch, config).map_err(LaunchError::Invalid)?;
    let cores = || thread::available_parallelism().map_or(1, NonZero::get);
    let threads = match dispatch.group_count() {
        0 | 1 => 1,
        groups => groups.min(NonZero::new(config.threads).map_or_else(cores, NonZero::get) as u64),
    };
    let outcomes = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(|| dispatch.work(observer))).collect();
        let mut outcomes = vec![dispatch.work(observer)];
        let joined = helpers.into_iter().map(|helper| helper.join());
        outcomes
            .extend(joined.map(|outcome| outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))));
        outcomes
    });
    let instructions = outcomes.iter().flatten().sum();
    let faults = outcomes.into_iter().filter_map(Result::err);
    match faults.min_by_key(|fault| [fault.group[2], fault.group[1], fault.group[0]]) {
        Some(fault) => Err(fault.into()),
        None => Ok(Summary { instructions }),
    }
}

impl<'a> Dispatch<'a> {
    /// An error says what is wrong with the launch.
    pub fn new(
        memory: &'a Memory,
        program: &'a Program,
        launch: &Launch<'_>,
        config: &Config,
    ) -> Result<Self, String> {
        let (kernel, target) = (program.kernel(), program.target());
        let machine = Machine::of(target).ok_or_else(|| format!("the emulator has no model of {target}"))?;
        let (metadata, Launch { groups, workgroup, .. }) = (&kernel.metadata, *launch);
        let product = |sizes: [u32; 3]| sizes.into_iter().map(u128::from).product::<u128>();
        let lds_bytes = kernel.descriptor.lds_bytes.saturating_add(launch.dynamic_lds);
        let explicit =
            metadata.arguments.iter().filter(|argument| !matches!(argument.kind, ArgumentKind::Hidden(_)));
        let needed = explicit.map(|argument| (argument.offset + argument.size) as usize).max().unwrap_or(0);
        let grid_fits = (0..3).all(|axis| groups[axis].checked_mul(workgroup[axis]).is_some());
        let most_items = metadata.max_work_items.min(1024);

        if let Some(required) = metadata.workgroup.filter(|&required| required != workgroup) {
            return Err(format!("it needs workgroups of {required:?}, not {workgroup:?}"));
        } else if !(1..=most_items.into()).contains(&product(workgroup)) {
            return Err(format!("a workgroup of {workgroup:?} does not have 1 to {most_items} work-items"));
        } else if !grid_fits || product(groups) > i64::MAX as u128 {
            return Err(format!("{groups:?} workgroups are more work-items than a grid can have"));
        } else if groups[1].max(groups[2]) > machine.most_groups_across {
            let most = machine.most_groups_across;
            return Err(format!("{target} has at most {most} workgroups in Y and in Z, not {groups:?}"));
        } else if lds_bytes > target.caps().lds_bytes {
            return Err(format!(
                "it needs {lds_bytes} bytes of LDS, and {target} has {}",
                target.caps().lds_bytes
            ));
        } else if launch.arguments.len() < needed {
            return Err(format!(
                "its arguments take {needed} bytes, and {} were given",
                launch.arguments.len()
            ));
        } else if entry::scratch_bytes(kernel) > MAX_SCRATCH_BYTES {
            return Err(format!(
                "it needs more than the limit of {MAX_SCRATCH_BYTES} bytes of scratch a work-item"
            ));
        }
        let regions = [entry::kernargs(kernel, launch), entry::packet(kernel, launch, lds_bytes)];
        let (next, failed) = (AtomicU64::new(0), AtomicBool::new(false));
        Ok(Self {
            program,
            machine,
            workgroup,
            config: *config,
            memory,
            regions,
            groups,
            lds_bytes,
            next,
            failed,
        })
    }

    pub fn group_count(&self) -> u64 {
        self.groups.into_iter().map(u64::from).product()
    }

    /// The bytes of all the buffers.
    pub fn buffer_bytes(&self) -> u64 {
        self.memory.buffers().map(|(_, bytes)| bytes).sum()
    }

    /// The mapped range that holds all these bytes.
    pub fn region(&self, address: u64, bytes: u64) -> Option<&Region> {
        let spaces = [self.memory.regions(), &self.regions, &self.program.image];
        spaces.into_iter().find_map(|regions| Region::find(regions, address, bytes))
    }

    /// The workgroup with this index in the grid.
    pub fn group(&self, index: u64) -> GroupInfo {
        let [width, height, _] = self.groups.map(u64::from);
        let id = [index % width, index / width % height, index / width / height].map(|id| id as u32);
        let waves = self.workgroup.iter().product::<u32>().div_ceil(self.program.dialect.wave_size) as usize;
        GroupInfo { id, index, waves, lds_bytes: self.lds_bytes }
    }

    fn next_group(&self) -> Option<GroupInfo> {
        let index = self.next.fetch_add(1, Ordering::Relaxed);
        (index < self.group_count()).then(|| self.group(index))
    }

    /// How many workgroups may be started at once, if together they may hold this much of the host's memory.
    pub fn groups_within(&self, bytes: u64) -> u64 {
        let kernel = self.program.kernel();
        let each_item = u64::from(entry::scratch_bytes(kernel)) + 8 * u64::from(kernel.descriptor.vgprs);
        let items = self.workgroup.iter().product::<u32>().next_multiple_of(64);
        (bytes / (each_item * u64::from(items) + u64::from(self.lds_bytes) + 4096)).max(1)
    }

    /// One thread's share. Gives the number of instructions that it executed.
    fn work<O: Observer>(&self, observer: &O) -> Result<u64, Box<Fault>> {
        let (mut workspace, mut residents, mut instructions) = (Workspace::default(), Vec::new(), 0);
        let capacity = self.config.resident_groups.clamp(1, self.groups_within(RESIDENT_BYTES) as usize);
        while !self.failed.load(Ordering::Relaxed) {
            if residents.len() < capacity
                && let Some(info) = self.next_group()
            {
                residents.push((Workgroup::new(self, &info), observer.start_group(&info)));
            }
            let count = residents.len();
            if count == 0 {
                break;
            }
            for (rank, (group, observer)) in residents.iter_mut().enumerate() {
                // The oldest workgroup gets as many turns as all the others together, so that a hang soon reaches the
                // limit.
                let turns = if rank == 0 { count } else { 1 };
                let ran = group.run(self, &mut workspace, observer, turns);
                instructions += ran.inspect_err(|_| self.failed.store(true, Ordering::Relaxed))?;
            }
            residents.retain(|(group, _)| !group.has_ended());
        }
        Ok(instructions)
    }
}
