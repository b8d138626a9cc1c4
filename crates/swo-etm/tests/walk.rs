//! Thumb instructions, and the walk through them.

use swo_etm::{Atoms, Exception, Flow, Instruction, Packet, Reason, Section, Step, Walker};

fn bytes(halfwords: &[u16]) -> Vec<u8> {
    halfwords.iter().flat_map(|halfword| halfword.to_le_bytes()).collect()
}

#[test]
fn each_kind_of_branch() {
    // Each lies at 0x1000.
    let cases: [(&[u16], Flow); 22] = [
        (&[0xd1fe], Flow::ConditionalJump(0x1000)), // bne .
        (&[0xdf01], Flow::Next),                    // svc 1
        (&[0xe7fc], Flow::Jump(0x0ffc)),            // b .-4
        (&[0xbbf8], Flow::ConditionalJump(0x1082)), // cbnz r0, .+130
        (&[0xf47f, 0xaffe], Flow::ConditionalJump(0x1000)), // bne.w .
        (&[0xf000, 0xa000], Flow::ConditionalJump(0x4_1004)), // beq.w .+0x40004
        (&[0xf7ff, 0xbffe], Flow::Jump(0x1000)),    // b.w .
        (&[0xf000, 0xf000], Flow::Call(0x40_1004)), // bl .+0x400004
        (&[0xf380, 0x8810], Flow::Next),            // msr primask, r0
        (&[0x4798], Flow::IndirectCall),            // blx r3
        (&[0x4718], Flow::IndirectJump),            // bx r3
        (&[0x4770], Flow::Return),                  // bx lr
        (&[0x4687], Flow::IndirectJump),            // mov pc, r0
        (&[0xbd10], Flow::Return),                  // pop {r4, pc}
        (&[0xe8bd, 0x8100], Flow::Return),          // pop.w {r8, pc}
        (&[0xe8bd, 0x4100], Flow::Next),            // pop.w {r8, lr}
        (&[0xe890, 0x8002], Flow::IndirectJump),    // ldm r0, {r1, pc}
        (&[0xf85d, 0xfb04], Flow::Return),          // ldr pc, [sp], #4
        (&[0xf8df, 0xf000], Flow::IndirectJump),    // ldr pc, [pc]
        (&[0xe8df, 0xf000], Flow::IndirectJump),    // tbb [pc, r0]
        (&[0xbf0c], Flow::IfThen(2)),               // ite eq
        (&[0xbf30], Flow::Next),                    // wfi
    ];
    for (halfwords, flow) in cases {
        let instruction = Instruction::decode(0x1000, &bytes(halfwords)).unwrap();
        assert_eq!(
            (instruction.flow, instruction.length),
            (flow, 2 * halfwords.len() as u8),
            "{halfwords:x?}"
        );
    }
    assert_eq!(Instruction::decode(0, &bytes(&[0xf000])), None);
}

const CODE: [u16; 8] = [
    0xb510, // 0x10: push {r4, lr}
    0xbf08, // 0x12: it eq
    0x3001, // 0x14: addeq r0, #1
    0x4798, // 0x16: blx r3
    0xe7fa, // 0x18: b 0x10
    0xbf00, // 0x1a: nop
    0xbf00, // 0x1c: nop, which begins a function and a handler
    0x4770, // 0x1e: bx lr
];
const START: Packet = Packet::ISync { address: 0x10, reason: Reason::Enabled };
const EXIT: Packet = Packet::ExceptionExit;

fn atoms(fates: &str) -> Packet {
    Packet::Atoms(
        fates.chars().fold(Atoms::default(), |atoms, fate| atoms.and(fate == 'E').unwrap()),
    )
}

fn branch(to: u32) -> Packet {
    Packet::Branch { address: Some(to), exception: None }
}

fn interrupt(cancels: bool) -> Packet {
    Packet::Branch { address: Some(0x1c), exception: Some(Exception { number: 15, cancels }) }
}

fn periodic(address: u32) -> Packet {
    Packet::ISync { address, reason: Reason::Periodic }
}

/// The steps in short. A skipped instruction is in brackets.
fn walk(packets: &[Packet]) -> String {
    let code = bytes(&CODE);
    let mut words = Vec::new();
    let mut visit = |step| {
        words.push(match step {
            Step::Ran(ran) if ran.is_executed => format!("{:x}", ran.address),
            Step::Ran(ran) => format!("({:x})", ran.address),
            Step::Start(_) => "start".into(),
            Step::Unplaced { .. } => "?".into(),
            Step::Enter { is_tail_chain: true, .. } => "chain".into(),
            Step::Enter { resume, .. } => format!("enter<{:x}", resume.unwrap()),
            Step::Exit(to) => format!("exit>{to:x}"),
            Step::Mismatch(sign) => format!("{sign:?}"),
            _ => "gap".into(),
        });
    };
    let mut walker = Walker::new();
    packets
        .iter()
        .for_each(|&packet| walker.take(packet, &mut Section::new(0x10, &code), &mut visit));
    walker.finish(&mut visit);
    words.join(" ")
}

#[test]
fn a_branch_packet_after_a_direct_branch_changes_nothing() {
    let call = [START, atoms("EEN"), atoms("E"), branch(0x1c), atoms("EE"), branch(0x18)];
    let path = "start 10 12 (14) 16 1c 1e 18 10";
    assert_eq!(walk(&[&call[..], &[atoms("EE")]].concat()), path);
    assert_eq!(walk(&[&call[..], &[atoms("E"), branch(0x10), atoms("E")]].concat()), path);
}

#[test]
fn a_cancelled_instruction_counts_once() {
    let handler = [atoms("EE"), EXIT];
    let cancelled = [START, atoms("E"), periodic(0x12), interrupt(true)];
    let again = [&cancelled[..], &handler, &[branch(0x10), atoms("EE")]].concat();
    assert_eq!(walk(&again), "start enter<10 1c 1e exit>10 10 12");
    // A PUSH that is continued has no second atom, and a cancel just after an exit is a tail chain.
    let continued =
        [&cancelled[..], &handler, &[interrupt(true)], &handler, &[branch(0x12), atoms("E")]];
    assert_eq!(walk(&continued.concat()), "start enter<10 1c 1e chain 1c 1e exit>10 10 12");
}

#[test]
fn an_it_block_outlasts_an_interrupt() {
    let packets =
        [START, atoms("EE"), interrupt(false), atoms("EE"), EXIT, branch(0x14), atoms("N")];
    assert_eq!(walk(&packets), "start 10 12 enter<14 1c 1e exit>14 (14)");
}

#[test]
fn nothing_is_placed_before_an_i_sync_or_outside_the_code() {
    assert_eq!(walk(&[branch(0x10), atoms("E"), periodic(0x1a), atoms("E")]), "? start 1a");
    let outside =
        [periodic(0x16), atoms("E"), branch(0x80), atoms("EE"), branch(0x18), atoms("E"), START];
    assert_eq!(walk(&outside), "start 16 ? ? 18 gap start");
}

#[test]
fn each_sign_of_the_wrong_code() {
    assert_eq!(walk(&[START, atoms("E"), periodic(0x1a), atoms("E")]), "start 10 WrongAddress 1a");
    assert_eq!(walk(&[periodic(0x1e), atoms("EE")]), "start 1e MissingBranch ?");
    assert_eq!(
        walk(&[periodic(0x18), atoms("E"), branch(0x1a), atoms("E")]),
        "start 18 StrayBranch 1a"
    );
    assert_eq!(walk(&[START, atoms("EEEN")]), "start 10 12 14 Unconditional (16)");
}
