//! As much of Thumb as the walk needs: each instruction's length, and where it may lead.
//!
//! Chapter A5 of the ARMv7-M Architecture Reference Manual has the encodings. They hold from Armv6-M
//! to Armv8.1-M. Below, `h` is an instruction's first halfword, and `g` its second.

/// The program that was traced.
pub trait Code {
    /// The instruction at `address`, or `None` if no code is known there.
    fn instruction(&mut self, address: u32) -> Option<Instruction>;
}

/// Code that lies in one piece.
#[derive(Clone, Copy, Debug)]
pub struct Section<'a> {
    address: u32,
    bytes: &'a [u8],
}

impl<'a> Section<'a> {
    /// The `bytes` that lie at `address` as the program runs.
    pub fn new(address: u32, bytes: &'a [u8]) -> Self {
        Self { address, bytes }
    }
}

impl Code for Section<'_> {
    #[inline(always)]
    fn instruction(&mut self, address: u32) -> Option<Instruction> {
        Instruction::decode(address, self.bytes.get(address.wrapping_sub(self.address) as usize..)?)
    }
}

/// What the walk must know of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// 2 or 4 bytes.
    pub length: u8,
    /// Where the program goes if it is executed.
    pub flow: Flow,
}

/// Where an executed instruction leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// To the next one.
    Next,
    /// The same, for IT, which makes so many of the next instructions conditional.
    IfThen(u8),
    /// The same, for ISB, which has an atom in ETMv4.
    Barrier,
    /// To this address.
    Jump(u32),
    /// The same, for a branch with a condition of its own.
    ConditionalJump(u32),
    /// To the function at this address.
    Call(u32),
    /// To a function whose address only the trace can tell.
    IndirectCall,
    /// To an address from LR or from the stack.
    Return,
    /// To any other address that only the trace can tell.
    IndirectJump,
}

impl Flow {
    /// Whether it leads anywhere but to the next instruction.
    #[inline(always)]
    pub fn is_branch(self) -> bool {
        !matches!(self, Self::Next | Self::IfThen(_) | Self::Barrier)
    }

    /// Whether ETMv4 has an atom for it.
    #[inline(always)]
    pub fn is_waypoint(self) -> bool {
        !matches!(self, Self::Next | Self::IfThen(_))
    }
}

/// A first halfword from here on has a second.
const FIRST_WIDE: u32 = 0xe800;

/// Every wide instruction that branches has this bit set in its second halfword.
const WIDE_BRANCH: u32 = 0x8000;

/// By the top byte of the first halfword: whether any such instruction is a branch or an IT.
const MAY_BRANCH: [bool; 256] = {
    let mut table = [false; 256];
    let mut top = 0;
    while top < table.len() {
        table[top] = matches!(top, 0x44 | 0x46 | 0x47 | 0xb1 | 0xb3 | 0xb9 | 0xbb | 0xbd | 0xbf | 0xd0..=0xe9 | 0xf0..=0xf8);
        top += 1;
    }
    table
};

impl Instruction {
    /// The instruction that begins `bytes` and lies at `address`. `None` if they end inside it.
    #[inline(always)]
    pub fn decode(address: u32, bytes: &[u8]) -> Option<Self> {
        let halfword =
            |at: usize| Some(u32::from(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?)));
        let h = halfword(0)?;
        // Most instructions are no branch, and this finds that with no jump that depends on which.
        if let Some(g) = halfword(2) {
            let is_wide = h >= FIRST_WIDE;
            let may_branch = MAY_BRANCH[h as usize >> 8] & (!is_wide | (g & WIDE_BRANCH != 0));
            if !may_branch {
                return Some(Self { length: 2 + 2 * u8::from(is_wide), flow: Flow::Next });
            }
        }
        // Offsets count from four bytes further on.
        let base = address.wrapping_add(4);
        Some(if h < FIRST_WIDE {
            Self { length: 2, flow: narrow_flow(h, base) }
        } else {
            Self { length: 4, flow: wide_flow(h, halfword(2)?, base) }
        })
    }
}

/// `base` plus a signed `offset` of `width` bits.
#[inline(always)]
fn target(base: u32, offset: u32, width: u32) -> u32 {
    base.wrapping_add_signed((offset << (32 - width)) as i32 >> (32 - width))
}

/// `count` bits of `value`, from bit `low` up.
#[inline(always)]
fn bits(value: u32, low: u32, count: u32) -> u32 {
    value >> low & ((1 << count) - 1)
}

