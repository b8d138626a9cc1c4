//! Follows the certain elements of ETMv4 through the code (IHI 0064, appendix A).

use super::speculation::Element;
use super::{Held, IT_BLOCK, Walker, follow};
use crate::v4::{Atoms, Exception};
use crate::{Code, Flow, GapCause, Ran, Reason, Sign, Step};

/// No ETM's return stack is deeper.
const RETURNS: usize = 16;
/// An address from here on is no place in the program. A tail chain has one as its return address.
const NOWHERE: u32 = 0xffff_ff00;

#[derive(Clone, Debug, Default)]
pub(super) struct Waypoints {
    /// Addresses can be understood, as a trace info has come since the start or the last loss.
    pub(super) has_info: bool,
    /// Why the walk has stopped. That is a gap once it goes on.
    pub(super) gap: Option<GapCause>,
    /// The exception whose return address comes next, and whether nothing ran before it.
    exception: Option<(Exception, bool)>,
    /// The entry whose handler's address comes next.
    entry: Option<Step>,
    /// The return addresses of the latest calls, in a ring.
    returns: [u32; RETURNS],
    top: usize,
    depth: usize,
}

impl Waypoints {
    #[inline(always)]
    fn push(&mut self, address: u32) {
        self.top = (self.top + 1) % RETURNS;
        self.returns[self.top] = address;
        self.depth = RETURNS.min(self.depth + 1);
    }

    fn pop(&mut self) -> Option<u32> {
        self.depth = self.depth.checked_sub(1)?;
        let address = self.returns[self.top];
        self.top = (self.top + RETURNS - 1) % RETURNS;
        Some(address)
    }
}

/// How many instructions from `address` on an IT before it makes conditional. Half of a wide instruction may
/// pass for an IT, which claims less and never more.
fn rest_of_it_block(address: u32, code: &mut impl Code) -> u8 {
    let rest = |distance: u32| {
        let mut at = address.checked_sub(2 * distance)?;
        let Flow::IfThen(mut count) = code.instruction(at)?.flow else { return None };
        at += 2;
        while at < address {
            (at, count) =
                (at.checked_add(code.instruction(at)?.length.into())?, count.checked_sub(1)?);
        }
        (at == address).then_some(count)
    };
    (1..2 * u32::from(IT_BLOCK)).filter_map(rest).max().unwrap_or(0)
}

impl Walker {
    #[inline(always)]
    pub(super) fn follow_element(
        &mut self,
        element: Element,
        code: &mut impl Code,
        visit: &mut impl FnMut(Step),
    ) {
        match element {
            Element::Atom(is_taken) => {
                self.waypoints(Atoms { count: 1, taken: is_taken.into() }, code, visit)
            }
            Element::Address(to) if self.waypoints.exception.is_none() => match &mut self.held {
                Held::Ran(ran) if ran.next.is_none_or(|next| next == to) => {
                    (ran.next, self.pc) = (Some(to), Some(to));
                    self.release(visit);
                }
                _ => self.go_to(to, code, visit),
            },
            Element::Address(resume) => self.interrupt(resume, code, visit),
            Element::Exception(exception, is_at_target) => {
                self.waypoints.exception = Some((exception, is_at_target))
            }
            Element::ExceptionReturn => {
                self.release(visit);
                (self.pc, self.is_leaving) = (None, self.is_flowing);
            }
            Element::TraceInfo => (self.waypoints.has_info, self.waypoints.depth) = (true, 0),
        }
    }

    /// Stops the walk until the next address.
    pub(super) fn pause(&mut self, gap: GapCause, visit: &mut impl FnMut(Step)) {
        self.release(visit);
        self.waypoints.entry.take().into_iter().for_each(visit);
        if core::mem::take(&mut self.is_flowing) {
            self.waypoints.gap = Some(gap);
        }
        (self.pc, self.is_leaving, self.waypoints.exception, self.waypoints.depth) =
            (None, false, None, 0);
    }

    /// Runs on to as many waypoints as there are `atoms`. The last is held, as an address may follow.
    #[inline(always)]
    pub(super) fn waypoints(
        &mut self,
        atoms: Atoms,
        code: &mut impl Code,
        visit: &mut impl FnMut(Step),
    ) {
        for is_taken in atoms.iter() {
            let Some(mut address) = self.pc.or_else(|| self.unspoken_return(visit)) else {
                self.unplaced_waypoint(visit);
                continue;
            };
            self.release(visit);
            let mut conditional = self.conditional;
            loop {
                let Some(instruction) = code.instruction(address) else {
                    (self.pc, self.is_outside) = (None, true);
                    self.unplaced_waypoint(visit);
                    break;
                };
                let mut ran = Ran {
                    address,
                    instruction,
                    is_executed: true,
                    is_uncertain: false,
                    next: None,
                };
                if instruction.flow.is_waypoint() {
                    ran.is_executed = is_taken;
                    ran.next = follow(&ran, &mut conditional, visit);
                    if is_taken && matches!(instruction.flow, Flow::Call(_) | Flow::IndirectCall) {
                        self.waypoints.push(ran.end());
                    }
                    (self.pc, self.held, self.conditional) = (ran.next, Held::Ran(ran), 0);
                    break;
                }
                address = pass(ran, &mut conditional, visit);
            }
        }
    }

