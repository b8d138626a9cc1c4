//! Holds the newest element of ETMv4 back until it is certain (IHI 0064, section 5.3).
//!
//! No Cortex-M has more than one uncommitted element, so the next one makes it certain too.

use super::Walker;
use crate::v4::{Atoms, Exception, Packet};
use crate::{Code, GapCause, Reason, Step};

/// What the walk acts on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Element {
    Atom(bool),
    Exception(Exception, bool),
    ExceptionReturn,
    Address(u32),
    #[default]
    TraceInfo,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Speculation {
    /// The newest element, and the packets that have come after it.
    waiting: [Element; 8],
    count: usize,
    /// The core has been seen to commit, so an element is not certain without that.
    has_commits: bool,
}

impl Walker {
    /// Takes the next packet of ETMv4, and passes the steps that it settles to `visit`.
    #[inline(always)]
    pub fn take_v4(&mut self, packet: Packet, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        match packet {
            Packet::Atoms(atoms) => self.add_atoms(atoms, code, visit),
            Packet::Address(address) => self.queue(Element::Address(address), code, visit),
            _ => self.take_rare_v4(packet, code, visit),
        }
    }

    /// Marks a place where bytes of ETMv4 were lost. The walk goes on after the next trace info.
    pub fn gap_v4(&mut self, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        self.break_off(GapCause::Damage, code, visit);
        self.waypoints.has_info = false;
    }

    /// Ends a stream of ETMv4, and passes its last steps on.
    pub fn finish_v4(&mut self, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        self.commit(code, visit);
        self.pause(GapCause::Damage, visit);
        *self = Self::new();
    }

    #[inline(always)]
    fn add_atoms(&mut self, atoms: Atoms, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        let Some(last) = atoms.count.checked_sub(1) else { return };
        self.commit(code, visit);
        self.waypoints(Atoms { count: last, ..atoms }, code, visit);
        self.hold(Element::Atom(atoms.taken >> last & 1 == 1));
    }

    #[inline(always)]
    fn hold(&mut self, element: Element) {
        (self.speculation.waiting[0], self.speculation.count) = (element, 1);
    }

    /// Takes what is no element, and stands or falls with the one before it.
    #[inline(always)]
    fn queue(&mut self, element: Element, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        let Speculation { waiting, count, .. } = &mut self.speculation;
        let is_alone = *count == 0;
        waiting[*count] = element;
        *count += 1;
        if is_alone || *count == waiting.len() {
            self.commit(code, visit);
        }
    }

    #[inline(never)]
    fn commit(&mut self, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        for place in 0..core::mem::take(&mut self.speculation.count) {
            self.follow_element(self.speculation.waiting[place], code, visit);
        }
    }

    /// Drops what has come after the first `kept` that wait. A trace info still holds.
    fn drop_waiting(&mut self, kept: usize, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        let Speculation { waiting, count, .. } = &mut self.speculation;
        let dropped = waiting.get(kept..*count).unwrap_or_default();
        let had_info = dropped.iter().any(|it| matches!(it, Element::TraceInfo));
        *count = kept.min(*count);
        if had_info {
            self.queue(Element::TraceInfo, code, visit);
        }
    }

    fn break_off(&mut self, gap: GapCause, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        if self.speculation.has_commits {
            self.drop_waiting(0, code, visit);
        }
        self.commit(code, visit);
        self.pause(gap, visit);
        // Trace that is switched off for good has no gap.
        if gap != GapCause::Restart(Reason::Enabled) {
            self.waypoints.gap.take().into_iter().for_each(|gap| visit(Step::Gap(gap)));
        }
    }

    fn cancel(
        &mut self,
        count: u32,
        mispredicts: bool,
        code: &mut impl Code,
        visit: &mut impl FnMut(Step),
    ) {
        let Speculation { waiting: [newest, ..], count: waiting, .. } = &mut self.speculation;
        match (count, mispredicts, newest) {
            (0, false, _) => {}
            (1, false, _) if *waiting > 0 => self.drop_waiting(0, code, visit),
            (0, true, Element::Atom(is_taken)) if *waiting > 0 => {
                *is_taken = !*is_taken;
                self.drop_waiting(1, code, visit);
            }
            // It takes back what has been followed, or what came before the walk began.
            _ => self.break_off(GapCause::Damage, code, visit),
        }
    }

    #[inline(never)]
    fn take_rare_v4(&mut self, packet: Packet, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        match packet {
            Packet::Exception { exception, is_at_target } => {
                self.commit(code, visit);
                self.hold(Element::Exception(exception, is_at_target));
            }
            Packet::ExceptionReturn => {
                self.commit(code, visit);
                self.hold(Element::ExceptionReturn);
            }
            Packet::Commit(1..) | Packet::CycleCount { commits: 1.., .. } => {
                self.speculation.has_commits = true;
                self.commit(code, visit);
            }
            Packet::Cancel { atoms, count, mispredicts } => {
                self.speculation.has_commits = true;
                let own = count.min(atoms.count.into());
                self.add_atoms(Atoms { count: atoms.count - own as u8, ..atoms }, code, visit);
                self.cancel(count - own, mispredicts, code, visit);
            }
            Packet::TraceInfo { uncommitted, .. } => {
                self.speculation.has_commits |= uncommitted > 0;
                self.queue(Element::TraceInfo, code, visit);
            }
            Packet::TraceOn => {
                self.commit(code, visit);
                self.pause(GapCause::Restart(Reason::Enabled), visit);
            }
            Packet::Discard => self.break_off(GapCause::Restart(Reason::Enabled), code, visit),
            Packet::Overflow => self.break_off(GapCause::Restart(Reason::Overflow), code, visit),
            Packet::Unknown { .. } => self.gap_v4(code, visit),
            _ => {}
        }
    }
}
