//! A real GPU as a device, through the HIP runtime.
//!
//! Every copy, and every release of something that a kernel may be using, first waits for the whole GPU. So safe code
//! cannot see a buffer half written, whichever stream writes it. A failure of such a wait is a kernel's fault.

mod api;
mod library;
mod pinned;

use super::{Debugging, Device, Driver, Groups, Readable};
use crate::{Compiled, Error, ErrorKind, Target};
use api::{Api, Function, Handle, Module, Stream, call, fault};
use std::ffi::{CString, c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// What a device shares with its streams.
struct Gpu {
    api: Api,
    index: c_int,
    target: Target,
    loaded: Mutex<Vec<Loaded>>,
}

/// HIP may keep pointing into the code object, so that is kept too.
struct Loaded {
    compiled: Compiled,
    module: Module,
    function: Function,
}

pub struct Hip {
    gpu: Arc<Gpu>,
    queue: Queue,
}

/// Where launches go.
#[derive(Clone, Copy)]
enum Queue {
    /// To the null stream, and each is waited for.
    Blocking,
    Own(Stream),
    Foreign(Stream),
}

fn pointer(address: u64) -> *mut c_void {
    address as *mut c_void
}

impl Gpu {
    /// HIP's current device belongs to the thread, and other libraries rely on it, so it is put back afterwards.
    fn current<T>(&self, work: impl FnOnce(&Api) -> Result<T, Error>) -> Result<T, Error> {
        let mut previous = 0;
        // SAFETY: the pointer is to a local.
        unsafe {
            call!(self.api, get_device(&mut previous))?;
            call!(self.api, set_device(self.index))?;
            let (outcome, restored) = (work(&self.api), call!(self.api, set_device(previous)));
            outcome.and_then(|value| restored.map(|()| value))
        }
    }

    /// As [`Gpu::current`], once every kernel has finished.
    fn idle<T>(&self, work: impl FnOnce(&Api) -> Result<T, Error>) -> Result<T, Error> {
        // SAFETY: it takes nothing.
        self.current(|api| {
            unsafe { call!(api, device_synchronize()) }.map_err(fault).and_then(|()| work(api))
        })
    }

    /// Loads the kernel the first time, and then unloads those that nobody can launch again. The GPU must be current.
    fn function(&self, compiled: &Compiled) -> Result<Function, Error> {
        let (api, mut loaded) = (&self.api, self.loaded.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(known) = loaded.iter().find(|known| known.compiled.is(compiled)) {
            return Ok(known.function);
        }
        self.unload(loaded.extract_if(.., |known| known.compiled.is_last()).collect())?;
        let symbol = CString::new(compiled.symbol()).map_err(Error::usage)?;
        let (mut module, mut function) = Default::default();
        // SAFETY: the image is a whole code object, and outlives the module.
        unsafe {
            call!(api, module_load(&mut module, compiled.code_object().as_ptr().cast()))?;
            call!(api, module_function(&mut function, module, symbol.as_ptr())).inspect_err(|_| {
                _ = call!(api, module_unload(module));
            })?;
        }
        loaded.push(Loaded { compiled: compiled.clone(), module, function });
        Ok(function)
    }

    fn unload(&self, kernels: Vec<Loaded>) -> Result<(), Error> {
        // SAFETY: each was loaded, and is not running.
        kernels
            .iter()
            .try_for_each(|kernel| self.idle(|api| unsafe { call!(api, module_unload(kernel.module)) }))
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let loaded = std::mem::take(self.loaded.get_mut().unwrap_or_else(PoisonError::into_inner));
        // After a fault HIP refuses everything, and the fault has been reported.
        _ = self.unload(loaded);
    }
}

/// Destroyed when dropped.
struct Event<'a>(&'a Api, api::Event);

impl<'a> Event<'a> {
    fn new(api: &'a Api) -> Result<Self, Error> {
        let mut event = Handle::default();
        // SAFETY: the pointer is to a local.
        unsafe { call!(api, event_create(&mut event)) }.map(|()| Event(api, event))
    }
}

impl Drop for Event<'_> {
    fn drop(&mut self) {
        // SAFETY: it is ours.
        _ = unsafe { call!(self.0, event_destroy(self.1)) };
    }
}

