//! Peer access. It belongs to a pair of contexts, and is refused for a pair of devices.

use super::Runtime;
use super::context::Context;
use crate::config::CacheMode;
use crate::driver::{Code, Status};
use crate::sync::Lock;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

#[derive(Default)]
struct Books {
    /// The ids of a context, and of one whose memory it can reach.
    enabled: BTreeSet<(u64, u64)>,
    /// By a device and a peer that it may not use: the keys of the states that said so.
    refused: BTreeMap<(usize, usize), BTreeSet<usize>>,
}

#[derive(Default)]
pub struct Peers(Mutex<Books>);

impl Runtime {
    /// Lets `user` reach the memory of `owner`. False where the hardware cannot, or the program or the driver refuses.
    pub fn enable_peer(&self, user: &Context, owner: &Context) -> Status<bool> {
        let (books, pair) = (&mut *self.peers.0.hold(), (user.life.id, owner.life.id));
        if books.refused.contains_key(&(user.device(), owner.device())) {
            return Ok(false);
        }
        if !books.enabled.contains(&pair) {
            if !self.driver.can_access_peer(user.device(), owner.device())? {
                return Ok(false);
            }
            match user.life.enter_beside_captures()?.driver().enable_peer_access(owner.life.raw) {
                Ok(()) | Err(Code::PEER_ACCESS_ALREADY_ENABLED) => books.enabled.insert(pair),
                Err(
                    Code::TOO_MANY_PEERS
                    | Code::PEER_ACCESS_UNSUPPORTED
                    | Code::NOT_SUPPORTED
                    | Code::NOT_PERMITTED
                    | Code::OUT_OF_MEMORY,
                ) => return Ok(false),
                Err(code) => return Err(code),
            };
        }
        let _entered = owner.life.enter_beside_captures()?;
        Ok(owner.cache.source.grant_peer(user.device()))
    }

    /// Whether another device could be using this one's memory. The program, or NCCL, may have turned the access on.
    pub fn may_reach(&self, device: usize, peer: usize) -> bool {
        device != peer && self.driver.can_access_peer(device, peer) == Ok(true) && !self.is_peer_refused(device, peer)
    }

    fn has_peer_access(&self, user: &Context, owner: &Context) -> bool {
        self.peers.0.hold().enabled.contains(&(user.life.id, owner.life.id))
    }

    pub fn is_peer_refused(&self, device: usize, peer: usize) -> bool {
        self.peers.0.hold().refused.contains_key(&(device, peer))
    }

    /// Whether the driver may be left to copy between the two. It goes through the host only where it must, and a
    /// direct copy can corrupt data on a machine whose owner has refused it.
    pub fn may_driver_copy(&self, from: &Context, to: &Context) -> Status<bool> {
        if !self.driver.can_access_peer(from.device(), to.device())? {
            return Ok(self.config.cache_mode() == CacheMode::Caching);
        }
        Ok(!self.is_peer_refused(to.device(), from.device()) && self.enable_peer(from, to)?)
    }

    /// Turns the access off, whoever had turned it on, and keeps it so. Waits for the work that may be using it.
    pub fn refuse_peer(&self, device: usize, peer: usize, state_key: usize) -> Status {
        self.peers.0.hold().refused.entry((device, peer)).or_default().insert(state_key);
        let on = |device| self.live_contexts().filter(move |context| context.device() == device);
        for user in on(device) {
            for owner in on(peer) {
                let entered = user.life.enter_beside_captures()?;
                entered.driver().wait_like_free()?;
                match entered.driver().disable_peer_access(owner.life.raw) {
                    Ok(()) | Err(Code::PEER_ACCESS_NOT_ENABLED) => {}
                    Err(code) if self.has_peer_access(user, owner) => return Err(code),
                    Err(_) => {}
                }
                self.peers.0.hold().enabled.remove(&(user.life.id, owner.life.id));
            }
        }
        Ok(())
    }

    pub fn allow_peer(&self, device: usize, peer: usize) {
        self.peers.0.hold().refused.remove(&(device, peer));
    }

    pub fn end_refusals_of(&self, state_key: usize) {
        self.peers.0.hold().refused.retain(|_, keys| {
            keys.remove(&state_key);
            !keys.is_empty()
        });
    }
}
