//! The current device, which is the device of the thread's CUDA context, and so the runtime's too.

use crate::config::MAX_DEVICES;
use crate::driver::{Code, Entered, RawContext, RawEvent, RawStream, Status};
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

crate::sync::lasting_local! {
    /// By device: the context that this thread had when it last changed to another device. Changing back restores it.
    static LEFT: [Cell<Option<&'static Context>>; MAX_DEVICES] = [const { Cell::new(None) }; MAX_DEVICES];
}

enum Binding {
    Known(&'static Context),
    /// A context of this device is current that is new to us.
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
            Ok(id) => match self.latest_contexts().find(|context| context.life.id == id) {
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
            Binding::Other(_) => self.context_with_handle(self.driver.current_context()?),
            Binding::Unbound(device) => self.bind(device),
        }
    }

    #[cold]
    fn bind(&self, device: usize) -> Result<&'static Context> {
        let left = LEFT.with(|left| left[device].get()).filter(|context| context.life.check_alive().is_ok());
        let context = left.map_or_else(|| self.context_of(device), Ok)?;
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

    /// The thread's context, if it has one on `device`.
    #[inline]
    pub fn current_context_on(&self, device: usize) -> Result<Option<&'static Context>> {
        match self.binding()? {
            Binding::Known(context) if context.device() == device => Ok(Some(context)),
            Binding::Other(own) if own == device => self.current_context().map(Some),
            _ => Ok(None),
        }
    }

    /// The context to work in on a device: the thread's if it is there, as with the CUDA runtime, and else the primary
    /// one. The thread's context stays as it is.
    #[inline(always)]
    pub fn context(&self, index: i32) -> Result<&'static Context> {
        if index == CURRENT {
            return self.current_context();
        }
        let device = self.device(index)?.index;
        self.current_context_on(device)?.map_or_else(|| self.context_of(device), Ok)
    }

    /// The primary context of a device, created if need be.
    pub fn context_of(&self, device: usize) -> Result<&'static Context> {
        if let Some(context) = self.devices[device].existing()? {
            return Ok(context);
        }
        Ok(self.devices[device].open()?)
    }
}

/// As `ContextLife::enter`, with one driver call instead of two where the thread had this context last time too.
#[inline(always)]
pub fn enter(context: &'static Context) -> Status<Entered> {
    if LAST.get().is_some_and(|last| last.is(context))
        && let Some(entered) = context.life.if_current()
    {
        return Ok(entered);
    }
    context.life.enter()
}

pub fn set(index: i32) -> Result<()> {
    exchange(index).map(drop)
}

/// Gives the previous device, or `CURRENT` if the thread had no context.
pub fn exchange(index: i32) -> Result<i32> {
    let runtime = runtime::get()?;
    let device = runtime.device(index)?.index;
    let previous = match runtime.binding()? {
        Binding::Unbound(_) if runtime.driver.current_context()? == RawContext::NONE => CURRENT,
        Binding::Unbound(previous) => previous as i32,
        Binding::Known(context) if context.device() == device => return Ok(device as i32),
        Binding::Known(_) | Binding::Other(_) => {
            let context = runtime.current_context()?;
            if context.device() == device {
                return Ok(device as i32);
            }
            LEFT.with(|left| left[context.device()].set(Some(context)));
            context.device() as i32
        }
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
    let context = runtime.context(runtime.device(index)?.index as i32)?;
    let entered = context.life.enter()?;
    hook::notify(SyncKind::Device, RawEvent::default(), RawStream::NULL);
    Ok(context.cache.synchronize(&entered)?)
}
