//! Statements that touch memory. Each buffer and LDS array has one role, whose discipline rules out races.

use super::{Generator, Level, setting};
use wavesmith_runtime::ir::Operator::{Add, Mul, Offset, Select};
use wavesmith_runtime::ir::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Read anywhere, and never written.
    Input,
    /// Each work-item has that many elements to itself.
    Owned(u32),
    /// Written by the whole group between two barriers, and read anywhere.
    Exchange,
    /// Only this atomic is applied, and its result is not used.
    Counter(AtomicOp),
    /// Each store has a fresh element for each work-item, or for each wave.
    Sink { per_wave: bool },
}

#[derive(Clone)]
struct Store {
    memory: Memory,
    pointer: Option<Value>,
    element: Type,
    role: Role,
    length: u32,
}

#[derive(Default)]
pub struct Memories {
    stores: Vec<Store>,
    /// The work-item's number in its group, its group's number, and its number among all.
    numbers: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Slice,
    Pointer,
    Lds,
}

const LOCAL: usize = 0;
const GROUP: usize = 1;
const GLOBAL: usize = 2;
const MAX_WAVES: u32 = 32;

impl Generator {
    /// The number whose digits are the three coordinates.
    fn linear(&mut self, coordinate: fn(Axis) -> Input, size: [u32; 3]) -> Value {
        let mut number = self.input(coordinate(Axis::X));
        for axis in [Axis::Y, Axis::Z].into_iter().filter(|&axis| size[axis as usize] > 1) {
            let digit = self.input(coordinate(axis));
            number = self.multiply_add(digit, size[..axis as usize].iter().product(), number);
        }
        number
    }

    fn multiply_add(&mut self, value: Value, factor: u32, addend: Value) -> Value {
        let product = self.with(Mul, value, factor.into());
        self.op(Add, &[product, addend])
    }

    fn declare(&mut self, home: Home, element: Type, role: Role, length: u32) -> Store {
        let (mutable, mut pointer) = (role != Role::Input, None);
        let memory = if home == Home::Lds {
            let ty = Type::array(element.clone(), Static::Number(length));
            let name = format!("s{}", self.graph.declarations.lds.len());
            Memory::Lds(self.graph.declarations.lds.push(LdsData {
                name,
                ty,
                synchronised: false,
                location: Location::default(),
            }))
        } else {
            let bits = (0..u64::from(length) * element.count())
                .map(|_| self.random.scalar(element.scalar()))
                .collect();
            let ty = Type::Pointer { element: Box::new(element.clone()), mutable };
            let kind = match home {
                Home::Slice => ArgumentKind::Slice { element: element.clone(), mutable },
                _ => ArgumentKind::Value(ty.clone()),
            };
            let argument = self.add_argument(kind, bits);
            let data = &mut self.graph.declarations.arguments[argument];
            data.aligned = self.random.percent(40).then(|| setting(self.random.pick(&[8, 16, 16, 64])));
            if home == Home::Pointer {
                pointer = Some(self.value(ty, Definition::Input(Input::Argument(argument)), Level::Group));
                Memory::Pointer
            } else {
                if !matches!(role, Role::Sink { .. }) && self.random.percent(50) {
                    data.multiple_of = length.is_multiple_of(4).then(|| setting(4));
                    let length = self.input(Input::Length(argument));
                    self.offer_input(length);
                }
                Memory::Slice(argument)
            }
        };
        let store = Store { memory, pointer, element, role, length };
        self.memories.stores.push(store.clone());
        store
    }