#[inline(always)]
fn narrow_flow(h: u32, base: u32) -> Flow {
    const BX_LR: u32 = 0x4770;
    const MOV_PC_LR: u32 = 0x46f7;
    match h >> 8 {
        // B with a condition.
        0xd0..=0xdd => Flow::ConditionalJump(target(base, bits(h, 0, 8) << 1, 9)),
        // B.
        0xe0..=0xe7 => Flow::Jump(target(base, bits(h, 0, 11) << 1, 12)),
        // CBZ and CBNZ, which go only forwards.
        0xb1 | 0xb3 | 0xb9 | 0xbb => {
            Flow::ConditionalJump(base.wrapping_add(bits(h, 9, 1) << 6 | bits(h, 3, 5) << 1))
        }
        // POP with the PC.
        0xbd => Flow::Return,
        // IT. With an empty mask it is a hint, such as NOP.
        0xbf if bits(h, 0, 4) != 0 => Flow::IfThen(4 - h.trailing_zeros() as u8),
        // BLX and BX.
        0x47 if h & 0x80 != 0 => Flow::IndirectCall,
        0x47 if h & !7 == BX_LR => Flow::Return,
        0x47 => Flow::IndirectJump,
        // MOV and ADD to the PC.
        0x46 if h == MOV_PC_LR => Flow::Return,
        0x44 | 0x46 if h & 0x87 == 0x87 => Flow::IndirectJump,
        _ => Flow::Next,
    }
}

#[inline(always)]
fn wide_flow(h: u32, g: u32, base: u32) -> Flow {
    const POP: u32 = 0xe8bd;
    if g & WIDE_BRANCH == 0 {
        return Flow::Next;
    }
    if h & 0xf800 == 0xf000 {
        return wide_branch(h, g, base);
    }
    let is_load_multiple = matches!(h & 0xffd0, 0xe890 | 0xe910);
    let is_load = h & 0xff70 == 0xf850 && g & 0xf000 == 0xf000;
    let is_table_branch = h & 0xfff0 == 0xe8d0 && g & 0xffe0 == 0xf000;
    let pops_one = h == 0xf85d && g & 0xff00 == 0xfb00;
    if h == POP || pops_one {
        Flow::Return
    } else if is_load_multiple || is_load || is_table_branch {
        Flow::IndirectJump
    } else {
        Flow::Next
    }
}

#[inline(always)]
fn wide_branch(h: u32, g: u32, base: u32) -> Flow {
    let (sign, j1, j2) = (bits(h, 10, 1), bits(g, 13, 1), bits(g, 11, 1));
    let low = bits(g, 0, 11) << 1;
    let far = || {
        let high = sign << 2 | u32::from(j1 == sign) << 1 | u32::from(j2 == sign);
        target(base, high << 22 | bits(h, 0, 10) << 12 | low, 25)
    };
    match g & 0xd000 {
        0xd000 => Flow::Call(far()),
        0x9000 => Flow::Jump(far()),
        0x8000 if h == 0xf3bf && g & 0xfff0 == 0x8f60 => Flow::Barrier,
        // The loops of Armv8.1-M: LE and LETP go back, and WLS and WLSTP go past the loop.
        0xc000 if g & 0x2001 == 1 => {
            let distance = bits(g, 1, 10) << 2 | bits(g, 11, 1) << 1;
            match h {
                0xf00f | 0xf01f | 0xf02f => Flow::ConditionalJump(base.wrapping_sub(distance)),
                0xf000..0xf050 => Flow::ConditionalJump(base.wrapping_add(distance)),
                _ => Flow::Next,
            }
        }
        // The conditions 1110 and 1111 stand for other instructions, such as MSR.
        0x8000 if bits(h, 7, 3) != 0b111 => {
            let high = sign << 2 | j2 << 1 | j1;
            Flow::ConditionalJump(target(base, high << 18 | bits(h, 0, 6) << 12 | low, 21))
        }
        _ => Flow::Next,
    }
}

#[test]
fn the_short_cut_misses_no_branch() {
    for h in (0..=0xffff).filter(|&h| !MAY_BRANCH[h as usize >> 8]) {
        let flow = |g| if h < FIRST_WIDE { narrow_flow(h, 0) } else { wide_flow(h, g, 0) };
        assert_eq!([0x8000, 0x9000, 0xd000, 0xf000, 0xfb04].map(flow), [Flow::Next; 5], "{h:x}");
    }
}
