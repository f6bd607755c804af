//! A HIP runtime over the emulator, as a shared library, for the tests of `Device::hip` and of the Python launcher.
//!
//! It is as strict as HIP may be. New memory holds garbage; a launch runs only when something waits for it; memory and
//! modules belong to the device that was current; after a fault, every call in the process gives its status. Its clock
//! counts a nanosecond for each instruction. `EMULATED_HIP_DEVICES` lists the devices' architectures.
#![expect(clippy::missing_safety_doc, reason = "each function's contract is HIP's")]

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use wavesmith_runtime::object::{CodeObject, Kernel};
use wavesmith_sim::check::Checker;
use wavesmith_sim::emulate::{Config, Launch, Memory, Program};

type Status = c_int;
const INVALID_VALUE: Status = 1;
const OUT_OF_MEMORY: Status = 2;
const NO_DEVICE: Status = 100;
const INVALID_DEVICE: Status = 101;
const NO_BINARY: Status = 209;
const INVALID_HANDLE: Status = 400;
const NOT_FOUND: Status = 500;
const NOT_READY: Status = 600;
const LAUNCH_FAILURE: Status = 719;

enum Object {
    Stream,
    /// With its time, once that has come.
    Event(Option<u64>),
    Module(Arc<CodeObject>),
    Function {
        module: usize,
        kernel: Box<Kernel>,
    },
}

enum Work {
    Launch { function: usize, groups: [u32; 3], workgroup: [u32; 3], arguments: Vec<u8>, lds: u32 },
    Record(usize),
}

#[derive(Default)]
struct Gpu {
    architecture: String,
    memory: Memory,
    objects: HashMap<usize, Object>,
    handles: usize,
    /// What has not run yet, with its stream.
    queued: Vec<(usize, Work)>,
    clock: u64,
    /// Each piece of pinned memory, with the address of its copy in `memory`. A launch brings the two into step.
    pinned: Vec<(Box<[u8]>, u64)>,
}

/// HIP keeps one for all devices and threads, and never clears it.
static FAULTED: AtomicBool = AtomicBool::new(false);

static GPUS: LazyLock<Vec<Mutex<Gpu>>> = LazyLock::new(|| {
    let list = std::env::var("EMULATED_HIP_DEVICES").unwrap_or_default();
    list.split_whitespace()
        .map(|name| Mutex::new(Gpu { architecture: name.into(), ..Gpu::default() }))
        .collect()
});

thread_local! {
    static CURRENT: Cell<c_int> = const { Cell::new(0) };
}

fn on(device: c_int, work: impl FnOnce(&mut Gpu) -> Result<(), Status>) -> Status {
    GPUS.get(device as usize).map_or(INVALID_DEVICE, |gpu| work(&mut gpu.lock().unwrap()).err().unwrap_or(0))
}

fn current(work: impl FnOnce(&mut Gpu) -> Result<(), Status>) -> Status {
    on(CURRENT.get(), work)
}

impl Gpu {
    fn create(&mut self, object: Object) -> usize {
        self.handles += 1;
        let handle = self.handles << 8 | CURRENT.get() as usize;
        self.objects.insert(handle, object);
        handle
    }

    fn destroy(&mut self, handle: usize) -> Result<(), Status> {
        self.objects
            .retain(|_, object| !matches!(object, Object::Function { module, .. } if *module == handle));
        self.objects.remove(&handle).map(drop).ok_or(INVALID_HANDLE)
    }

    fn enqueue(&mut self, stream: usize, work: Work) -> Result<(), Status> {
        if stream != 0 && !matches!(self.objects.get(&stream), Some(Object::Stream)) {
            return Err(INVALID_HANDLE);
        }
        self.queued.push((stream, work));
        Ok(())
    }

    /// Runs the work of one stream, or of all.
    fn wait(&mut self, stream: Option<usize>) -> Result<(), Status> {
        let due: Vec<_> =
            self.queued.extract_if(.., |(own, _)| stream.is_none_or(|stream| stream == *own)).collect();
        for (_, work) in due {
            if self.perform(work).is_none() {
                FAULTED.store(true, Ordering::Relaxed);
                return Err(LAUNCH_FAILURE);
            }
        }
        Ok(())
    }

