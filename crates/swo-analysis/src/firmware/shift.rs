//! Whether code has moved since the ELF file was built. A core is only ever found where an
//! instruction begins, and in another build many of those are at other addresses.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swo::ExceptionNumber;

use super::symbols::{Image, Owned};

/// Damage that went unnoticed can put up to this many samples where no code runs.
pub(super) const STRAY_PERCENT: u64 = 1;
/// In a short capture, this many stray samples are over that share and still prove nothing.
pub(super) const STRAY_SAMPLES: u64 = 2;
/// Samples are uneven if they share an address this many times as often as chance has it, and that
/// is this many standard deviations more.
const UNEVEN: f64 = 1.25;
const DEVIATIONS: f64 = 5.0;
/// Code that has moved shows at many addresses, so it takes at least this many.
const TELLING_ADDRESSES: usize = 3;
/// It takes this many instructions that access a variable from the wrong place.
const TELLING_ACCESSES: u64 = 2;

/// How a core was found to be at some address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Seen {
    /// With the exception that was running, if that is known.
    Sample(Option<ExceptionNumber>),
    /// The packet of a watched access may be sent after the handler that made it has ended.
    Access,
}

/// Where a core was found, how, and how often.
pub(crate) type Sighting = (u32, Seen, u64);

/// Knows where instructions begin, for each function that it has been asked about.
#[derive(Debug, Default)]
pub(crate) struct Starts(FxHashMap<u64, Option<Vec<u64>>>);

impl Starts {
    /// Whether `pc` is in `function`, but at none of its instructions.
    pub(crate) fn misses(&mut self, (image, function): Owned<'_>, pc: u32) -> bool {
        let starts =
            self.0.entry(function.address).or_insert_with(|| image.instruction_starts(function));
        starts.as_ref().is_some_and(|starts| starts.binary_search(&u64::from(pc & !1)).is_err())
    }
}

/// The samples in one function.
#[derive(Default)]
struct Samples {
    halfwords: u64,
    /// By address: how many, and whether no instruction begins there.
    counts: FxHashMap<u32, (u64, bool)>,
}

impl Samples {
    fn all(&self) -> impl Iterator<Item = u64> {
        self.counts.values().map(|&(count, _)| count)
    }

    fn strays(&self) -> impl Iterator<Item = u64> {
        self.counts.values().filter(|(_, is_stray)| *is_stray).map(|&(count, _)| count)
    }
}

/// What has been seen in the functions of one ELF file.
#[derive(Default)]
struct Evidence {
    functions: FxHashMap<u64, Samples>,
    accesses: u64,
    /// Of those: the ones from where no instruction begins, and how many such places have several.
    stray_accesses: u64,
    stray_places: u64,
}

fn is_beyond_damage(stray: u64, all: u64) -> bool {
    stray > STRAY_SAMPLES && stray.saturating_mul(100) > all.saturating_mul(STRAY_PERCENT)
}

impl Evidence {
    /// A simulator may know only the function, and pick any halfword in it. Real code is sampled
    /// again and again at the same ones. So this counts the pairs of samples that share an address.
    fn is_uneven(&self) -> bool {
        // A stream that is played many times over has no more evidence than once.
        let unit = self.functions.values().flat_map(Samples::all).min().unwrap_or(1).max(1) as f64;
        let pairs = |count: u64| count as f64 / unit * (count as f64 / unit - 1.0) / 2.0;
        let (mut seen, mut by_chance) = (0.0, 0.0);
        for samples in self.functions.values().filter(|it| it.strays().next().is_some()) {
            seen += samples.all().map(pairs).sum::<f64>();
            by_chance += pairs(samples.all().sum()) / samples.halfwords.max(1) as f64;
        }
        seen > UNEVEN * by_chance && seen > by_chance + DEVIATIONS * (1.0 + by_chance.sqrt())
    }

    /// How many samples are stray, and whether code has moved.
    fn verdict(&self) -> (u64, bool) {
        let strays = || self.functions.values().flat_map(Samples::strays);
        let stray = strays().sum();
        let all = self.functions.values().flat_map(Samples::all).sum();
        if is_beyond_damage(stray, all) && strays().count() >= TELLING_ADDRESSES && self.is_uneven()
        {
            return (stray, true);
        }
        let by_accesses = self.stray_places >= TELLING_ACCESSES
            && is_beyond_damage(self.stray_accesses, self.accesses);
        (if by_accesses { stray + self.stray_accesses } else { stray }, by_accesses)
    }
}

/// Each file is judged alone, so a stale bootloader shows even if the application has most samples.
#[derive(Default)]
pub(super) struct Shift {
    starts: Starts,
    files: FxHashMap<*const Image, Evidence>,
}

impl Shift {
    pub(super) fn add(&mut self, owner: Owned<'_>, (pc, seen, count): Sighting) {
        let is_stray = self.starts.misses(owner, pc);
        let file = self.files.entry(owner.0).or_default();
        if seen == Seen::Access {
            file.accesses += count;
            file.stray_accesses += if is_stray { count } else { 0 };
            file.stray_places += u64::from(is_stray && count > STRAY_SAMPLES);
        } else {
            let samples = file.functions.entry(owner.1.address).or_default();
            samples.halfwords = owner.1.size / 2;
            samples.counts.entry(pc & !1).or_insert((0, is_stray)).0 += count;
        }
    }

    /// For the file that fits worst: how many PCs are stray, and whether its code has moved.
    pub(super) fn verdict(&self) -> (u64, bool) {
        self.files
            .values()
            .map(Evidence::verdict)
            .max_by_key(|&(stray, has_moved)| (has_moved, stray))
            .unwrap_or_default()
    }
}
