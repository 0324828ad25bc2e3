//! Which stream a thread has chosen on each device.
//!
//! # Note: streams and states
//!
//! A thread has one **latest** stream for each device, which serves whoever asks. But each classic `THCState` had current
//! streams of its own, and one component's choice must not move another's work. So when a classic state chooses, the
//! thread also notes that it did, and what the other classic states had until then. A choice that is made in any other
//! way serves all. It hides those notes until the stream that it replaced comes back, as it does at the end of a guard.
//! So a guard for just that stream, inside another guard, looks like the end of that one.

use super::permanent::default_stream;
use super::{Home, Stream};
use crate::config::MAX_DEVICES;
use crate::error::Result;
use crate::handle::{Handle, Owned};
use crate::runtime::thread;
use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Weak;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Gives the stream for a device, at the time when one is first needed there.
pub type Chooser = Rc<dyn Fn(usize) -> Result<Owned<Stream>>>;

/// A classic state that chooses.
#[derive(Clone)]
pub struct ClassicState {
    /// Never 0.
    pub key: usize,
    /// It may end on another thread.
    pub lifetime: Weak<()>,
}

enum Choice {
    /// It holds no reference of its own, because callers read a stream's count.
    Latest,
    Stream(Owned<Stream>),
    Lazy(Chooser),
}

struct Note {
    /// `None` stands for the classic states that have no note.
    state: Option<ClassicState>,
    device: usize,
    choice: Choice,
}

/// The notes of one device, under a choice that serves all.
struct Hidden {
    device: usize,
    /// The stream that the choice replaced. Only compared.
    until: *const Stream,
    notes: Vec<Note>,
}

/// Not every such choice is a guard's, and so not all are undone.
const MOST_HIDDEN: usize = 64;

impl Note {
    fn key(&self) -> Option<usize> {
        self.state.as_ref().map(|state| state.key)
    }
}