    fn perform(&mut self, work: Work) -> Option<()> {
        match work {
            Work::Record(event) => *self.objects.get_mut(&event)? = Object::Event(Some(self.clock)),
            Work::Launch { function, groups, workgroup, arguments, lds } => {
                let Object::Function { module, kernel } = self.objects.get(&function)? else { return None };
                let Object::Module(object) = self.objects.get(module)? else { return None };
                let launch = Launch { groups, workgroup, arguments: &arguments, dynamic_lds: lds };
                let (checker, program) = (Checker::new(object, kernel).ok()?, Program::new(object, kernel));
                self.pinned.iter().try_for_each(|(host, address)| self.memory.write(*address, host)).ok()?;
                let outcome = checker.launch(&self.memory, &program, &launch, &Config::default());
                self.pinned
                    .iter_mut()
                    .try_for_each(|(host, address)| self.memory.read(*address, host))
                    .ok()?;
                self.clock += outcome.ok()?.instructions;
            }
        }
        Some(())
    }
}

/// Exports functions that give a status. Their bodies may use the caller's pointers.
macro_rules! exports {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, reason = "some take no pointers")]
        pub unsafe extern "C" fn $name($($argument: $ty),*) -> Status {
            if FAULTED.load(Ordering::Relaxed) {
                return LAUNCH_FAILURE;
            }
            unsafe { $body }
        }
    )*};
}

