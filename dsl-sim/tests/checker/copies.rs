//! Copies from global memory to LDS, of each kind, are judged range by range and wave by wave.

use wavesmith_runtime::isa::Opcode::*;
use wavesmith_runtime::isa::{Instruction, Modifiers, Operand, Register};
use wavesmith_runtime::target::Target::{self, *};

use crate::faults::{bare, lds_load, lds_store, nop, other_wave, verdict};
use crate::kernel::*;

#[derive(Clone, Copy, Debug)]
enum Mover {
    Global,
    Buffer,
    Async,
    Tensor,
}

/// A step of a kernel with two LDS arrays, `A` and `B`, of a word for each work-item.
#[derive(Clone, Copy, Debug)]
enum Step {
    /// Each wave fills its own part.
    Copy(u32),
    /// Waits until so many copies remain.
    Await(u8),
    Read(u32),
    /// Reads the other wave's part.
    ReadOther(u32),
    Write(u32),
    AwaitLds,
    Barrier,
}

use Step::*;

const A: u32 = 0;
const B: u32 = 512;

fn set(register: u16, value: u32) -> Instruction {
    op(SMovB32, &[s(register, 1)], &[k(value)])
}

impl Mover {
    const ALL: [Self; 4] = [Self::Global, Self::Buffer, Self::Async, Self::Tensor];

    fn target(self) -> Target {
        if matches!(self, Self::Global | Self::Buffer) { Gfx942 } else { Gfx1250 }
    }

    /// Puts the start of the wave's part in `s7`, and a descriptor from `s8` on.
    fn setup(self) -> Vec<Instruction> {
        let mut code = other_wave(self.target()).to_vec();
        code.push(op(VReadfirstlaneB32, &[s(7, 1)], &[v(1)]));
        code.extend(match self {
            Self::Global | Self::Async => vec![],
            // The second wave's lanes are out of range, and write zeros.
            Self::Buffer => vec![op(SMovB64, &[s(8, 2)], &[s(4, 2)]), set(10, 256), set(11, 0x2_0000)],
            // One row of 32 words, of which 20 are inside the tensor.
            Self::Tensor => [2 << 16, 20 << 16, 0, 32 << 16, 0, 0, 0, 0]
                .into_iter()
                .zip(12..)
                .map(|(value, register)| set(register, value))
                .chain([
                    set(8, 1),
                    op(SMovB32, &[s(10, 1)], &[s(4, 1)]),
                    op(SOrB32, &[s(11, 1)], &[s(5, 1), k(2 << 30)]),
                ])
                .collect(),
        });
        code.push(Instruction::with_immediate(SNop, 4));
        code
    }

    fn copy(self, array: u32) -> Vec<Instruction> {
        let start = |register: Operand| op(SAddU32, &[register], &[s(7, 1), k(array)]);
        let direct = |copy| vec![start(Register::M0.into()), nop(), copy];
        match self {
            Self::Global => direct(op(GlobalLoadLdsB32, &[], &[v(1), s(4, 2)])),
            Self::Buffer => direct(
                op(BufferLoadLdsB32, &[], &[v(1), s(8, 4), Operand::Off])
                    .with_modifiers(Modifiers { offen: true, ..Modifiers::default() }),
            ),
            Self::Async => vec![at(array as i32, op(GlobalLoadAsyncToLdsB32, &[], &[v(1), v(1), s(4, 2)]))],
            Self::Tensor => vec![
                start(s(9, 1)),
                Instruction::with_immediate(SWaitTensorcnt, 10),
                op(TensorLoadToLds, &[], &[s(8, 4), s(12, 8), Operand::Off, Operand::Off]),
            ],
        }
    }

    fn code(self, index: u16, step: Step) -> Vec<Instruction> {
        let (target, immediate) = (self.target(), Instruction::with_immediate);
        vec![match (step, self) {
            (Copy(array), _) => return self.copy(array),
            (Await(count), Self::Async) => immediate(SWaitAsynccnt, count.into()),
            (Await(count), Self::Tensor) => immediate(SWaitTensorcnt, count.into()),
            (Await(count), _) => wait(target, Some(count), None),
            (Read(array), _) => at(array as i32, lds_load(3 + index, 1)),
            (ReadOther(array), _) => at(array as i32, lds_load(3 + index, 2)),
            (Write(array), _) => at(array as i32, lds_store(1, 0)),
            (AwaitLds, Self::Async | Self::Tensor) => immediate(SWaitDscnt, 0),
            (AwaitLds, _) => wait(target, None, Some(0)),
            (Barrier, Self::Async | Self::Tensor) => {
                return vec![op(SBarrierSignal, &[], &[k(u32::MAX)]), immediate(SBarrierWait, 0xffff)];
            }
            (Barrier, _) => bare(SBarrier),
        }]
    }

