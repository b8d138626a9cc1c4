//! Waits for a trigger, and writes what surrounds it.

use swo_capture::Piece;

use super::output::Output;
use super::reader::Reader;
use super::spool::Spool;
use super::{Error, Run, STEP, Told, UNTIMED};
use crate::analyses::triggers::{Firing, Triggers};
use crate::ground::{Caveat, Code, count, point};
use crate::job::info::{Idle, Origin};
use crate::stream::{Recall, Window};

/// The spool turns no more often than this, so that its checkpoints cost little.
const SHORTEST_SEGMENT: u64 = 64 << 10;
const LONGEST_SEGMENT: u64 = 1 << 30;
const MOST_GAPS: usize = 1 << 16;
/// A stream has shown what it carries after this many bytes, or after this many seconds with some.
const TELLING_BYTES: u64 = 256 << 10;
const TELLING_SECONDS: u64 = 2;
/// Fewer bytes than this may just not have had a timestamp yet.
const FEWEST_BYTES: u64 = 256;
/// The end of a run or a wait that has fired is waited for until that is this many times as long.
const OPEN_FACTOR: u64 = 16;

/// Counts the seconds of a live stream in which its clock has stood still.
#[derive(Default)]
struct Stillness {
    then: Option<u64>,
    seconds: u64,
}

impl Stillness {
    fn add_second(&mut self, now: Option<u64>) {
        let has_moved = std::mem::replace(&mut self.then, now) != now;
        self.seconds = if has_moved { 0 } else { self.seconds + 1 };
    }
}

