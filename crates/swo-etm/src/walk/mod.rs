//! Follows packets through the code (IHI 0014, chapter 4).
//!
//! In ETMv3, every instruction has exactly one atom. The last instruction is held back, because the next
//! packet may cancel it or say where it led.

mod speculation;
mod waypoints;

use self::speculation::Speculation;
use self::waypoints::Waypoints;
use crate::{Atoms, Code, Exception, Flow, GapCause, Packet, Ran, Reason, Sign, Step};

/// The most instructions that one IT makes conditional.
const IT_BLOCK: u8 = 4;
/// A cancelled instruction is remembered through this many nested handlers.
const DEEPEST: usize = 16;

/// Turns packets into the [`Step`]s of the program.
#[derive(Clone, Debug, Default)]
pub struct Walker {
    /// An address has come since the start or the last loss.
    is_flowing: bool,
    /// The address of the next instruction, if that is known.
    pc: Option<u32>,
    held: Held,
    /// How many of the next instructions an IT may have made conditional.
    conditional: u8,
    /// The last packet was an exception exit.
    is_leaving: bool,
    /// The walk has left the code, and no address has come since.
    is_outside: bool,
    /// What each open exception has cancelled, the innermost first.
    cancelled: [Option<Ran>; DEEPEST],
    /// What only ETMv4 needs.
    speculation: Speculation,
    waypoints: Waypoints,
}

#[derive(Clone, Copy, Debug, Default)]
enum Held {
    #[default]
    Nothing,
    Ran(Ran),
    Unplaced,
}

/// Where `ran` leads, if the code alone says. `conditional` counts the rest of an IT block down.
#[inline(always)]
fn follow(ran: &Ran, conditional: &mut u8, visit: &mut impl FnMut(Step)) -> Option<u32> {
    let is_in_it_block = *conditional > 0;
    *conditional = conditional.saturating_sub(1);
    match ran.instruction.flow {
        Flow::ConditionalJump(to) => Some(if ran.is_executed { to } else { ran.end() }),
        _ if !ran.is_executed => {
            if !is_in_it_block {
                visit(Step::Mismatch(Sign::Unconditional));
            }
            Some(ran.end())
        }
        Flow::Next | Flow::Barrier => Some(ran.end()),
        Flow::IfThen(count) => {
            *conditional = count;
            Some(ran.end())
        }
        Flow::Jump(to) | Flow::Call(to) => Some(to),
        Flow::IndirectCall | Flow::Return | Flow::IndirectJump => None,
    }
}

impl Walker {
    /// A walker at the start of a stream.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the next packet of ETMv3, and passes the steps that it settles to `visit`.
    #[inline(always)]
    pub fn take(&mut self, packet: Packet, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        match packet {
            Packet::Atoms(atoms) => self.atoms(atoms, code, visit),
            Packet::Branch { address: Some(to), exception: None }
                if self.is_flowing && !self.is_leaving =>
            {
                self.branch(to, visit);
            }
            _ => self.take_rare(packet, visit),
        }
    }

    /// Marks a place where bytes were lost. The walk goes on at the next I-sync.
    pub fn gap(&mut self, visit: &mut impl FnMut(Step)) {
        self.stop(GapCause::Damage, visit);
    }

    /// Ends the stream, and passes the last instruction on.
    pub fn finish(&mut self, visit: &mut impl FnMut(Step)) {
        self.release(visit);
        *self = Self::new();
    }

    #[inline(always)]
    fn release(&mut self, visit: &mut impl FnMut(Step)) {
        match core::mem::take(&mut self.held) {
            Held::Ran(ran) => visit(Step::Ran(ran)),
            Held::Unplaced => visit(Step::Unplaced { is_outside: self.is_outside }),
            Held::Nothing => {}
        }
    }

    /// Only the last one is held, so the others are followed with the state in registers.
    #[inline(always)]
    fn atoms(&mut self, atoms: Atoms, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        let mut fates = atoms.iter();
        if let Some(mut address) = self.pc.filter(|_| fates.len() > 0) {
            self.release(visit);
            let mut conditional = self.conditional;
            while let Some(instruction) = code.instruction(address)
                && let Some(is_executed) = fates.next()
            {
                let mut ran =
                    Ran { address, instruction, is_executed, is_uncertain: false, next: None };
                ran.next = follow(&ran, &mut conditional, visit);
                let Some(next) = ran.next.filter(|_| fates.len() > 0) else {
                    self.pc = ran.next;
                    self.held = Held::Ran(ran);
                    break;
                };
                visit(Step::Ran(ran));
                address = next;
            }
            self.conditional = conditional;
        }
        fates.for_each(|_| self.unplaced_atom(visit));
    }

