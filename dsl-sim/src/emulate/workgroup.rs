//! Runs one workgroup. Its waves take turns on one thread, share LDS and meet at barriers.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::execute::{self, Context, GroupRequest, Outcome, Workspace};
use super::launch::Dispatch;
use super::wave::GARBAGE;
use super::{Cause, Decoded, Fault, GroupInfo, GroupObserver, Treatment, Wave, entry};

/// The instructions that a wave may execute before the next wave runs.
const WAVE_SLICE: u64 = 1 << 12;
/// The instructions in a workgroup's turn.
const GROUP_SLICE: u64 = 1 << 16;
/// How much of that turn an `s_sleep` uses up. A wave that sleeps is waiting for another, so the turn should end soon.
const SLEEP_COST: u64 = GROUP_SLICE / 16;

pub(crate) struct Workgroup {
    id: [u32; 3],
    members: Vec<WaveSlot>,
    lds: Vec<u8>,
    steps: u64,
    slices: Slices,
}

/// Chooses how long each wave and each workgroup runs. It holds a generator's state if the launch is shuffled.
struct Slices(Option<u64>);

impl Slices {
    /// `usual`, or if the launch is shuffled, 0 half of the time and otherwise a power of two up to 128.
    fn next(&mut self, usual: u64) -> u64 {
        let Some(state) = &mut self.0 else { return usual };
        *state = FxBuildHasher.hash_one((*state, usual));
        (*state >> 3 & 1) << (*state & 7)
    }
}

/// A wave with its scheduling state.
struct WaveSlot {
    wave: Wave,
    /// The address and `s_set_vgpr_msb` mode of the instruction that it executed last, or failed to.
    at: (u64, u8),
    state: WaveStatus,
    /// It has arrived at the barrier, which has not completed.
    arrived: bool,
    /// A barrier has completed since it last left one.
    released: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum WaveStatus {
    Running,
    Waiting,
    Ended,
}

impl Workgroup {
    pub fn new(dispatch: &Dispatch<'_>, info: &GroupInfo) -> Self {
        let member = |index| {
            let wave = entry::wave(dispatch, info, index);
            WaveSlot { at: (wave.pc, 0), wave, state: WaveStatus::Running, arrived: false, released: false }
        };
        let mut lds = GARBAGE.to_le_bytes().repeat(info.lds_bytes.div_ceil(4) as usize);
        lds.truncate(info.lds_bytes as usize);
        let slices = Slices(dispatch.config.shuffle.map(|seed| FxBuildHasher.hash_one((seed, info.index))));
        Self { id: info.id, members: (0..info.waves).map(member).collect(), lds, steps: 0, slices }
    }

    pub fn has_ended(&self) -> bool {
        self.members.iter().all(|member| member.state == WaveStatus::Ended)
    }

    /// Runs for `turns` turns, or until every wave has ended. Gives the number of instructions executed.
    pub fn run(
        &mut self,
        dispatch: &Dispatch<'_>,
        workspace: &mut Workspace,
        observer: &mut impl GroupObserver,
        turns: usize,
    ) -> Result<u64, Box<Fault>> {
        let (start, mut sleeps) = (self.steps, 0);
        let slice = self.slices.next(GROUP_SLICE * turns as u64);
        while self.steps - start + sleeps * SLEEP_COST < slice && !self.has_ended() {
            sleeps += self.run_each_wave(dispatch, workspace, observer)?;
        }
        if sleeps > 0 {
            std::thread::yield_now();
        }
        Ok(self.steps - start)
    }

    /// Gives a slice to each wave that can run, of which there must be one. Gives how many went to sleep.
    pub fn run_each_wave(
        &mut self,
        dispatch: &Dispatch<'_>,
        workspace: &mut Workspace,
        observer: &mut impl GroupObserver,
    ) -> Result<u64, Box<Fault>> {
        let ready = |member: &WaveSlot| {
            member.state == WaveStatus::Running || member.state == WaveStatus::Waiting && member.released
        };
        if !self.members.iter().any(ready) {
            let waiting = self.members.iter().position(|member| member.state == WaveStatus::Waiting);
            return Err(self.fault(dispatch, waiting.unwrap_or(0), Cause::Deadlock));
        }
        let mut sleeps = 0;
        for index in 0..self.members.len() {
            if ready(&self.members[index]) {
                let slept = self.run_wave(dispatch, workspace, observer, index);
                sleeps += u64::from(slept.map_err(|cause| self.fault(dispatch, index, *cause))?);
            }
        }
        Ok(sleeps)
    }