    /// An indirect branch for which no address has come has led to the top of the return stack.
    #[inline(never)]
    fn unspoken_return(&mut self, visit: &mut impl FnMut(Step)) -> Option<u32> {
        let Held::Ran(ran) = &mut self.held else { return None };
        // An indirect call has pushed its own return address on top of its target.
        let own =
            (ran.instruction.flow == Flow::IndirectCall).then(|| self.waypoints.pop()).flatten();
        self.pc = self.waypoints.pop();
        ran.next = self.pc;
        own.into_iter().for_each(|address| self.waypoints.push(address));
        self.release(visit);
        if self.pc.is_none() {
            visit(Step::Mismatch(Sign::MissingBranch));
        }
        self.pc
    }

    /// It stands for at least one instruction.
    #[inline(never)]
    fn unplaced_waypoint(&mut self, visit: &mut impl FnMut(Step)) {
        let entry = self.waypoints.entry.take();
        entry.into_iter().for_each(&mut *visit);
        if core::mem::take(&mut self.is_leaving) || entry.is_some() {
            visit(Step::Mismatch(Sign::MissingBranch));
        }
        if self.is_flowing {
            visit(Step::Unplaced { is_outside: self.is_outside });
        }
    }

    /// The trace says that the program is at `to`.
    #[inline(never)]
    fn go_to(&mut self, to: u32, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        if let Held::Ran(ran) = &mut self.held {
            ran.next = ran.next.or(Some(to));
        }
        self.release(visit);
        let may_be_chained = to >= NOWHERE && (self.is_leaving || !self.is_flowing);
        if !self.waypoints.has_info || may_be_chained || self.pc == Some(to) {
            return;
        } else if !core::mem::replace(&mut self.is_flowing, true) {
            self.waypoints.gap.take().into_iter().for_each(|gap| visit(Step::Gap(gap)));
            visit(Step::Start(to));
        } else if let Some(Step::Enter { number, resume, is_tail_chain, .. }) =
            self.waypoints.entry.take()
        {
            visit(Step::Enter { number, handler: to, resume, is_tail_chain });
        } else if self.is_leaving {
            visit(Step::Exit(to));
        } else if self.pc.is_some() {
            visit(Step::Mismatch(Sign::StrayBranch));
        }
        self.land(to);
        self.conditional = rest_of_it_block(to, code);
    }

    /// Runs on to `end`, which must come before any waypoint. It may lie inside an instruction.
    fn run_up_to(&mut self, end: u32, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        let Some(mut address) = self.pc.or_else(|| self.unspoken_return(visit)) else { return };
        self.release(visit);
        while address != end {
            match code.instruction(address).filter(|it| address < end && !it.flow.is_waypoint()) {
                Some(instruction) if end - address < instruction.length.into() => break,
                Some(instruction) => {
                    let ran = Ran {
                        address,
                        instruction,
                        is_executed: true,
                        is_uncertain: false,
                        next: None,
                    };
                    address = pass(ran, &mut self.conditional, visit);
                }
                None if code.instruction(address).is_none() => {
                    return visit(Step::Unplaced { is_outside: true });
                }
                None => return visit(Step::Mismatch(Sign::WrongAddress)),
            }
        }
    }

    /// Takes the exception that has been announced, which will return to `resume`.
    #[inline(never)]
    fn interrupt(&mut self, resume: u32, code: &mut impl Code, visit: &mut impl FnMut(Step)) {
        let Some((exception, is_at_target)) = self.waypoints.exception.take() else { return };
        let is_tail_chain = resume >= NOWHERE && (self.is_leaving || !self.is_flowing);
        if exception == Exception::Reset {
            return self.pause(GapCause::Restart(Reason::Enabled), visit);
        } else if is_at_target
            || self.is_leaving
            || !self.is_flowing
            || self.waypoints.entry.is_some()
        {
            self.go_to(resume, code, visit);
        } else {
            self.run_up_to(resume, code, visit);
        }
        match exception {
            _ if !self.is_flowing => {}
            Exception::Number(number) => {
                let resume = (!is_tail_chain).then_some(resume);
                let handler = Step::UNKNOWN_HANDLER;
                self.waypoints.entry = Some(Step::Enter { number, handler, resume, is_tail_chain });
                (self.pc, self.is_leaving) = (None, false);
            }
            Exception::LazyStacking => self.pc = Some(resume),
            Exception::Lockup => {
                visit(Step::Lockup(resume));
                self.pause(GapCause::Restart(Reason::Enabled), visit);
            }
            _ => self.pause(GapCause::Restart(Reason::Resumed), visit),
        }
    }
}

/// Tells of an instruction that is no waypoint, and returns the address of the next.
#[inline(always)]
fn pass(ran: Ran, conditional: &mut u8, visit: &mut impl FnMut(Step)) -> u32 {
    let is_uncertain = *conditional > 0;
    *conditional = match ran.instruction.flow {
        Flow::IfThen(count) => count,
        _ => conditional.saturating_sub(1),
    };
    visit(Step::Ran(Ran { is_uncertain, next: Some(ran.end()), ..ran }));
    ran.end()
}