struct Chosen {
    /// Saved from the last allocation. Setting a stream clears it.
    home: Cell<Option<Home>>,
    /// The latest ones. Each holds a reference. `None` is the default stream.
    streams: [Cell<Option<&'static Stream>>; MAX_DEVICES],
    /// A bit for each device whose stream `chooser` has yet to give.
    undecided: Cell<u64>,
    chooser: ManuallyDrop<Cell<Option<Chooser>>>,
    notes: ManuallyDrop<RefCell<Vec<Note>>>,
    /// The innermost last.
    hidden: ManuallyDrop<RefCell<Vec<Hidden>>>,
    /// False only while both are empty.
    has_notes: Cell<bool>,
    /// The key of the classic state that is calling, if its streams may not be the latest. Otherwise 0.
    caller: Cell<usize>,
    watched: Cell<bool>,
}

crate::sync::lasting_local! {
    static CHOSEN: Chosen = Chosen {
        home: Cell::new(None),
        streams: [const { Cell::new(None) }; MAX_DEVICES],
        undecided: Cell::new(0),
        chooser: ManuallyDrop::new(Cell::new(None)),
        notes: ManuallyDrop::new(RefCell::new(Vec::new())),
        hidden: ManuallyDrop::new(RefCell::new(Vec::new())),
        has_notes: Cell::new(false),
        caller: Cell::new(0),
        watched: Cell::new(false),
    };
}

static CLASSIC_STATES: AtomicUsize = AtomicUsize::new(0);

pub fn note_classic_state() {
    CLASSIC_STATES.fetch_add(1, Relaxed);
}

/// Until then, nobody need say which state is calling.
#[inline(always)]
pub fn may_states_differ() -> bool {
    CLASSIC_STATES.load(Relaxed) > 1
}

/// `None` for the default stream.
#[inline(always)]
fn unless_default(stream: &'static Stream) -> Option<&'static Stream> {
    Some(stream).filter(|stream| stream.context.load().is_some())
}

impl Chosen {
    #[inline]
    fn latest(&self, device: usize) -> Result<Option<&'static Stream>> {
        if self.undecided.get() >> device & 1 == 1 {
            self.decide(device)?;
        }
        Ok(self.streams[device].get())
    }

    fn chooser(&self) -> Option<Chooser> {
        let chooser = self.chooser.take();
        self.chooser.set(chooser.clone());
        chooser
    }

    #[cold]
    fn decide(&self, device: usize) -> Result<()> {
        let stream =
            self.chooser().map_or_else(|| Ok(Owned::share(default_stream(device))), |choose| choose(device))?;
        self.replace(stream);
        Ok(())
    }

    #[inline]
    fn replace(&self, stream: Owned<Stream>) -> Owned<Stream> {
        let device = stream.device();
        self.watch();
        self.home.set(None);
        self.undecided.set(self.undecided.get() & !(1 << device));
        let kept = unless_default(stream.keep());
        Owned::adopt(self.streams[device].replace(kept).unwrap_or_else(|| default_stream(device)))
    }

    fn replace_everywhere(&self, chooser: Option<Chooser>) {
        self.watch();
        self.home.set(None);
        self.undecided.set(if chooser.is_some() { u64::MAX } else { 0 });
        self.chooser.set(chooser);
        for stream in self.streams.iter().filter_map(Cell::take) {
            stream.release();
        }
    }

    #[inline]
    fn watch(&self) {
        if !self.watched.replace(true) {
            thread::at_end(|| choose_everywhere(None, None, 0));
        }
    }

    /// For a choice that is about to be replaced as the latest.
    fn keep(&self, note: &mut Note) {
        if let Choice::Latest = note.choice {
            let device = note.device;
            note.choice = match self.chooser().filter(|_| self.undecided.get() >> device & 1 == 1) {
                Some(chooser) => Choice::Lazy(chooser),
                None => {
                    Choice::Stream(Owned::share(self.streams[device].get().unwrap_or_else(|| default_stream(device))))
                }
            };
        }
    }

    /// Call before the state's choice becomes the latest.
    fn note_choice_of(&self, state: &ClassicState, device: usize) {
        let notes = &mut *self.notes.borrow_mut();
        self.has_notes.set(true);
        let is_kept =
            |other: &ClassicState, on| other.lifetime.strong_count() > 0 && (on, other.key) != (device, state.key);
        notes.retain(|note| note.state.as_ref().is_none_or(|other| is_kept(other, note.device)));
        if !notes.iter().any(|note| note.device == device && note.state.is_none()) {
            notes.push(Note { state: None, device, choice: Choice::Latest });
        }
        notes.iter_mut().filter(|note| note.device == device).for_each(|note| self.keep(note));
        notes.push(Note { state: Some(state.clone()), device, choice: Choice::Latest });
    }

    /// Call before `stream` becomes the latest, for all.
    #[cold]
    fn hide_or_reveal_notes(&self, stream: &'static Stream) {
        let (device, notes, hidden) = (stream.device(), &mut *self.notes.borrow_mut(), &mut *self.hidden.borrow_mut());
        let of_device: Vec<_> = notes.extract_if(.., |note| note.device == device).collect();
        match hidden.iter().rposition(|level| level.device == device) {
            Some(innermost) if std::ptr::eq(hidden[innermost].until, stream) => {
                notes.extend(hidden.remove(innermost).notes)
            }
            None if of_device.is_empty() => {}
            _ => {
                let until = self.streams[device].get().unwrap_or_else(|| default_stream(device));
                hidden.push(Hidden { device, until, notes: of_device });
                hidden.drain(..hidden.len().saturating_sub(MOST_HIDDEN));
            }
        }
        self.has_notes.set(!notes.is_empty() || !hidden.is_empty());
    }

    /// The calling state's stream. `None` if that is the latest.
    #[cold]
    fn of_caller(&self, device: usize, may_create: bool) -> Result<Option<&'static Stream>> {
        let notes = &mut *self.notes.borrow_mut();
        let find = |key| notes.iter().position(|note| note.device == device && note.key() == key);
        let Some(index) = find(Some(self.caller.get())).or_else(|| find(None)) else { return Ok(None) };
        let choice = &mut notes[index].choice;
        if let Choice::Lazy(choose) = choice
            && may_create
        {
            *choice = Choice::Stream(choose(device)?);
        }
        Ok(match choice {
            Choice::Latest => None,
            Choice::Stream(stream) => Some(stream.object()),
            Choice::Lazy(_) => Some(default_stream(device)),
        })
    }
}

/// The caller's stream on a device. `None` is the default stream. It may be from before a reset.
#[inline(always)]
pub fn get(device: usize) -> Result<Option<&'static Stream>> {
    let is_latest = |chosen: &Chosen| chosen.caller.get() as u64 | chosen.undecided.get() == 0;
    let latest = CHOSEN.with(|chosen| is_latest(chosen).then(|| chosen.streams[device].get()));
    latest.map_or_else(|| get_or_create(device), Ok)
}

#[inline(never)]
fn get_or_create(device: usize) -> Result<Option<&'static Stream>> {
    CHOSEN.with(|chosen| match chosen.caller.get() {
        0 => chosen.latest(device),
        _ => chosen.of_caller(device, true)?.map_or_else(|| chosen.latest(device), |own| Ok(unless_default(own))),
    })
}