    pub(super) fn declare_memories(&mut self) {
        let size = self.graph.declarations.workgroup_size();
        let (local, group) = (self.linear(Input::LocalId, size), self.linear(Input::GroupId, self.groups));
        let global = match size[0] * self.groups[0] == self.total {
            true => self.input(Input::GlobalId(Axis::X)),
            false => self.multiply_add(group, self.items, local),
        };
        self.memories.numbers = vec![local, group, global];
        for scalar in self.scalars.clone() {
            let length = self.random.pick(&[self.total + 40, self.total + 40, self.total, 61, 300]);
            self.declare(Home::Slice, scalar.into(), Role::Input, length);
        }
        for _ in 0..self.random.below(4) {
            self.declare_extra();
        }
        let shared: Vec<Store> = self.memories.stores.clone();
        let mut needs_barrier = false;
        for store in shared.iter().filter(|store| matches!(store.memory, Memory::Lds(_))) {
            let share = if let Role::Owned(share) = store.role { share } else { 1 };
            for slot in 0..share {
                let slot = self.number(slot);
                let (index, value) =
                    (self.multiply_add(local, share, slot), self.operand(store.element.clone(), Level::Lane));
                self.write(store, &[index], false, value);
            }
            needs_barrier |= !matches!(store.role, Role::Owned(_));
        }
        if needs_barrier {
            self.emit(Operation::Barrier, &[]);
        }
    }

    fn declare_extra(&mut self) {
        use AtomicOp as A;
        let mut home = self.random.pick(&[Home::Slice, Home::Slice, Home::Lds, Home::Lds, Home::Pointer]);
        let mut element = self.some_type();
        let share = self.random.between(1, 4);
        if home == Home::Lds && element.bytes() * u64::from(self.items * share) > 16 << 10 {
            home = Home::Slice;
        }
        let sharers = if home == Home::Lds { self.items } else { self.total };
        let (role, length) = match self.random.below(10) {
            0..2 if home == Home::Slice => (Role::Input, self.random.pick(&[0, 1, 9, self.total])),
            0..2 if home == Home::Pointer => (Role::Input, self.random.pick(&[1, 9, self.total])),
            0..4 => (Role::Exchange, sharers),
            4 => {
                element = self.random.pick(&[Scalar::U32, Scalar::I32, Scalar::U64, Scalar::I64]).into();
                let op = self.random.pick(&[A::Add, A::Sub, A::Min, A::Max, A::And, A::Or, A::Xor]);
                (Role::Counter(op), self.random.between(1, self.items.min(9)))
            }
            role => {
                if role == 5 {
                    element = self
                        .random
                        .pick(&[Scalar::U32, Scalar::I32, Scalar::U64, Scalar::I64, Scalar::F32])
                        .into();
                }
                let ragged = home != Home::Pointer && self.random.percent(40);
                (
                    Role::Owned(share),
                    sharers * share - if ragged { self.random.below(sharers.min(9)) } else { 0 },
                )
            }
        };
        self.declare(home, element, role, length);
    }

    fn store_where(&mut self, suits: impl Fn(&Store) -> bool) -> Option<Store> {
        let found: Vec<_> = self.memories.stores.iter().filter(|store| suits(store)).cloned().collect();
        (!found.is_empty()).then(|| self.random.pick(&found))
    }

    fn cache(&mut self, store: &Store, is_load: bool) -> CachePolicy {
        if matches!(store.memory, Memory::Lds(_)) || self.random.percent(85) {
            return CachePolicy::default();
        }
        let suits = |hint: &Hint| match is_load {
            true => hint.suits_loads() && (*hint != Hint::Lu || store.role == Role::Input),
            false => hint.suits_stores(),
        };
        let bits = self.random.percent(25).then(|| setting(self.random.below(8)));
        CachePolicy {
            nontemporal: bits.is_none() && self.random.percent(50),
            scope: (bits.is_none() && self.random.percent(40)).then(|| self.scope()),
            bits,
            hint: Some(self.random.pick(Hint::ALL)).filter(suits).filter(|_| self.random.percent(30)),
            non_volatile: self.random.percent(10),
            coherent: self.random.percent(15),
        }
    }