impl Run<'_> {
    pub(super) fn catch(
        &mut self,
        origin: Origin,
        triggers: Triggers<'_>,
        mut output: Output,
    ) -> Result<(), Error> {
        let first_offset = origin.offset;
        let mut watcher = self.follower(&origin, triggers);
        let mut spool = Spool::new(origin, self.plan.folder());
        let Some(firing) = self.watch(&mut watcher, &mut spool)? else {
            self.tell_doubts(&watcher);
            return Ok(());
        };
        (self.tell)(Told::Fired(&firing));
        let (mut origin, spooled) = spool.replay().map_err(|cause| self.plan.spool_error(cause))?;
        self.tap.rewind(spooled);

        let [before, after, second] = self.plan.margins(self.target.settings.clock);
        let surround = |time: u64, before: u64, after: u64| Window {
            from: time.saturating_sub(before).min(firing.since.unwrap_or(time)),
            to: time.saturating_add(after).saturating_add(1),
        };
        let window = firing.time.map(|time| surround(time, before, after));
        if let Some(window) = window {
            origin = self.approach(origin, window.from)?;
        }
        let first = origin.checkpoint.cycles().map_or(0, |cycles| cycles + 1);
        if window.is_some_and(|window| window.from < first && origin.offset > first_offset) {
            let start = point(first, self.target.settings.clock);
            let message = format!(
                "there was no room for all that came before, so the part begins at {start}"
            );
            (self.tell)(Told::Caveat(&Caveat::new(Code::Limit, message)));
        }
        let close_up = firing
            .time
            .map(|time| surround(time, before.min(second / 1000), after.min(second / 1000)));
        self.outcome.moment = close_up.map(|it| Window { from: it.from.max(first), ..it });
        self.outcome.firing = Some(firing);
        self.outcome.threads = watcher.engine.span().settings.threads;

        let mut writer = self.reader(&origin, window, Recall::Past, Idle);
        let mut still = Stillness::default();
        self.write(&origin, &mut writer, &mut output, |writer, piece| {
            if piece == Piece::Second {
                still.add_second(writer.engine.now());
            }
            let has_stalled =
                still.seconds > after / second || writer.untimed_since(watcher.offset) >= UNTIMED;
            writer.engine.is_done() || has_stalled
        })
    }

    /// Reads until a trigger has fired, or none can any more.
    fn watch(
        &mut self,
        watcher: &mut Reader<Triggers<'_>>,
        spool: &mut Spool,
    ) -> Result<Option<Firing>, Error> {
        let [before, after, _] = self.plan.margins(self.target.settings.clock);
        let reach = before.saturating_add(watcher.engine.analysis.longest_limit());
        let longest = self.plan.max_size.map_or(LONGEST_SEGMENT, |size| size / 4);
        let step = longest.min(STEP as u64) as usize / 4;
        let disarmed = self.target.settings.window.map_or(u64::MAX, |window| window.to);
        let (first_offset, mut seconds) = (watcher.offset, 0);
        let mut still = Stillness::default();
        let mut has_reviewed = false;
        while let Some(piece) = self.next(step)? {
            spool.push(&piece).map_err(|cause| self.plan.spool_error(cause))?;
            watcher.accept(piece.piece());
            watcher.notices.clear();
            let bytes = watcher.offset - first_offset;
            if piece.is_second() && bytes > 0 {
                seconds += 1;
                still.add_second(watcher.engine.now());
            }
            if let Some(firing) = watcher.engine.analysis.firing() {
                let so_far = firing.time.zip(firing.since).map_or(0, |(time, since)| time - since);
                let patience = so_far.saturating_mul(OPEN_FACTOR).max(after);
                let has_waited =
                    watcher.has_reached(firing.time.unwrap_or(0).saturating_add(patience));
                let has_stalled = still.seconds > 0 || watcher.untimed_since(0) >= UNTIMED;
                if !firing.is_open || has_waited || has_stalled || spool.newer.length > 2 * longest
                {
                    return Ok(Some(firing.clone()));
                }
            } else if watcher.has_reached(disarmed) {
                return Ok(None);
            } else if !has_reviewed && (bytes >= TELLING_BYTES || seconds >= TELLING_SECONDS) {
                has_reviewed = true;
                self.review(watcher, bytes)?;
            } else {
                turn_if_due(spool, watcher, reach, longest);
            }
        }
        watcher.drain();
        watcher.engine.finish();
        let firing = watcher.engine.analysis.firing().cloned();
        if firing.is_none() && !has_reviewed {
            self.review(watcher, 0)?;
        }
        Ok(firing)
    }

    /// Says which conditions lack their trace, and gives up if there is no hope after so many `bytes`.
    fn review(&mut self, watcher: &Reader<Triggers<'_>>, bytes: u64) -> Result<(), Error> {
        let triggers = &watcher.engine.analysis;
        let mut warnings = triggers.prospects(self.target.has_probe);
        warnings.extend(watcher.engine.losses().filter(|it| it.code == Code::Noise));
        let last = warnings.pop_if(|_| triggers.is_hopeless() && bytes >= FEWEST_BYTES);
        warnings.iter().for_each(|warning| (self.tell)(Told::Caveat(warning)));
        last.map_or(Ok(()), |reason| Err(Error::Stream(reason)))
    }

    /// Says why the silence of the triggers may prove nothing.
    fn tell_doubts(&mut self, watcher: &Reader<Triggers<'_>>) {
        let doubtful = watcher.engine.analysis.doubtful();
        let message = format!(
            "{} seemed to meet a trigger, but the timestamps were not exact enough to prove it",
            count(doubtful, "length")
        );
        let doubt = (doubtful > 0).then(|| Caveat::new(Code::Timing, message));
        let losses = watcher.engine.losses().map(|lost| Caveat {
            message: format!("nothing is timed across a gap, and the stream had {lost}"),
            ..lost
        });
        let losses = losses.filter(|it| it.code == Code::Gaps);
        doubt.iter().chain(&losses).for_each(|caveat| (self.tell)(Told::Caveat(caveat)));
    }
}

/// The newer segment may become the older once it goes back `reach` cycles, or is `longest` bytes long.
fn turn_if_due(spool: &mut Spool, watcher: &Reader<Triggers<'_>>, reach: u64, longest: u64) {
    let segment = &spool.newer;
    let start = segment.origin.checkpoint.cycles().unwrap_or(0);
    let has_reach = watcher.has_reached(start.saturating_add(reach).saturating_add(1));
    let is_full = segment.length >= longest || segment.gaps.len() >= MOST_GAPS;
    let has_no_time = watcher.untimed_since(segment.origin.offset) >= UNTIMED;
    if has_reach && segment.length >= SHORTEST_SEGMENT || is_full || has_no_time {
        watcher.here().into_iter().for_each(|here| spool.turn(here));
    }
}