exports! {
    fn hipGetDeviceCount(count: *mut c_int) {
        *count = GPUS.len() as c_int;
        if GPUS.is_empty() { NO_DEVICE } else { 0 }
    }

    fn hipGetDevice(device: *mut c_int) {
        *device = CURRENT.get();
        0
    }

    fn hipSetDevice(device: c_int) {
        on(device, |_| {
            CURRENT.set(device);
            Ok(())
        })
    }

    fn hipGetDevicePropertiesR0600(properties: *mut u8, device: c_int) {
        on(device, |gpu| {
            let bytes = slice::from_raw_parts_mut(properties, 1472);
            bytes.fill(0);
            bytes[1160..][..gpu.architecture.len()].copy_from_slice(gpu.architecture.as_bytes());
            Ok(())
        })
    }

    fn hipDeviceSynchronize() {
        current(|gpu| gpu.wait(None))
    }

    fn hipMalloc(address: *mut u64, size: usize) {
        current(|gpu| {
            *address = if size == 0 { 0 } else { gpu.memory.allocate(size as u64).or(Err(OUT_OF_MEMORY))? };
            _ = gpu.memory.write(*address, &vec![0xa5; size.min(4096)]);
            Ok(())
        })
    }

    fn hipFree(address: u64) {
        current(|gpu| gpu.wait(None).and(gpu.memory.free(address).or(Err(INVALID_VALUE))))
    }

    fn hipHostMalloc(host: *mut *mut u8, size: usize, flags: c_uint) {
        // Only memory that is mapped and coherent is emulated.
        current(|gpu| {
            let address = gpu.memory.allocate(size as u64).or(Err(OUT_OF_MEMORY))?;
            *host = gpu.pinned.push_mut((vec![0xa5; size].into(), address)).0.as_mut_ptr();
            if flags == 0x4000_0002 { Ok(()) } else { Err(INVALID_VALUE) }
        })
    }

    fn hipHostGetDevicePointer(address: *mut u64, host: *const u8, _flags: c_uint) {
        current(|gpu| {
            *address = gpu.pinned.iter().find(|pinned| pinned.0.as_ptr() == host).ok_or(INVALID_VALUE)?.1;
            Ok(())
        })
    }

    fn hipHostFree(host: *const u8) {
        current(|gpu| {
            let index = gpu.pinned.iter().position(|pinned| pinned.0.as_ptr() == host).ok_or(INVALID_VALUE)?;
            gpu.memory.free(gpu.pinned.remove(index).1).or(Err(INVALID_VALUE))
        })
    }

    fn hipMemset(address: u64, value: c_int, size: usize) {
        current(|gpu| gpu.memory.write(address, &vec![value as u8; size]).or(Err(INVALID_VALUE)))
    }

    fn hipMemcpy(to: *mut u8, from: *const u8, size: usize, direction: c_int) {
        current(|gpu| {
            gpu.wait(Some(0))?;
            let copied = match direction {
                1 => gpu.memory.write(to as u64, slice::from_raw_parts(from, size)),
                2 => gpu.memory.read(from as u64, slice::from_raw_parts_mut(to, size)),
                _ => return Err(INVALID_VALUE),
            };
            copied.or(Err(INVALID_VALUE))
        })
    }

    fn hipModuleLoadData(module: *mut usize, image: *const u8) {
        // An ELF file of ours ends with its section headers.
        let (headers, count) = (image.add(0x28).cast::<u64>().read_unaligned(), image.add(0x3c).cast::<u16>().read_unaligned());
        let bytes = slice::from_raw_parts(image, headers as usize + 64 * usize::from(count));
        current(|gpu| {
            let object = CodeObject::read(bytes).ok().filter(|object| gpu.architecture.parse() == Ok(object.target));
            *module = gpu.create(Object::Module(Arc::new(object.ok_or(NO_BINARY)?)));
            Ok(())
        })
    }

    fn hipModuleUnload(module: usize) {
        current(|gpu| gpu.destroy(module))
    }

    fn hipModuleGetFunction(function: *mut usize, module: usize, name: *const c_char) {
        current(|gpu| {
            let Some(Object::Module(object)) = gpu.objects.get(&module) else { return Err(INVALID_HANDLE) };
            let kernel = Box::new(object.kernel(&CStr::from_ptr(name).to_string_lossy()).ok_or(NOT_FOUND)?.clone());
            *function = gpu.create(Object::Function { module, kernel });
            Ok(())
        })
    }

    fn hipModuleLaunchKernel(
        function: usize, x: c_uint, y: c_uint, z: c_uint, width: c_uint, height: c_uint, depth: c_uint, lds: c_uint,
        stream: usize, parameters: *const c_void, extra: *const [usize; 5]
    ) {
        let ([1, buffer, 2, size, 3], true) = (*extra, parameters.is_null()) else { return INVALID_VALUE };
        let arguments = slice::from_raw_parts(buffer as *const u8, *(size as *const usize)).to_vec();
        let work = Work::Launch { function, groups: [x, y, z], workgroup: [width, height, depth], arguments, lds };
        current(|gpu| if [x, y, z].contains(&0) { Err(INVALID_VALUE) } else { gpu.enqueue(stream, work) })
    }

    fn hipStreamCreate(stream: *mut usize) {
        current(|gpu| {
            *stream = gpu.create(Object::Stream);
            Ok(())
        })
    }

    fn hipStreamDestroy(stream: usize) {
        current(|gpu| gpu.destroy(stream))
    }

    fn hipStreamSynchronize(stream: usize) {
        current(|gpu| gpu.wait(Some(stream)))
    }

    fn hipStreamQuery(stream: usize) {
        current(|gpu| if gpu.queued.iter().any(|(own, _)| *own == stream) { Err(NOT_READY) } else { Ok(()) })
    }

    fn hipEventCreate(event: *mut usize) {
        current(|gpu| {
            *event = gpu.create(Object::Event(None));
            Ok(())
        })
    }

    fn hipEventDestroy(event: usize) {
        current(|gpu| gpu.destroy(event))
    }

    fn hipEventRecord(event: usize, stream: usize) {
        current(|gpu| gpu.enqueue(stream, Work::Record(event)))
    }

    fn hipEventSynchronize(event: usize) {
        current(|gpu| {
            let pending = gpu.queued.iter().find(|(_, work)| matches!(work, Work::Record(own) if *own == event));
            pending.map(|&(stream, _)| stream).map_or(Ok(()), |stream| gpu.wait(Some(stream)))
        })
    }

    fn hipEventElapsedTime(milliseconds: *mut f32, start: usize, end: usize) {
        current(|gpu| {
            let [Some(Object::Event(Some(start))), Some(Object::Event(Some(end)))] = [start, end].map(|event| gpu.objects.get(&event))
            else {
                return Err(NOT_READY);
            };
            *milliseconds = (end - start) as f32 / 1e6;
            Ok(())
        })
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn hipGetErrorName(status: Status) -> *const c_char {
    let name = match status {
        OUT_OF_MEMORY => c"hipErrorOutOfMemory",
        LAUNCH_FAILURE => c"hipErrorLaunchFailure",
        _ => c"hipErrorUnknown",
    };
    name.as_ptr()
}

/// No part of HIP: the buffers, streams, events, modules and functions that exist on all devices.
#[unsafe(no_mangle)]
pub extern "C" fn emulatedObjects() -> usize {
    GPUS.iter().map(|gpu| gpu.lock().unwrap()).map(|gpu| gpu.objects.len() + gpu.memory.buffers().len()).sum()
}