    #[inline(never)]
    fn unplaced_atom(&mut self, visit: &mut impl FnMut(Step)) {
        let lacks_branch = self.awaits_branch();
        self.release(visit);
        if lacks_branch {
            visit(Step::Mismatch(Sign::MissingBranch));
        }
        self.is_leaving = false;
        self.is_outside |= self.pc.take().is_some();
        self.held = Held::Unplaced;
    }

    /// Whether only a branch packet can say where the program goes on.
    fn awaits_branch(&self) -> bool {
        self.is_leaving || matches!(self.held, Held::Ran(Ran { next: None, .. }))
    }

    /// Goes to `address`, where the state of an IT block may be anything.
    fn land(&mut self, address: u32) {
        self.pc = Some(address);
        self.conditional = IT_BLOCK;
        self.is_outside = false;
        self.is_leaving = false;
    }

    #[inline(always)]
    fn branch(&mut self, to: u32, visit: &mut impl FnMut(Step)) {
        match &mut self.held {
            Held::Ran(ran) if ran.next.is_none_or(|next| next == to) => {
                ran.next = Some(to);
                self.pc = Some(to);
                self.release(visit);
            }
            _ => self.resynchronize(to, Sign::StrayBranch, visit),
        }
    }

    /// The trace says that the program is at `address`, which the walk may not have expected.
    #[inline(never)]
    fn resynchronize(&mut self, address: u32, sign: Sign, visit: &mut impl FnMut(Step)) {
        self.release(visit);
        if self.pc.is_some_and(|pc| pc != address) {
            visit(Step::Mismatch(sign));
        }
        self.land(address);
    }

    #[inline(never)]
    fn take_rare(&mut self, packet: Packet, visit: &mut impl FnMut(Step)) {
        match packet {
            Packet::ISync { address, reason } => self.i_sync(address, reason, visit),
            Packet::Unknown { .. } => self.stop(GapCause::Damage, visit),
            Packet::Branch { address: Some(address), exception } if self.is_flowing => {
                match exception {
                    Some(exception) => self.enter(address, exception, visit),
                    None => self.exit(address, visit),
                }
            }
            Packet::Branch { exception: Some(Exception { cancels: true, .. }), .. } => {
                self.held = Held::Nothing
            }
            Packet::ExceptionExit => {
                self.release(visit);
                self.pc = None;
                self.is_leaving = self.is_flowing;
            }
            _ => {}
        }
    }

    fn stop(&mut self, gap: GapCause, visit: &mut impl FnMut(Step)) {
        let was_flowing = self.is_flowing;
        self.finish(visit);
        if was_flowing {
            visit(Step::Gap(gap));
        }
    }

    fn i_sync(&mut self, address: u32, reason: Reason, visit: &mut impl FnMut(Step)) {
        if reason != Reason::Periodic || !self.is_flowing {
            self.stop(GapCause::Restart(reason), visit);
            self.is_flowing = true;
            self.land(address);
            return visit(Step::Start(address));
        }
        // If it only confirms the walk, or a branch is about to, the last instruction stays held.
        if self.pc != Some(address) && !self.awaits_branch() {
            self.resynchronize(address, Sign::WrongAddress, visit);
        }
    }

    fn enter(&mut self, handler: u32, exception: Exception, visit: &mut impl FnMut(Step)) {
        let mut cancelled = None;
        if exception.cancels
            && let Held::Ran(ran) = core::mem::take(&mut self.held)
        {
            self.pc = Some(ran.address);
            cancelled = Some(ran);
        }
        self.release(visit);
        let is_tail_chain = self.is_leaving;
        if !is_tail_chain {
            self.cancelled.rotate_right(1);
            self.cancelled[0] = cancelled;
        }
        visit(Step::Enter { number: exception.number, handler, resume: self.pc, is_tail_chain });
        self.land(handler);
    }

    fn exit(&mut self, to: u32, visit: &mut impl FnMut(Step)) {
        let cancelled = self.cancelled[0].take();
        self.cancelled.rotate_left(1);
        // The core may go on with an interrupted LDM or STM, which then has no second atom.
        match cancelled.filter(|ran| !ran.instruction.flow.is_branch() && ran.end() == to) {
            Some(ran) => {
                visit(Step::Exit(ran.address));
                visit(Step::Ran(ran));
            }
            None => visit(Step::Exit(to)),
        }
        self.land(to);
    }
}
