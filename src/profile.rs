//! Modelled times of launches.

use crate::device::{Debugging, Driver};
use crate::{Compiled, Device, Error, ErrorKind, Groups, Target};
use std::fmt;
use std::num::NonZeroU32;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use wavesmith_runtime::object::CodeObject;
use wavesmith_sim::emulate::{Launch, LaunchError, Memory, Program};
use wavesmith_sim::perf::{self, CacheState, Card, Resource, Sampling, Settings, TimingError, Trace};

/// Models how long a launch takes on a card, and why. Nothing is measured on a GPU.
///
/// ```
/// use wavesmith::{Card, Profiler, prelude::*};
///
/// #[kernel(workgroup = 256)]
/// fn double(x: &mut [f32]) {
///     x[global_id().x] *= 2.0;
/// }
///
/// let profile = Profiler::new(Target::Gfx942)
///     .card(Card::Mi325x)
///     .profile(|device| double::launch(device, 4096, &mut device.zeros(1 << 20)?))?;
/// assert_eq!(profile.occupancy_limit(), "wave slots");
/// println!("{} modelled microseconds\n{profile}", profile.microseconds());
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profiler {
    pub(crate) target: Target,
    settings: Settings,
    card: Option<Card>,
    compute_units: Option<u32>,
    sample: u32,
}

impl Profiler {
    /// For the target's default card.
    pub fn new(target: Target) -> Self {
        let settings = Settings { timeline: true, ..Settings::default() };
        Profiler {
            target,
            settings,
            card: None,
            compute_units: None,
            sample: Sampling::default().groups.get(),
        }
    }

    /// The card to model, which must be one of the target's.
    #[must_use]
    pub fn card(self, card: Card) -> Self {
        Profiler { card: Some(card), ..self }
    }

    /// What the Infinity Cache holds when the launch starts.
    #[must_use]
    pub fn caches(mut self, state: CacheState) -> Self {
        self.settings.caches = state;
        self
    }

    /// The share of global traffic that the caches serve, from 0 to 1. Without this, the caches are simulated.
    #[must_use]
    pub fn hit_rate(mut self, hit_rate: f64) -> Self {
        self.settings.hit_rate = Some(hit_rate);
        self
    }

    /// A factor on the latency of global memory.
    #[must_use]
    pub fn latency_scale(mut self, factor: f64) -> Self {
        self.settings.latency_scale = factor;
        self
    }

    /// The compute units (WGPs on RDNA) that the grid is dealt to.
    #[must_use]
    pub fn compute_units(self, count: u32) -> Self {
        Profiler { compute_units: Some(count), ..self }
    }

    /// How many workgroups to trace. More are traced if workgroups turn out to differ.
    #[must_use]
    pub fn sample(self, workgroups: u32) -> Self {
        Profiler { sample: workgroups, ..self }
    }

    /// Calls `work`, which must make its buffers on the device that it is given, and launch one kernel there.
    ///
    /// Only the work that timing depends on is done, and without the checker, so there are no results to download.
    pub fn profile(&self, work: impl FnOnce(&Device) -> Result<(), Error>) -> Result<Profile, Error> {
        let sampling = self.sampling()?;
        let tracer = Arc::new(Tracer { target: self.target, sampling, state: Mutex::default() });
        work(&Device(tracer.clone(), Debugging::silent()))?;
        let trace =
            tracer.state().trace.take().ok_or_else(|| Error::usage("nothing was launched to profile"))?;
        trace.profile(&self.settings).map(Profile).map_err(error)
    }

    /// The same, for when only the figures are wanted.
    pub(crate) fn without_timeline(&self) -> Self {
        Profiler { settings: Settings { timeline: false, ..self.settings }, ..*self }
    }

    /// An error if any setting is out of range.
    pub(crate) fn sampling(&self) -> Result<Sampling, Error> {
        let positive = |name, count| {
            NonZeroU32::new(count).ok_or_else(|| Error::usage(format!("{name} must be at least 1")))
        };
        self.settings.validate().map_err(error)?;
        let sampling = Sampling {
            card: self.card,
            compute_units: self
                .compute_units
                .map(|count| positive("the compute units", count))
                .transpose()?,
            groups: positive("the sample", self.sample)?,
            ..Sampling::default()
        };
        sampling.card_for(self.target).map_err(error)?;
        Ok(sampling)
    }
}

fn error(error: TimingError) -> Error {
    let faulted = matches!(error, TimingError::Launch(LaunchError::Fault(_)));
    Error::new(if faulted { ErrorKind::Fault } else { ErrorKind::Usage }, error)
}

/// The device that [`Profiler::profile`] lends.
struct Tracer {
    target: Target,
    sampling: Sampling,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    memory: Memory,
    launched: bool,
    trace: Option<Trace>,
}

impl Tracer {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn device_error(error: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Device, error)
}

impl Driver for Tracer {
    fn target(&self) -> Target {
        self.target
    }

    fn allocate(&self, bytes: u64) -> Result<u64, Error> {
        self.state().memory.allocate(bytes).map_err(device_error)
    }

