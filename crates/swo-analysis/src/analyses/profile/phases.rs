//! Notices samples that are taken in step with a handler.
//!
//! If a few periods of a handler last just as long as a few sampling intervals, the same points of
//! its period are sampled again and again. More samples then make a share no more exact.

use super::counts::Key;

/// So many entries of each handler are looked at.
const MOST_ENTRIES: usize = 1024;

/// So many samples are kept, to see at which points of a period each row is found.
const MOST_SAMPLES: usize = 8192;

/// Late entries may break a pattern at one place in this many.
const ENTRIES_PER_BREAK: usize = 8;

/// A pattern that drifts by more samples than this has moved on to other points of the period.
const MOST_DRIFT: u64 = 2;

/// A pattern must come this often to be no chance.
const REPEATS: usize = 8;

/// A pattern of more periods than this has phases enough, unless the handler outpaces the samples.
const LONGEST_PATTERN: usize = 128;

/// A smaller error than this, which is that of 100 phases, counts as sampling error.
pub(super) const NOTABLE_ERROR: f64 = 0.008;

/// Only so many of the worst locks are looked into.
const MOST_LOCKS: usize = 8;

#[derive(Clone, Debug, Default)]
struct Beats {
    /// For each of the first entries, the number of samples before it.
    samples: Vec<u64>,
    /// A gap came after those.
    is_closed: bool,
    entries: u64,
}

/// The step between a handler and the samples.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lock {
    pub(super) exception: u16,
    /// The periods after which the samples fall on the same points again.
    periods: u64,
    /// How many points of the handler's period are ever sampled.
    pub(super) phases: u64,
    /// How far a share may be off for that.
    pub(super) error: f64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Phases {
    /// By exception number, up to the highest that has been entered.
    beats: Vec<Beats>,
    /// The samples from the first entry on, with no gap among them, and how many more are wanted.
    pub(super) samples: Vec<Key>,
    room: usize,
}

/// Two jumps of these heights can each lie anywhere between two phases. Together they gain or lose
/// no more phases than this, 95 times in 100.
fn phases_off(a: f64, b: f64) -> f64 {
    (a + b) / 2.0 - (0.05 * a * b).sqrt()
}

impl Lock {
    /// How far the share of a row may be off, given the places of its samples among the `kept`
    /// ones.
    ///
    /// Where a row's share jumps from one sampled point of the period to the next, it is not known
    /// where between the two that happens. Code that is not in step has no such jumps.
    pub(super) fn error_of(&self, places: &[usize], kept: usize) -> f64 {
        let per_phase = kept as f64 / self.phases as f64;
        if per_phase < REPEATS as f64 {
            return self.error;
        }
        let mut shares = vec![0.0; self.phases as usize];
        for &place in places {
            shares[(place as u64 * self.periods % self.phases) as usize] += 1.0 / per_phase;
        }
        let jumps = shares
            .iter()
            .zip(shares.iter().cycle().skip(1))
            .map(|(a, b): (&f64, &f64)| (a - b).abs());
        let greatest = jumps.clone().fold(0.0, f64::max);
        let others =
            (jumps.map(|jump| jump * jump).sum::<f64>() - greatest * greatest).max(0.0).sqrt();
        // With one phase there is no next to compare with.
        let part = if self.phases == 1 {
            1.0
        } else {
            phases_off(greatest, others) / phases_off(1.0, 1.0)
        };
        self.error * part.min(1.0)
    }
}

impl Beats {
    /// The samples in this many `periods`, if they are nearly always the same.
    fn samples_in(&self, periods: usize) -> Option<u64> {
        let counts =
            || self.samples.iter().zip(&self.samples[periods..]).map(|(then, now)| now - then);
        let mut probes: Vec<u64> = counts().step_by(self.samples.len() / REPEATS).collect();
        probes.sort_unstable();
        let usual = *probes.get(probes.len() / 2)?;
        let (mut breaks, mut drift) = (0, 0_i64);
        for count in counts().filter(|&count| count != usual) {
            breaks += 1;
            // A late entry shortens one count as much as it lengthens another.
            drift += i64::from(count == usual + 1) - i64::from(count + 1 == usual);
            if breaks > self.samples.len() / ENTRIES_PER_BREAK {
                return None;
            }
        }
        (usual > 0 && drift.unsigned_abs() <= MOST_DRIFT).then_some(usual)
    }

    fn lock(&self, exception: u16, all_samples: u64) -> Option<Lock> {
        let mut patterns = 1..=LONGEST_PATTERN.min(self.samples.len() / REPEATS);
        let (periods, phases) =
            patterns.find_map(|periods| Some((periods, self.samples_in(periods)?)))?;
        // A handler that ran for a part of the stream has spoiled only that part.
        let in_step = self.entries as f64 * phases as f64 / periods as f64;
        let part = (in_step / all_samples.max(1) as f64).min(1.0);
        Some(Lock {
            exception,
            periods: periods as u64,
            phases,
            error: part * phases_off(1.0, 1.0) / phases as f64,
        })
    }
}

impl Phases {
    /// The handler of `exception` is entered after this many `samples`.
    pub(super) fn enter(&mut self, exception: u16, samples: u64) {
        if self.beats.is_empty() {
            self.room = MOST_SAMPLES;
        }
        let index = usize::from(exception);
        if self.beats.len() <= index {
            self.beats.resize(index + 1, Beats::default());
        }
        let beats = &mut self.beats[index];
        beats.entries += 1;
        if !beats.is_closed && beats.samples.len() < MOST_ENTRIES {
            beats.samples.push(samples);
        }
    }

    #[inline(always)]
    pub(super) fn sample(&mut self, key: Key) {
        if self.room > 0 {
            self.keep(key);
        }
    }

    #[cold]
    #[inline(never)]
    fn keep(&mut self, key: Key) {
        self.room -= 1;
        self.samples.push(key);
    }

    /// Keeps what is enough to judge by, and begins again with the rest.
    pub(super) fn gap(&mut self) {
        self.room = 0;
        for beats in self.beats.iter_mut().filter(|beats| !beats.is_closed) {
            beats.is_closed = beats.samples.len() >= REPEATS * REPEATS;
            if !beats.is_closed {
                beats.samples.clear();
            }
        }
    }

    /// The locks that spoil a profile of this many `samples`, the worst first.
    pub(super) fn locks(&self, samples: u64) -> Vec<Lock> {
        let locks =
            (0..).zip(&self.beats).filter_map(|(exception, beats)| beats.lock(exception, samples));
        let mut locks: Vec<Lock> = locks.collect();
        locks.sort_by(|a, b| b.error.total_cmp(&a.error));
        locks.truncate(MOST_LOCKS);
        locks
    }
}