    fn broken_rule(self, steps: &[Step]) -> Option<&'static str> {
        let code = (0..).zip(steps).flat_map(|(index, &step)| self.code(index, step));
        let body: Vec<_> = self.setup().into_iter().chain(code).collect();
        verdict(self.target(), 1, &body).map(|(rule, ..)| rule)
    }
}

#[test]
fn a_range_in_flight_is_reported_and_no_other() {
    const OWN: Option<&str> = Some("lds-before-wait");
    const RACE: Option<&str> = Some("lds-race");
    let rows: &[(&[Step], Option<&str>)] = &[
        (&[Copy(A), Read(A)], OWN),
        (&[Copy(A), Write(A)], OWN),
        (&[Copy(A), Write(B), Read(B)], None),
        (&[Copy(A), Copy(B), Await(1), Read(A)], None),
        (&[Copy(A), Copy(B), Await(1), Read(B)], OWN),
        (&[Copy(A), Copy(B), Await(2), Read(A)], OWN),
        (&[Copy(A), AwaitLds, Read(A)], OWN),
        (&[Copy(A), Copy(B), Await(1), Barrier, ReadOther(A)], None),
        (&[Copy(A), Copy(B), Await(1), Barrier, ReadOther(B)], RACE),
        (&[Copy(A), Await(0), ReadOther(A)], RACE),
        (&[Copy(A), Barrier, Await(0), ReadOther(A)], RACE),
        (&[Read(A), Copy(A)], OWN),
        (&[Read(A), Copy(B)], None),
        (&[Read(A), AwaitLds, Copy(A)], None),
        (&[Write(A), Copy(A)], OWN),
        (&[ReadOther(A), AwaitLds, Copy(A)], RACE),
        (&[ReadOther(A), Barrier, AwaitLds, Copy(A)], RACE),
        (&[ReadOther(A), AwaitLds, Barrier, Copy(A)], None),
    ];
    for mover in Mover::ALL {
        for &(steps, rule) in rows {
            assert_eq!(mover.broken_rule(steps), rule, "{mover:?}: {steps:?}");
        }
        // CDNA's loads land in the order of their issue.
        let overlapping = OWN.filter(|_| mover.target() == Gfx1250);
        assert_eq!(mover.broken_rule(&[Copy(A), Copy(A)]), overlapping, "{mover:?}");
    }
}

/// Every wave reads word 0. Only `late` meets the barrier with its read in flight, and then wave 0 refills.
#[test]
fn a_refill_waits_for_each_of_many_readers() {
    let target = Gfx942;
    let body = |late: u32| {
        let unless_wave =
            |wave: u32| [op(SCmpEqU32, &[], &[s(7, 1), k(wave)]), Instruction::branch(SCbranchScc1, 1)];
        let read = [
            op(VReadfirstlaneB32, &[s(7, 1)], &[v(0)]),
            op(SLshrB32, &[s(7, 1)], &[s(7, 1), k(6)]),
            op(VMovB32, &[v(2)], &[k(0)]),
            lds_load(3, 2),
        ];
        let refill =
            [op(SCmpEqU32, &[], &[s(7, 1), k(0)]), Instruction::branch(SCbranchScc0, 2), lds_store(2, 2)];
        [&read[..], &unless_wave(late), &[wait(target, None, Some(0)), bare(SBarrier)], &refill].concat()
    };
    for late in 1..=4 {
        let words: Vec<_> = body(late).iter().map(|instruction| words(target, instruction)).collect();
        let finding = crate::faults::run_file(&file_of_waves(target, FEW, 4, &words), 1);
        assert_eq!(finding.map(|finding| finding.rule), (late < 4).then_some("lds-race"), "wave {late}");
    }
}