    /// The access and its address operands. An index of a pointer must be in range.
    fn address(&mut self, store: &Store, indexes: &[Value], in_range: bool) -> (Box<Access>, Vec<Value>) {
        let mut address = indexes.to_vec();
        if let Some(pointer) = store.pointer {
            address[0] = self.advance(pointer, indexes[0]);
        }
        let unchecked = in_range && store.pointer.is_none() && indexes.len() == 1 && self.random.percent(20);
        let addressing = if unchecked { Addressing::Unchecked } else { Addressing::Checked };
        (Box::new(Access { addressing, ..Access::unchecked(store.memory) }), address)
    }

    fn advance(&mut self, pointer: Value, count: Value) -> Value {
        let ty = self.random.pick(&[Scalar::U32, Scalar::U32, Scalar::I32, Scalar::U64, Scalar::I64]);
        let count = self.convert(count, ty);
        match self.random.below(4) {
            0 => {
                let (ty, detour) =
                    (self.random.pick(&[Scalar::I16, Scalar::I32, Scalar::I64]), self.random.below(5000));
                let (out, back) = (
                    self.with(Add, count, detour.into()),
                    self.constant(ty, u64::from(detour).wrapping_neg()),
                );
                let beyond = self.op(Offset, &[pointer, out]);
                self.op(Offset, &[beyond, back])
            }
            1 => {
                let condition = self.operand(Scalar::Bool, self.levels[count]);
                let (one, wide) = (self.op(Offset, &[pointer, count]), self.convert(count, Scalar::I64));
                let other = self.op(Offset, &[pointer, wide]);
                self.typed(self.ty(pointer), Select, &[condition, one, other])
            }
            _ => self.op(Offset, &[pointer, count]),
        }
    }

    fn read(&mut self, store: &Store, indexes: &[Value], in_range: bool, ty: Type) -> Value {
        let (mut access, address) = self.address(store, indexes, in_range);
        access.cache = self.cache(store, true);
        let least =
            if store.role == Role::Input && access.cache.is_default() { Level::Group } else { Level::Wave };
        let node = self.emit(Operation::Load(access), &address);
        self.result(node, ty, self.level_of(&address).max(least))
    }

    fn write(&mut self, store: &Store, indexes: &[Value], in_range: bool, value: Value) {
        let (mut access, mut operands) = self.address(store, indexes, in_range);
        access.cache = self.cache(store, false);
        access.once_per_wave = store.role == Role::Sink { per_wave: true };
        operands.push(value);
        self.emit(Operation::Store(access), &operands);
    }

    /// A value of any scalar type that the compiler knows nothing about.
    pub(super) fn fresh(&mut self, scalar: Scalar, level: Level) -> Value {
        let is_plain =
            |store: &Store| store.role == Role::Input && store.length > 40 && store.pointer.is_none();
        let store = self.store_where(|store| is_plain(store) && store.element == scalar.into());
        let store = store.unwrap_or_else(|| self.memories.stores[0].clone());
        let start = if level == Level::Lane { self.memories.numbers[GLOBAL] } else { self.position(level) };
        let offset = self.random.below(40);
        let index = self.with(Add, start, offset.into());
        let (access, address) = self.address(&store, &[index], false);
        let node = self.emit(Operation::Load(access), &address);
        let value = self.result(node, store.element, self.levels[index]);
        self.convert(value, scalar)
    }

    /// An element of the first input, at any index.
    pub(super) fn input_at(&mut self, index: Value) -> Value {
        let store = self.memories.stores[0].clone();
        self.read(&store, &[index], false, store.element.clone())
    }

    /// An index that the role lets this work-item use now, and whether it is surely in range.
    fn permitted(&mut self, store: &Store, level: Level) -> (Value, bool) {
        let [local, group, global] = self.memories.numbers[..] else { unreachable!("there are three") };
        let is_lds = matches!(store.memory, Memory::Lds(_));
        let (index, in_range) = match store.role {
            Role::Owned(share) => {
                let (slot, sharers) =
                    (self.below(share, level), if is_lds { self.items } else { self.total });
                (
                    self.multiply_add(if is_lds { local } else { global }, share, slot),
                    store.length == sharers * share,
                )
            }
            Role::Exchange if !is_lds => {
                let other = self.below(self.items, level);
                (self.multiply_add(group, self.items, other), true)
            }
            _ if store.pointer.is_none() && (store.length == 0 || self.random.percent(70)) => {
                return (self.index(store.length, level), false);
            }
            _ => (self.below(store.length, level), true),
        };
        if store.pointer.is_none() && self.random.percent(15) {
            (self.stray(index, level), false)
        } else {
            (index, in_range)
        }
    }

