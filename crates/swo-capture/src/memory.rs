//! Reads of the target's memory, made while a probe captures.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::setup::registers::{ITM_TCR, TCR_TSENA};

/// The most bytes in one read, which keeps it short beside the capture.
const LONGEST_READ: usize = 256;
/// Code, RAM and external RAM, in Arm's memory map. Reading a peripheral can change it.
const PLAIN_MEMORY: [Range<u64>; 2] = [0..0x4000_0000, 0x6000_0000..0xa000_0000];

type Read<'a> = &'a mut dyn FnMut(u32, usize) -> Option<Vec<u8>>;
/// It returns whether it is done.
type Job = Box<dyn FnMut(Read<'_>) -> bool + Send>;

/// A way to read the running target's memory, through the probe that captures. It halts nothing.
///
/// Put it in [`Options::memory`](crate::Options::memory), and keep a clone.
#[derive(Clone, Default)]
pub struct TargetMemory(Arc<Mutex<VecDeque<Job>>>);

impl std::fmt::Debug for TargetMemory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "TargetMemory({} waiting)", self.jobs().len())
    }
}

impl TargetMemory {
    fn jobs(&self) -> MutexGuard<'_, VecDeque<Job>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has `job` run on the reading thread, between two reads of trace. It must be quick.
    ///
    /// The job is given a function from an address and a length to the bytes there. That reads at
    /// most 256 bytes and no peripheral. It gives `None` if the read fails, or if the source is no
    /// probe that reaches the target.
    pub fn when_free(
        &self,
        job: impl FnOnce(&mut dyn FnMut(u32, usize) -> Option<Vec<u8>>) + Send + 'static,
    ) {
        let mut job = Some(job);
        self.until_done(move |read| job.take().map(|job| job(read)).is_some());
    }

    /// The same for a job that is run again, after the others, until it returns `true`.
    pub fn until_done(
        &self,
        job: impl FnMut(&mut dyn FnMut(u32, usize) -> Option<Vec<u8>>) -> bool + Send + 'static,
    ) {
        self.jobs().push_back(Box::new(job));
    }

    /// Has the cycles in a timestamp's tick read from the target and passed to `tell`, if it sends
    /// timestamps.
    pub fn read_prescaler(&self, tell: impl FnOnce(u8) + Send + 'static) {
        self.when_free(|read| {
            if let Some(&[flags, divisors]) = read(ITM_TCR.address, 2).as_deref()
                && u32::from(flags) & TCR_TSENA != 0
            {
                tell(1 << (2 * (divisors & 3)));
            }
        });
    }

    /// Runs the oldest job. `read_words` fills its buffer from an aligned address.
    pub(crate) fn serve_one(&self, mut read_words: impl FnMut(u32, &mut [u32]) -> bool) {
        let Some(mut job) = self.jobs().pop_front() else { return };
        let is_done = job(&mut |address, length| {
            let length = length.min(LONGEST_READ);
            let skipped = address as usize % size_of::<u32>();
            let start = address - skipped as u32;
            let mut words = vec![0; (skipped + length).div_ceil(size_of::<u32>())];
            let end = u64::from(start) + size_of_val(&words[..]) as u64;
            let is_plain = |range: &Range<u64>| range.start <= start.into() && end <= range.end;
            let is_harmless =
                PLAIN_MEMORY.iter().any(is_plain) || (start, words.len()) == (ITM_TCR.address, 1);
            let is_read = is_harmless && read_words(start, &mut words);
            let bytes = words.into_iter().flat_map(u32::to_le_bytes);
            is_read.then(|| bytes.skip(skipped).take(length).collect())
        });
        if !is_done {
            self.jobs().push_back(job);
        }
    }
}