impl Hip {
    fn stream(&self) -> Stream {
        match self.queue {
            Queue::Blocking => Stream::default(),
            Queue::Own(stream) | Queue::Foreign(stream) => stream,
        }
    }

    fn with_queue(&self, queue: Queue) -> Arc<Hip> {
        Arc::new(Hip { gpu: self.gpu.clone(), queue })
    }

    /// The GPU must be current.
    fn enqueue(&self, compiled: &Compiled, groups: Groups, arguments: &[u8]) -> Result<(), Error> {
        let (function, [width, height, depth]) = (self.gpu.function(compiled)?, compiled.workgroup());
        let ([x, y, z], mut size) = (groups.counts, arguments.len());
        let mut extra = [
            api::LAUNCH_BUFFER as *mut c_void,
            arguments.as_ptr().cast_mut().cast(),
            api::LAUNCH_BUFFER_SIZE as *mut c_void,
            (&raw mut size).cast(),
            api::LAUNCH_END as *mut c_void,
        ];
        // SAFETY: the arguments were checked against the kernel, and HIP copies them before it returns.
        unsafe {
            call!(
                self.gpu.api,
                launch(
                    function,
                    x,
                    y,
                    z,
                    width,
                    height,
                    depth,
                    groups.dynamic_lds(),
                    self.stream(),
                    null_mut(),
                    extra.as_mut_ptr()
                )
            )
        }
    }
}

impl Drop for Hip {
    fn drop(&mut self) {
        if let Queue::Own(stream) = self.queue {
            // SAFETY: it is ours, and has no work left.
            _ = self.gpu.idle(|api| unsafe { call!(api, stream_destroy(stream)) });
        }
    }
}

impl Driver for Hip {
    fn target(&self) -> Target {
        self.gpu.target
    }

    fn allocate(&self, bytes: u64) -> Result<u64, Error> {
        // HIP gives no address for no bytes.
        let (size, mut address) = (usize::try_from(bytes.max(1)).unwrap_or(usize::MAX), null_mut());
        // SAFETY: only the new memory is written.
        self.gpu.current(|api| unsafe {
            call!(api, malloc(&mut address, size))?;
            // `hipMemset` may return early, and a foreign stream need not wait for the null one.
            let zeroed = call!(api, memset(address, 0, size))
                .and_then(|()| call!(api, stream_synchronize(Stream::default())));
            zeroed.map(|()| address as u64).inspect_err(|_| _ = call!(api, free(address)))
        })
    }

    fn allocate_readable(&self, bytes: u64) -> Result<Box<dyn Readable + '_>, Error> {
        Ok(Box::new(pinned::Pinned::new(&self.gpu, bytes)?))
    }

    fn free(&self, address: u64) {
        // SAFETY: each buffer is freed once, by its owner. `hipFree` waits for the GPU.
        _ = self.gpu.current(|api| unsafe { call!(api, free(pointer(address))) });
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        // SAFETY: the caller's buffer holds that many bytes there.
        self.gpu.idle(|api| unsafe {
            call!(api, memcpy(pointer(address), bytes.as_ptr().cast(), bytes.len(), api::HOST_TO_DEVICE))
        })
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        // SAFETY: likewise.
        self.gpu.idle(|api| unsafe {
            call!(api, memcpy(bytes.as_mut_ptr().cast(), pointer(address), bytes.len(), api::DEVICE_TO_HOST))
        })
    }

    fn run(&self, compiled: &Compiled, groups: Groups, arguments: &[u8]) -> Result<(), Error> {
        self.gpu.current(|_| self.enqueue(compiled, groups, arguments))?;
        if let Queue::Blocking = self.queue { self.synchronize() } else { Ok(()) }
    }

    fn run_timed(&self, compiled: &Compiled, groups: Groups, arguments: &[u8]) -> Result<Duration, Error> {
        self.gpu.current(|api| {
            // Loading the kernel is no part of its time.
            self.gpu.function(compiled)?;
            let (start, end, mut milliseconds) = (Event::new(api)?, Event::new(api)?, 0.0);
            // SAFETY: the events and the stream are alive.
            unsafe {
                call!(api, event_record(start.1, self.stream()))?;
                self.enqueue(compiled, groups, arguments)?;
                call!(api, event_record(end.1, self.stream()))?;
                call!(api, event_synchronize(end.1)).map_err(fault)?;
                call!(api, event_elapsed(&mut milliseconds, start.1, end.1))?;
            }
            Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
        })
    }

    fn synchronize(&self) -> Result<(), Error> {
        // SAFETY: the stream is alive.
        self.gpu.current(|api| unsafe { call!(api, stream_synchronize(self.stream())) }.map_err(fault))
    }

    fn address_space(&self) -> *const () {
        Arc::as_ptr(&self.gpu).cast()
    }

    fn as_hip(&self) -> Option<&Hip> {
        Some(self)
    }
}