    /// Perhaps indexes into the element too. Returns the type that is left.
    fn descend(&mut self, store: &Store, indexes: &mut Vec<Value>, level: Level) -> Type {
        let mut ty = &store.element;
        while let (Some((element, length)), true) = (ty.as_array(), self.random.percent(45)) {
            indexes.push(self.index(length, level));
            ty = element;
        }
        ty.clone()
    }

    pub(super) fn load(&mut self, level: Level) {
        let first_plain = self.random.percent(30);
        let readable = |store: &Store| matches!(store.role, Role::Owned(_) | Role::Exchange) && !first_plain;
        let store =
            self.store_where(readable).or_else(|| self.store_where(|store| store.role == Role::Input));
        let store = store.expect("there is an input");
        let (index, in_range) = self.permitted(&store, level);
        // Neighbours invite the compiler to merge accesses and to fold offsets.
        let has_neighbours = store.role == Role::Input && store.pointer.is_none() && self.random.percent(30);
        if let Some((part, length)) = store.element.as_array().filter(|_| has_neighbours) {
            let turn = self.random.below(length);
            for position in (0..length).map(|position| (position + turn) % length) {
                let indexes = [index, self.number(position)];
                let value = self.read(&store, &indexes, in_range, part.clone());
                self.offer(value);
            }
        }
        for offset in 0..if has_neighbours { self.random.between(2, 4) } else { 1 } {
            let mut indexes = vec![if offset == 0 { index } else { self.with(Add, index, offset.into()) }];
            let ty = self.descend(&store, &mut indexes, level);
            let value = self.read(&store, &indexes, in_range && offset == 0, ty);
            self.offer(value);
        }
    }

    pub(super) fn store(&mut self) {
        let level = self.some_level();
        let Some(store) = self.store_where(|store| matches!(store.role, Role::Owned(_))) else {
            let scalar = self.some_scalar();
            let value = self.operand(scalar, level);
            return self.sink(value, true);
        };
        for _ in 0..self.random.pick(&[1, 1, 1, 2, 4]) {
            let (index, in_range) = self.permitted(&store, level);
            let mut indexes = vec![index];
            let ty = self.descend(&store, &mut indexes, level);
            let value = self.operand(ty, level);
            self.write(&store, &indexes, in_range, value);
        }
    }

    pub(super) fn atomic(&mut self) {
        use {AtomicOp as A, Ordering::*};
        let suits = |store: &Store| {
            let is_word = matches!(store.element, Type::Scalar(it) if it.bits() >= 32 && it != Scalar::F64);
            is_word && matches!(store.role, Role::Owned(_) | Role::Counter(_))
        };
        let Some(store) = self.store_where(suits) else { return self.load(Level::Lane) };
        let ops = [
            A::Load,
            A::Store,
            A::Swap,
            A::Add,
            A::CompareExchange,
            A::Sub,
            A::Min,
            A::Max,
            A::And,
            A::Or,
            A::Xor,
        ];
        let op = match store.role {
            Role::Counter(op) => op,
            _ => self.random.pick(&ops[..if store.element.scalar().is_float() { 4 } else { ops.len() }]),
        };
        let ordering =
            match (op, self.random.pick(&[Relaxed, Relaxed, Relaxed, Acquire, Release, AcqRel, SeqCst])) {
                (A::Load, Release | AcqRel) | (A::Store, Acquire | AcqRel) => Relaxed,
                (_, ordering) => ordering,
            };
        let (level, scope) =
            (self.some_level(), if store.role == Role::Counter(op) { Scope::Device } else { self.scope() });
        let index = self.permitted(&store, level).0;
        let (access, mut operands) = self.address(&store, &[index], false);
        for _ in 0..op.data_operands() {
            operands.push(self.operand(store.element.clone(), level));
        }
        let node = self.emit(Operation::Atomic(access, Atomic { op, ordering, scope }), &operands);
        if op != A::Store {
            let old = self.result(node, store.element, Level::Lane);
            if matches!(store.role, Role::Owned(_)) && self.random.percent(70) {
                self.offer(old);
            }
        }
    }

