//! The calls that we make of the HIP runtime, found by name in its shared library.
//!
//! A test holds every signature and constant here against HIP's own headers.

use super::library;
use crate::{Error, ErrorKind};
use libloading::Library;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;

pub type Status = c_int;
pub const SUCCESS: Status = 0;
pub const NO_DEVICE: Status = 100;
pub const INVALID_DEVICE: Status = 101;

pub type Direction = c_int;
pub const HOST_TO_DEVICE: Direction = 1;
pub const DEVICE_TO_HOST: Direction = 2;

/// Flags of `hipHostMalloc`.
pub const HOST_MAPPED: c_uint = 2;
pub const HOST_COHERENT: c_uint = 0x4000_0000;

/// The keys of `hipModuleLaunchKernel`'s list of extras.
pub const LAUNCH_BUFFER: usize = 1;
pub const LAUNCH_BUFFER_SIZE: usize = 2;
pub const LAUNCH_END: usize = 3;

/// HIP's opaque pointers, which any thread may use.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Handle(pub usize);
pub type Stream = Handle;
pub type Event = Handle;
pub type Module = Handle;
pub type Function = Handle;

/// Room for `hipDeviceProp_t` in any version.
#[repr(C, align(8))]
struct Properties([u8; 4096]);

/// HIP 6 rearranged that struct, and gave the call a new name. For each name, the newest first, where `gcnArchName` is.
const PROPERTIES: [(&str, usize); 2] =
    [("hipGetDevicePropertiesR0600", 1160), ("hipGetDeviceProperties", 396)];

macro_rules! calls {
    ($($field:ident = $symbol:ident($($argument:ty),*);)*) => {
        pub struct Api {
            $(pub $field: Call<unsafe extern "C" fn($($argument),*) -> Status>,)*
            properties: Call<unsafe extern "C" fn(*mut Properties, c_int) -> Status>,
            architecture_offset: usize,
            error_name: unsafe extern "C" fn(Status) -> *const c_char,
        }

        impl Api {
            /// # Safety
            /// The library must be a HIP runtime, and never be unloaded.
            unsafe fn find(library: &Library) -> Result<Api, libloading::Error> {
                // SAFETY: these are the types in HIP's headers.
                unsafe {
                    let (name, architecture_offset) =
                        PROPERTIES[usize::from(library.get::<*const c_void>(PROPERTIES[0].0.as_bytes()).is_err())];
                    Ok(Api {
                        $($field: Call::find(library, stringify!($symbol))?,)*
                        properties: Call::find(library, name)?,
                        architecture_offset,
                        error_name: Call::find(library, "hipGetErrorName")?.function,
                    })
                }
            }
        }

        #[cfg(test)]
        const SIGNATURES: &[(&str, &[&str])] = &[$((stringify!($symbol), &[$(stringify!($argument)),*])),*];
    };
}

calls! {
    device_count = hipGetDeviceCount(*mut c_int);
    get_device = hipGetDevice(*mut c_int);
    set_device = hipSetDevice(c_int);
    device_synchronize = hipDeviceSynchronize();
    malloc = hipMalloc(*mut *mut c_void, usize);
    free = hipFree(*mut c_void);
    host_malloc = hipHostMalloc(*mut *mut c_void, usize, c_uint);
    host_free = hipHostFree(*mut c_void);
    host_device_pointer = hipHostGetDevicePointer(*mut *mut c_void, *mut c_void, c_uint);
    memset = hipMemset(*mut c_void, c_int, usize);
    memcpy = hipMemcpy(*mut c_void, *const c_void, usize, Direction);
    module_load = hipModuleLoadData(*mut Module, *const c_void);
    module_unload = hipModuleUnload(Module);
    module_function = hipModuleGetFunction(*mut Function, Module, *const c_char);
    launch = hipModuleLaunchKernel(
        Function, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Stream, *mut *mut c_void, *mut *mut c_void
    );
    stream_create = hipStreamCreate(*mut Stream);
    stream_destroy = hipStreamDestroy(Stream);
    stream_synchronize = hipStreamSynchronize(Stream);
    event_create = hipEventCreate(*mut Event);
    event_destroy = hipEventDestroy(Event);
    event_record = hipEventRecord(Event, Stream);
    event_synchronize = hipEventSynchronize(Event);
    event_elapsed = hipEventElapsedTime(*mut f32, Event, Event);
}

pub struct Call<F> {
    pub name: &'static str,
    pub function: F,
}

impl<F: Copy> Call<F> {
    /// # Safety
    /// `F` must be the symbol's type.
    unsafe fn find(library: &Library, name: &'static str) -> Result<Self, libloading::Error> {
        // SAFETY: the caller's promise.
        Ok(Call { name, function: *unsafe { library.get(name.as_bytes()) }? })
    }
}

/// Makes a call, whose failure becomes an error that names it. It is as unsafe as the call.
macro_rules! call {
    ($api:expr, $field:ident($($argument:expr),*)) => {
        $api.check($api.$field.name, ($api.$field.function)($($argument),*))
    };
}
pub(super) use call;

/// Puts a call's failure down to a kernel.
pub fn fault(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Fault => error,
        _ => Error::new(ErrorKind::Fault, format!("a kernel faulted: {error}")),
    }
}