impl Device {
    /// The GPU with this index among those that HIP sees. Each launch returns when the kernel has finished.
    ///
    /// The runtime is the one that `WAVESMITH_HIP_LIBRARY` names, or else one that the process has already loaded, or
    /// else the system's `libamdhip64.so`.
    /// This has been tested against HIP's headers and an emulated runtime, and **has not run on hardware**.
    pub fn hip(index: u32) -> Result<Device, Error> {
        let (api, mut count) = (Api::load()?, 0);
        // SAFETY: the pointer is to a local.
        match unsafe { (api.device_count.function)(&mut count) } {
            api::NO_DEVICE | api::INVALID_DEVICE => count = 0,
            status => api.check(api.device_count.name, status)?,
        }
        let Some(index) = c_int::try_from(index).ok().filter(|&index| index < count) else {
            let why = match count {
                0 => "HIP finds no AMD GPU; is the amdgpu driver loaded, and can this user open /dev/kfd?"
                    .to_owned(),
                _ => format!("the last is {}", count - 1),
            };
            return Err(Error::new(ErrorKind::Device, format!("there is no HIP device {index}: {why}")));
        };
        let unknown = |error| Error::new(ErrorKind::Device, format!("HIP device {index} has an {error}"));
        let target = api.architecture(index)?.parse().map_err(unknown)?;
        let gpu = Arc::new(Gpu { api, index, target, loaded: Mutex::default() });
        Ok(Device(Arc::new(Hip { gpu, queue: Queue::Blocking }), Debugging::default()))
    }

    /// The same GPU, with the same buffers, whose launches go to a new stream and return at once.
    ///
    /// They run in order, and in no order with other streams'. [`synchronize`](Self::synchronize) waits for them, and so
    /// does any upload or download. A device that is no GPU has no streams, and gives itself.
    pub fn stream(&self) -> Result<Device, Error> {
        let (Some(hip), mut stream) = (self.0.as_hip(), Stream::default()) else { return Ok(self.clone()) };
        // SAFETY: the pointer is to a local.
        hip.gpu.current(|api| unsafe { call!(api, stream_create(&mut stream)) })?;
        Ok(Device(hip.with_queue(Queue::Own(stream)), self.1.clone()))
    }

    /// As [`stream`](Self::stream), on another library's `hipStream_t`.
    ///
    /// # Safety
    /// It must be null, or a stream of this GPU that outlives the result and its clones.
    pub unsafe fn stream_from_raw(&self, stream: *mut c_void) -> Result<Device, Error> {
        let hip = self.0.as_hip().ok_or_else(|| Error::usage("only a HIP device can use a HIP stream"))?;
        Ok(Device(hip.with_queue(Queue::Foreign(Handle(stream as usize))), self.1.clone()))
    }
}