    /// The instructions that its waves have executed.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Runs a wave for its slice, or up to its next event. Gives whether it went to sleep.
    fn run_wave(
        &mut self,
        dispatch: &Dispatch<'_>,
        workspace: &mut Workspace,
        observer: &mut impl GroupObserver,
        index: usize,
    ) -> Outcome<bool> {
        if self.members[index].state == WaveStatus::Waiting {
            self.members[index].leave_barrier(observer)?;
        }
        let (program, machine, limit) = (dispatch.program, dispatch.machine, dispatch.config.step_limit);
        let stop_at_nan = dispatch.config.stop_at_nan;
        let (WaveSlot { wave, at, .. }, lds) = (&mut self.members[index], &mut self.lds[..]);
        let end = limit.min(self.steps + self.slices.next(WAVE_SLICE));
        *at = (wave.pc, wave.msb);
        let mut decoded: &Decoded = program.fetch(machine, wave.pc, wave.msb)?;
        let event = loop {
            if self.steps >= end {
                return if end == limit { Err(Cause::StepLimit(limit).into()) } else { Ok(false) };
            }
            // A skipped instruction is never issued, so no observer sees it.
            if wave.skipping && decoded.instruction.opcode.info().unit.is_vector() {
                wave.pc = decoded.address + 4 * decoded.words as u64;
                *at = (wave.pc, wave.msb);
                decoded = program.fetch_after(machine, decoded, wave)?;
                continue;
            }
            let treatment = observer.treatment(wave, decoded)?;
            if treatment == Treatment::Pause {
                return Ok(false);
            }
            observer.instruction(wave, decoded)?;
            self.steps += 1;
            wave.pc = decoded.address + 4 * decoded.words as u64;
            let moves_data = treatment == Treatment::Execute;
            let context = Context { dispatch, wave, lds, workspace, observer, decoded, moves_data };
            let request = match treatment {
                Treatment::Omit => GroupRequest::None,
                _ if stop_at_nan => execute::execute_watching_nans(context, at)?,
                _ => execute::execute(context)?,
            };
            observer.executed();
            match request {
                GroupRequest::None => *at = (wave.pc, wave.msb),
                event => break event,
            }
            decoded = program.fetch_after(machine, decoded, wave)?;
        };
        self.synchronise(observer, index, decoded, event)?;
        Ok(event == GroupRequest::Sleep)
    }

    fn synchronise(
        &mut self,
        observer: &mut dyn GroupObserver,
        index: usize,
        decoded: &Decoded,
        event: GroupRequest,
    ) -> Outcome {
        let first = !self.members.iter().any(|member| member.arrived);
        let member = &mut self.members[index];
        match event {
            GroupRequest::End => {
                observer.wave_end(&member.wave, decoded)?;
                member.state = WaveStatus::Ended;
            }
            GroupRequest::Signal { .. } | GroupRequest::Barrier if member.arrived => {
                return Err(Cause::Undefined("the wave signals the barrier twice before it completes").into());
            }
            GroupRequest::Signal { .. } | GroupRequest::Barrier => {
                observer.barrier_arrive(&member.wave, decoded)?;
                member.arrived = true;
                if event == (GroupRequest::Signal { sets_scc: true }) {
                    member.wave.set_scc(first);
                }
            }
            GroupRequest::Wait | GroupRequest::None | GroupRequest::Yield | GroupRequest::Sleep => {}
        }
        // The last wave to arrive waits too, so that every wave leaves a barrier in its turn.
        if matches!(event, GroupRequest::Barrier | GroupRequest::Wait) {
            member.state = WaveStatus::Waiting;
        }
        let live = || self.members.iter().filter(|member| member.state != WaveStatus::Ended);
        if live().next().is_none() {
            observer.group_end()?;
        } else if live().all(|member| member.arrived) {
            observer.barrier_release()?;
            self.members.iter_mut().for_each(|member| (member.arrived, member.released) = (false, true));
        }
        Ok(())
    }

    #[cold]
    fn fault(&self, dispatch: &Dispatch<'_>, wave: usize, cause: Cause) -> Box<Fault> {
        let (program, (address, msb)) = (dispatch.program, self.members[wave].at);
        let decoded = program.fetch(dispatch.machine, address, msb);
        let instruction = decoded.map(|decoded| decoded.instruction.display(program.dialect).to_string());
        Box::new(Fault { cause, address, instruction: instruction.unwrap_or_default(), group: self.id, wave })
    }
}

impl WaveSlot {
    fn leave_barrier(&mut self, observer: &mut dyn GroupObserver) -> Outcome {
        (self.state, self.released) = (WaveStatus::Running, false);
        Ok(observer.barrier_leave(&self.wave)?)
    }
}