    fn free(&self, address: u64) {
        self.state().memory.free(address).expect("each buffer is freed once, by its owner");
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.state().memory.write(address, bytes).map_err(device_error)
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        match &*self.state() {
            State { launched: true, .. } => Err(Error::usage(
                "a profiled launch runs only some workgroups, so it has no results to download",
            )),
            State { memory, .. } => memory.read(address, bytes).map_err(device_error),
        }
    }

    fn run(&self, compiled: &Compiled, groups: Groups, arguments: &[u8]) -> Result<(), Error> {
        let state = &mut *self.state();
        if std::mem::replace(&mut state.launched, true) {
            return Err(Error::usage("a profile is of one launch, and this is a second"));
        }
        let object = CodeObject::read(compiled.code_object()).map_err(device_error)?;
        let kernel = object
            .kernel(compiled.symbol())
            .ok_or_else(|| device_error("the code object lacks its kernel"))?;
        let (workgroup, dynamic_lds) = (compiled.workgroup(), groups.dynamic_lds());
        let launch = Launch { groups: groups.counts, workgroup, arguments, dynamic_lds };
        let program = Program::new(&object, kernel);
        state.trace = Some(Trace::record(&state.memory, &program, &launch, &self.sampling).map_err(error)?);
        Ok(())
    }
}

/// What the timing model says of a launch. `Display` gives the summary that `wavesmith profile` prints.
#[derive(Clone)]
pub struct Profile(perf::Profile);

/// The model's own record.
pub fn inner(profile: &Profile) -> &perf::Profile {
    &profile.0
}

impl Profile {
    /// The modelled time of the launch, with its overhead. [`Card::known_error`] says how far to trust it.
    pub fn microseconds(&self) -> f64 {
        self.0.microseconds
    }

    /// The card that was modelled.
    pub fn card(&self) -> Card {
        self.0.card
    }

    /// Trillions of operations a modelled second, in MMAs, dot products and floating-point arithmetic.
    pub fn teraflops(&self) -> f64 {
        self.0.teraflops()
    }

    /// The shader clock that the card's power limit allows under this load.
    pub fn megahertz(&self) -> f64 {
        self.0.megahertz
    }

    /// What the time mostly goes to, in words.
    pub fn bound(&self) -> &str {
        self.0.bound.name()
    }

    /// Each level of memory in words, from L1 outwards, with the bytes that reach it and, for a cache that some do, the
    /// part that it serves.
    pub fn traffic(&self) -> impl Iterator<Item = (&str, u64, Option<f64>)> {
        self.0.levels.iter().map(|level| (level.level.name(), level.bytes.round() as u64, level.hit_rate))
    }

    /// What to try, in words, each with the file and line that it is about, if there is one.
    pub fn advice(&self) -> impl Iterator<Item = (String, Option<(&str, u32)>)> {
        self.0.advice.iter().map(|advice| {
            let line = advice.site.and_then(|site| self.0.sites[site].line.as_ref());
            (advice.problem.to_string(), line.map(|line| (line.file.as_str(), line.number)))
        })
    }

    /// The modelled shader clocks from the first wave's start to the last one's end.
    pub fn cycles(&self) -> u64 {
        self.0.cycles
    }

    /// The part of the time that the matrix pipes are busy, from 0 to 1.
    pub fn matrix_use(&self) -> f64 {
        self.0.utilisation(Resource::Matrix)
    }

    /// The part of the tightest roofline that is reached: of the matrix pipe, LDS and memory, the busiest's use.
    pub fn roofline(&self) -> f64 {
        self.0.utilisation(self.0.roofline())
    }

    /// The resident waves on a SIMD.
    pub fn occupancy(&self) -> u32 {
        self.0.occupancy.waves_per_simd
    }

    /// What keeps more from being resident, in words.
    pub fn occupancy_limit(&self) -> &str {
        self.0.occupancy.limit.name()
    }

    /// The cycles that conflicts add to the LDS banks' work.
    pub fn bank_conflict_cycles(&self) -> u64 {
        self.0.total.conflict_clocks
    }

    /// Each cause in words, with the cycles that all waves together stalled for it; the costliest first.
    pub fn stalls_by_cause(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.total.stalls().into_iter().map(|(cause, cycles)| (cause.name(), cycles))
    }

    /// Each file and line that ran, in order, with the cycles that all waves together stalled there.
    pub fn stalls_by_line(&self) -> impl Iterator<Item = (&str, u32, u64)> {
        self.0.lines().into_iter().map(|(line, tally)| (line.file.as_str(), line.number, tally.stalled()))
    }

    /// Every instruction that ran, with how often, its mean stall and the live vector registers.
    pub fn listing(&self) -> String {
        self.0.listing()
    }

    /// All the figures, down to each instruction's, as `wavesmith profile --json` prints them.
    pub fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// The waves' timelines, as a JSON trace that Perfetto opens.
    pub fn to_perfetto(&self) -> String {
        self.0.to_perfetto()
    }

    /// A self-contained page. It shows the kernel's source if that is found from `source_root`, the directory that it
    /// was compiled from.
    pub fn to_html(&self, source_root: impl AsRef<Path>) -> String {
        self.0.to_html(source_root.as_ref())
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile")
            .field("kernel", &self.0.kernel)
            .field("microseconds", &self.0.microseconds)
            .finish_non_exhaustive()
    }
}
