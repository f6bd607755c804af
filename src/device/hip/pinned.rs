//! Host memory that kernels write directly, so that the host can read it without a call of HIP.
//!
//! That matters after a fault, when every call fails (`HIP_INIT_API` in HIP's source). The memory is coherent, so a
//! store reaches it without the flush at the end of a kernel, which a trap prevents.

use super::Gpu;
use super::api::{self, call};
use crate::Error;
use crate::device::debugging::Readable;
use std::ptr::null_mut;

pub struct Pinned<'a> {
    gpu: &'a Gpu,
    host: *mut u8,
    bytes: usize,
    address: u64,
}

impl<'a> Pinned<'a> {
    pub(super) fn new(gpu: &'a Gpu, bytes: u64) -> Result<Self, Error> {
        let (bytes, mut host, mut address) =
            (usize::try_from(bytes).unwrap_or(usize::MAX), null_mut(), null_mut());
        // SAFETY: the pointers are to locals, and only the new memory is written.
        gpu.current(|api| unsafe {
            call!(api, host_malloc(&mut host, bytes, api::HOST_MAPPED | api::HOST_COHERENT))?;
            let mut pinned = Pinned { gpu, host: host.cast(), bytes, address: 0 };
            pinned.host.write_bytes(0, bytes);
            call!(api, host_device_pointer(&mut address, host, 0))?;
            pinned.address = address as u64;
            Ok(pinned)
        })
    }
}

impl Readable for Pinned<'_> {
    fn address(&self) -> u64 {
        self.address
    }

    fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), Error> {
        assert!(offset as usize + bytes.len() <= self.bytes, "a read stays inside its buffer");
        // SAFETY: the bytes are inside the allocation, and have been initialised.
        unsafe { self.host.add(offset as usize).copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        // SAFETY: it is ours, and the GPU is idle. After a fault the memory stays, in case a wave is still writing it.
        _ = self.gpu.idle(|api| unsafe { call!(api, host_free(self.host.cast())) });
    }
}