    pub(super) fn exchange(&mut self) {
        if !self.barrier() {
            return self.load(Level::Lane);
        }
        let Some(store) = self.store_where(|store| store.role == Role::Exchange) else { return };
        let (local, turn) = (self.memories.numbers[LOCAL], self.random.below(self.items));
        let turned = self.with(Add, local, turn.into());
        let mut index = self.with(Operator::Rem, turned, self.items.into());
        if !matches!(store.memory, Memory::Lds(_)) {
            index = self.multiply_add(self.memories.numbers[GROUP], self.items, index);
        }
        let value = self.operand(store.element.clone(), Level::Lane);
        self.write(&store, &[index], true, value);
        self.barrier();
        let level = self.some_level();
        let (index, in_range) = self.permitted(&store, level);
        let value = self.read(&store, &[index], in_range, store.element.clone());
        self.offer(value);
    }

    /// Stores what the LDS counters have reached. Nothing may follow.
    pub(super) fn read_counters(&mut self) {
        for store in self.memories.stores.clone() {
            if matches!((store.memory, store.role), (Memory::Lds(_), Role::Counter(_))) && self.barrier() {
                let value = self.read(&store, &[self.memories.numbers[LOCAL]], false, store.element.clone());
                self.observe(value);
            }
        }
    }

    /// Makes a value part of the kernel's output.
    pub(super) fn observe(&mut self, mut value: Value) {
        if self.ty(value) == Type::Prng {
            value = self.next(value)[1];
        }
        let Some((element, length)) = self.graph.values[value].ty.as_array().map(|(ty, n)| (ty.clone(), n))
        else {
            let per_wave = self.levels[value] < Level::Lane && self.random.percent(10);
            return self.sink(value, per_wave);
        };
        for index in 0..length {
            let index = self.number(index);
            let part = self.typed(element.clone(), Operator::Extract, &[value, index]);
            self.observe(part);
        }
    }

    fn sink(&mut self, mut value: Value, per_wave: bool) {
        let scalar = self.graph.scalar(value);
        if !self.scalars.contains(&scalar) && scalar.bits() <= 32 {
            let is_float = scalar.is_float() || scalar.is_small_float();
            value = self.convert(value, if is_float { Scalar::F32 } else { Scalar::U32 });
        }
        let (role, element) = (Role::Sink { per_wave }, self.ty(value));
        let store = self.store_where(|store| store.role == role && store.element == element);
        let store = store.unwrap_or_else(|| self.declare(Home::Slice, element, role, 0));
        let Memory::Slice(slice) = store.memory else { unreachable!("a sink is a slice") };
        let (mut own, mut count) = (self.memories.numbers[GLOBAL], self.total);
        // In a loop, different lanes might store to the wave's element in turn.
        if per_wave && !self.in_loop() {
            let wave = self.input(Input::WaveId);
            (own, count) = (
                self.multiply_add(self.memories.numbers[GROUP], MAX_WAVES, wave),
                self.total / self.items * MAX_WAVES,
            );
        }
        let start = self.arguments[slice].len();
        self.arguments[slice]
            .resize(start + count as usize, 0x5555_5555_5555_5555 & store.element.scalar().mask());
        let index = self.with(Add, own, start as u64);
        self.write(&store, &[index], true, value);
    }
}
