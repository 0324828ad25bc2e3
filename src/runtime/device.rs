//! The current device, which is the device of the thread's CUDA context, and so the runtime's too.

use crate::driver::{Code, RawContext, RawEvent, RawStream};
use crate::error::{Error, Result};
use crate::runtime::context::{Context, DeviceSlot};
use crate::runtime::hook::{self, SyncKind};
use crate::runtime::{self, Runtime};
use std::cell::Cell;

/// Stands for the current device wherever a device is taken.
pub const CURRENT: i32 = -1;

crate::sync::lasting_local! {
    /// The context that was current last time. One driver call confirms it.
    static LAST: Cell<Option<&'static Context>> = Cell::new(None);
}

enum Binding {
    Known(&'static Context),
    /// A context of this device is current, but it is new to us, or not the primary one.
    Other(usize),
    /// No context is current, or one that was reset.
    Unbound(usize),
}

impl Runtime {
    #[inline(always)]
    fn binding(&self) -> Result<Binding> {
        let Some(last) = LAST.get() else { return self.first_binding() };
        match self.driver.context_id(RawContext::NONE) {
            Ok(id) if id == last.life.id => Ok(Binding::Known(last)),
            id => self.identify(id),
        }
    }

    /// Makes no call that fails for want of a context, which a checker such as compute-sanitizer would report.
    #[cold]
    fn first_binding(&self) -> Result<Binding> {
        match self.driver.current_context()? {
            RawContext::NONE => Ok(Binding::Unbound(0)),
            _ => self.identify(self.driver.context_id(RawContext::NONE)),
        }
    }

    #[inline(never)]
    fn identify(&self, id: Result<u64, Code>) -> Result<Binding> {
        match id {
            Ok(id) => match self.devices.iter().filter_map(DeviceSlot::latest).find(|context| context.life.id == id) {
                Some(context) => {
                    LAST.set(Some(context));
                    Ok(Binding::Known(context))
                }
                None => Ok(Binding::Other(self.device(self.driver.current_device()? as i32)?.index)),
            },
            Err(Code::NO_CONTEXT) => Ok(Binding::Unbound(0)),
            Err(Code::CONTEXT_DESTROYED) => {
                let raw = self.driver.current_context()?;
                let known = self.devices.iter().position(|device| device.has_handle(raw));
                Ok(Binding::Unbound(known.or_else(|| self.driver.current_device().ok()).unwrap_or(0)))
            }
            Err(code) => Err(code.into()),
        }
    }

    /// Creates no context. With the device comes its live context, where that was at hand.
    #[inline]
    pub fn current_device(&self) -> Result<(usize, Option<&'static Context>)> {
        Ok(match self.binding()? {
            Binding::Known(context) => (context.device(), Some(context)),
            Binding::Other(device) | Binding::Unbound(device) => (device, None),
        })
    }

    /// A thread with no context gets device 0's, as with the CUDA runtime.
    #[inline(always)]
    pub fn current_context(&self) -> Result<&'static Context> {
        match self.binding()? {
            Binding::Known(context) => Ok(context),
            Binding::Other(device) => self.context_of(device),
            Binding::Unbound(device) => self.bind(device),
        }
    }

    #[cold]
    fn bind(&self, device: usize) -> Result<&'static Context> {
        let context = self.context_of(device)?;
        self.driver.set_current_context(context.life.raw)?;
        LAST.set(Some(context));
        Ok(context)
    }

    #[inline]
    pub fn device(&self, index: i32) -> Result<&DeviceSlot> {
        if index == CURRENT {
            return Ok(&self.devices[self.current_device()?.0]);
        }
        usize::try_from(index).ok().and_then(|index| self.devices.get(index)).ok_or_else(|| {
            let message = format!("{index} is not a device: the devices are 0 to {}", self.devices.len() - 1);
            Error::invalid(message).with_cuda_code(Code::INVALID_DEVICE.0)
        })
    }

    /// The live context of a device, created if need be. The thread's context stays as it is.
    #[inline(always)]
    pub fn context(&self, index: i32) -> Result<&'static Context> {
        if index == CURRENT { self.current_context() } else { self.context_of(self.device(index)?.index) }
    }

    pub fn context_of(&self, device: usize) -> Result<&'static Context> {
        if let Some(context) = self.devices[device].existing()? {
            return Ok(context);
        }
        for other in self.devices.iter().filter_map(DeviceSlot::latest) {
            other.forget_peer(device);
        }
        Ok(self.devices[device].open()?)
    }
}

pub fn set(index: i32) -> Result<()> {
    exchange(index).map(drop)
}

/// Gives the previous device, or `CURRENT` if the thread had no context.
pub fn exchange(index: i32) -> Result<i32> {
    let runtime = runtime::get()?;
    let device = runtime.device(index)?.index;
    let previous = match runtime.binding()? {
        Binding::Known(context) if context.device() == device => return Ok(device as i32),
        Binding::Known(context) => context.device() as i32,
        Binding::Unbound(_) if runtime.driver.current_context()? == RawContext::NONE => CURRENT,
        Binding::Other(device) | Binding::Unbound(device) => device as i32,
    };
    runtime.bind(device).map(|_| previous)
}

/// Undoes [`exchange`].
pub fn restore(previous: i32) -> Result<()> {
    match previous {
        CURRENT => Ok(runtime::get()?.driver.set_current_context(RawContext::NONE)?),
        device => set(device),
    }
}

pub fn synchronize(index: i32) -> Result<()> {
    let runtime = runtime::get()?;
    let context = runtime.context_of(runtime.device(index)?.index)?;
    let entered = context.life.enter()?;
    hook::notify(SyncKind::Device, RawEvent::default(), RawStream::NULL);
    Ok(context.cache.synchronize(&entered)?)
}