impl Api {
    /// From the process's HIP runtime, which is loaded if need be.
    pub fn load() -> Result<Api, Error> {
        // SAFETY: what has HIP's name is taken to be HIP. It starts threads, so it must stay loaded anyway.
        library::open(|library| unsafe { Api::find(&ManuallyDrop::new(library)) })
    }

    pub fn check(&self, call: &str, status: Status) -> Result<(), Error> {
        if status == SUCCESS {
            return Ok(());
        }
        // SAFETY: HIP gives a static string for any number.
        let name = unsafe { CStr::from_ptr((self.error_name)(status)) }.to_string_lossy();
        let error = Error::new(ErrorKind::Device, format!("{call} failed with {name} ({status})"));
        Err(if self.has_faulted() { fault(error) } else { error })
    }

    /// After a fault on any GPU, HIP gives its status from every call in the process. The status alone does not show a
    /// fault, as a refused launch can give the same one, so this makes a call that otherwise fails only for want of a GPU.
    fn has_faulted(&self) -> bool {
        // SAFETY: the pointer is to a temporary.
        let status = unsafe { (self.get_device.function)(&mut 0) };
        !matches!(status, SUCCESS | NO_DEVICE | INVALID_DEVICE)
    }

    /// Such as `gfx942:sramecc+:xnack-`.
    pub fn architecture(&self, device: c_int) -> Result<String, Error> {
        let mut properties = Properties([0; _]);
        // SAFETY: there is more room than HIP writes.
        unsafe { call!(self, properties(&mut properties, device)) }?;
        let name = CStr::from_bytes_until_nul(&properties.0[self.architecture_offset..]).unwrap_or_default();
        Ok(name.to_string_lossy().into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    fn c_type(rust: &str) -> String {
        match rust
            .strip_prefix('*')
            .map(str::trim_start)
            .and_then(|rest| rest.split_once(char::is_whitespace))
        {
            Some(("mut", pointee)) => format!("{} *", c_type(pointee.trim())),
            Some((_, pointee)) => format!("{} const *", c_type(pointee.trim())),
            None => match rust {
                "c_uint" => "unsigned".into(),
                "usize" => "size_t".into(),
                "f32" => "float".into(),
                "Direction" => "hipMemcpyKind".into(),
                _ => rust.strip_prefix("c_").map_or_else(|| format!("hip{rust}_t"), str::to_owned),
            },
        }
    }

    /// `CPATH` chooses other headers than the system's.
    #[test]
    #[ignore = "needs LLVM 22 and HIP"]
    fn the_calls_are_those_of_the_headers() {
        let mut facts = vec![
            format!(
                "hipSuccess == {SUCCESS} && hipErrorNoDevice == {NO_DEVICE} && hipErrorInvalidDevice == {INVALID_DEVICE}"
            ),
            format!("hipMemcpyHostToDevice == {HOST_TO_DEVICE} && hipMemcpyDeviceToHost == {DEVICE_TO_HOST}"),
            format!("hipHostMallocMapped == {HOST_MAPPED} && hipHostMallocCoherent == {HOST_COHERENT}"),
            format!("(size_t)HIP_LAUNCH_PARAM_BUFFER_POINTER == {LAUNCH_BUFFER}"),
            format!("(size_t)HIP_LAUNCH_PARAM_BUFFER_SIZE == {LAUNCH_BUFFER_SIZE}"),
            format!("(size_t)HIP_LAUNCH_PARAM_END == {LAUNCH_END}"),
            format!("sizeof(hipError_t) == {0} && sizeof(hipMemcpyKind) == {0}", size_of::<c_int>()),
            format!("sizeof(hipDeviceProp_t) <= {}", size_of::<Properties>()),
            format!(
                "offsetof(hipDeviceProp_t, gcnArchName) == (HIP_VERSION_MAJOR >= 6 ? {} : {})",
                PROPERTIES[0].1, PROPERTIES[1].1
            ),
            "SAME(hipGetErrorName, const char *(hipError_t))".into(),
            "SAME(hipGetDeviceProperties, hipError_t(hipDeviceProp_t *, int))".into(),
        ];
        for (symbol, arguments) in SIGNATURES {
            let list =
                arguments.iter().map(|rust| c_type(rust)).reduce(|list, next| format!("{list}, {next}"));
            facts.push(format!("SAME({symbol}, hipError_t({}))", list.as_deref().unwrap_or("void")));
        }
        let start = "#include <hip/hip_runtime_api.h>\n#include <stddef.h>\n\
                     #define SAME(call, ...) __builtin_types_compatible_p(__typeof__(call), __VA_ARGS__)\n";
        let file = tempfile::NamedTempFile::with_suffix(".c").unwrap();
        let source = facts
            .iter()
            .fold(start.to_owned(), |text, fact| format!("{text}_Static_assert({fact}, \"\");\n"));
        std::fs::write(&file, source).unwrap();
        let output = Command::new("clang-22")
            .args(["-fsyntax-only", "-D__HIP_PLATFORM_AMD__"])
            .arg(file.path())
            .output();
        let output = output.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