/// As [`get`], but creates no stream. One that has yet to be created has had no work.
pub fn existing(device: usize) -> Option<&'static Stream> {
    CHOSEN.with(|chosen| {
        let own = if chosen.caller.get() == 0 { None } else { chosen.of_caller(device, false).ok()? };
        own.map_or(chosen.streams[device].get(), unless_default)
    })
}

/// Runs a call that is made through the classic state with this key.
pub fn as_state<T>(key: usize, call: impl FnOnce() -> T) -> T {
    struct Restore(usize);
    impl Drop for Restore {
        fn drop(&mut self) {
            CHOSEN.with(|chosen| (chosen.caller.set(self.0), chosen.home.set(None)));
        }
    }
    let _restore = CHOSEN.with(|chosen| {
        let notes = chosen.notes.borrow();
        let has_the_latest = |note: &Note| {
            let is_own = |own: &Note| {
                own.device == note.device && own.key() == Some(key) && matches!(own.choice, Choice::Latest)
            };
            notes.iter().any(is_own)
        };
        (!notes.iter().all(has_the_latest)).then(|| {
            chosen.home.set(None);
            Restore(chosen.caller.replace(key))
        })
    });
    call()
}

/// Makes `stream` the latest on its own device, for all states, and gives the one that was.
#[inline(always)]
pub fn choose(stream: &'static Stream) -> Result<Owned<Stream>> {
    CHOSEN.with(|chosen| {
        chosen.latest(stream.device())?;
        if chosen.has_notes.get() {
            chosen.hide_or_reveal_notes(stream);
        }
        Ok(chosen.replace(Owned::share(stream)))
    })
}

pub fn choose_for(state: &ClassicState, stream: &'static Stream) -> Result<()> {
    CHOSEN.with(|chosen| {
        chosen.latest(stream.device())?;
        chosen.note_choice_of(state, stream.device());
        chosen.replace(Owned::share(stream));
        Ok(())
    })
}

/// Sets the stream of each of `devices` devices, without touching those that the thread never uses. With no `chooser`,
/// they are the default streams.
pub fn choose_everywhere(chooser: Option<Chooser>, by: Option<&ClassicState>, devices: usize) {
    CHOSEN.with(|chosen| {
        match by {
            Some(state) => (0..devices).for_each(|device| chosen.note_choice_of(state, device)),
            None => drop((chosen.notes.take(), chosen.hidden.take())),
        }
        chosen.replace_everywhere(chooser);
    });
}

/// Where the state's choice is the latest, this thread goes back to what the other states have.
pub fn end_choices_of(key: usize) {
    CHOSEN.with(|chosen| {
        for level in chosen.hidden.borrow_mut().iter_mut() {
            level.notes.retain(|note| note.key() != Some(key));
        }
        let (ended, mut notes): (Vec<_>, Vec<_>) =
            chosen.notes.take().into_iter().partition(|note| note.key() == Some(key));
        for Note { device, .. } in ended.iter().filter(|note| matches!(note.choice, Choice::Latest)) {
            let others = notes.iter_mut().find(|note| note.device == *device && note.state.is_none());
            let earlier = match others.map(|note| std::mem::replace(&mut note.choice, Choice::Latest)) {
                Some(Choice::Stream(stream)) => Some(stream),
                Some(Choice::Lazy(choose)) => choose(*device).ok(),
                Some(Choice::Latest) | None => None,
            };
            chosen.replace(earlier.unwrap_or_else(|| Owned::share(default_stream(*device))));
        }
        if notes.iter().any(|note| note.state.is_some() || !matches!(note.choice, Choice::Latest)) {
            chosen.notes.replace(notes);
        }
    });
}

/// Whether `stream` is this thread's latest on its device.
pub fn is_latest(stream: &Stream) -> bool {
    CHOSEN.with(|chosen| chosen.streams[stream.device()].get().is_some_and(|own| std::ptr::eq(own, stream)))
}

/// Goes back to the default stream if `stream` is the latest.
pub fn abandon(stream: &Stream) {
    if is_latest(stream) {
        CHOSEN.with(|chosen| chosen.replace(Owned::share(default_stream(stream.device()))));
    }
}

/// Its context may no longer be current, nor alive.
#[inline(always)]
pub(super) fn last_home() -> Option<Home> {
    CHOSEN.with(|chosen| chosen.home.get())
}

pub(super) fn set_home(home: Option<Home>) {
    CHOSEN.with(|chosen| {
        // The thread has the home's shelf only until it ends.
        if home.is_some() {
            chosen.watch();
        }
        chosen.home.set(home);
    });
}
