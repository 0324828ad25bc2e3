//! The host backend's graphs: work that was captured, and can run again and again.

use crate::driver::RawEvent;
use std::sync::atomic::{AtomicBool, Ordering::Release};
use std::sync::{Arc, Mutex};

pub type Work = Box<dyn FnMut() + Send>;

pub enum Action {
    Run(Mutex<Work>),
    Record(RawEvent),
    Wait(RawEvent),
}

pub struct Node {
    /// Indices of earlier nodes.
    pub after: Vec<usize>,
    pub action: Action,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Set when the graph is dropped.
    pub flags: Vec<Arc<AtomicBool>>,
}

impl Graph {
    /// Whether every node is one of `frontier`, or comes before one.
    pub fn ends_in(&self, frontier: &[usize]) -> bool {
        let mut is_joined: Vec<_> = (0..self.nodes.len()).map(|index| frontier.contains(&index)).collect();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if !is_joined[index] {
                return false;
            }
            for earlier in &node.after {
                is_joined[*earlier] = true;
            }
        }
        true
    }

    /// One of the orders that the edges allow. `choose` picks an index below its argument.
    pub fn order(&self, mut choose: impl FnMut(usize) -> usize) -> Vec<usize> {
        let mut open_edges: Vec<_> = self.nodes.iter().map(|node| node.after.len()).collect();
        let mut followers = vec![Vec::new(); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            for earlier in &node.after {
                followers[*earlier].push(index);
            }
        }
        let mut ready: Vec<_> = (0..self.nodes.len()).filter(|index| open_edges[*index] == 0).collect();
        let mut order = Vec::new();
        while !ready.is_empty() {
            let next = ready.swap_remove(choose(ready.len()));
            order.push(next);
            for follower in &followers[next] {
                open_edges[*follower] -= 1;
                if open_edges[*follower] == 0 {
                    ready.push(*follower);
                }
            }
        }
        order
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        for flag in &self.flags {
            flag.store(true, Release);
        }
    }
}
