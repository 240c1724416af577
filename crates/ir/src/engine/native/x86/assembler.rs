//! Encodes x86-64 instructions, and gives each jump the shortest form that reaches its label.

use rustc_hash::FxHashMap;

use super::graph::Flag;

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RBX: u8 = 3;
pub const RSP: u8 = 4;
pub const RBP: u8 = 5;
pub const RSI: u8 = 6;
pub const RDI: u8 = 7;
pub const R8: u8 = 8;
pub const R9: u8 = 9;
pub const R10: u8 = 10;
pub const R11: u8 = 11;
pub const R12: u8 = 12;
pub const R13: u8 = 13;
pub const R14: u8 = 14;
pub const R15: u8 = 15;

#[derive(Clone, Copy, PartialEq)]
pub struct Label(usize);

/// An operand that is a register or is in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Rm {
    Register(u8),
    /// `index` has a register, and the number of bits by which it is shifted.
    Memory {
        base: u8,
        index: Option<(u8, u8)>,
        offset: i32,
    },
    At(Label),
}

impl Rm {
    pub fn at(base: u8, offset: i32) -> Rm {
        Rm::Memory { base, index: None, offset }
    }

    /// Returns the top bits of the numbers of its index and its base, as a prefix holds them.
    fn extension(self) -> u8 {
        match self {
            Rm::Register(register) => register >> 3,
            Rm::Memory { base, index, .. } => index.map_or(0, |(index, _)| index >> 3) << 1 | base >> 3,
            Rm::At(_) => 0,
        }
    }
}

/// The opcode of an instruction on 64 bits, which may begin with the prefix `0xf3`.
pub type Opcode = &'static [u8];

pub const LOAD: Opcode = &[0x8b];
pub const LOAD_SIGNED_32: Opcode = &[0x63];
pub const STORE: Opcode = &[0x89];
pub const LEA: Opcode = &[0x8d];
pub const TEST: Opcode = &[0x85];
pub const BT: Opcode = &[0x0f, 0xa3];
pub const IMUL: Opcode = &[0x0f, 0xaf];
pub const IMUL_CONSTANT: Opcode = &[0x69];
pub const POPCNT: Opcode = &[0xf3, 0x0f, 0xb8];
pub const TZCNT: Opcode = &[0xf3, 0x0f, 0xbc];

/// An opcode, and the number that extends it in the place of a register.
pub type Extended = (Opcode, u8);

pub const STORE_CONSTANT: Extended = (&[0xc7], 0);
pub const BT_CONSTANT: Extended = (&[0x0f, 0xba], 4);
pub const SHL: Extended = (&[0xc1], 4);
pub const SHR: Extended = (&[0xc1], 5);
pub const IDIV: Extended = (&[0xf7], 7);
pub const CALL: Extended = (&[0xff], 2);
pub const JUMP: Extended = (&[0xff], 4);

pub const CQO: &[u8] = &[0x48, 0x99];
pub const RET: &[u8] = &[0xc3];

/// The instructions that share one pattern of opcodes.
#[derive(Clone, Copy, PartialEq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

/// An instruction with a VEX prefix: its map of opcodes, its implied prefix, whether it sets the W bit, and its opcode.
#[derive(Clone, Copy)]
pub struct Vex(u8, u8, bool, u8);

pub const ANDN: Vex = Vex(2, 0, true, 0xf2);
pub const SHLX: Vex = Vex(2, 1, true, 0xf7);
pub const SHRX: Vex = Vex(2, 3, true, 0xf7);
pub const MULX: Vex = Vex(2, 3, true, 0xf6);
pub const PDEP: Vex = Vex(2, 3, true, 0xf5);
pub const RORX: Vex = Vex(3, 3, true, 0xf0);
pub const LOADSD: Vex = Vex(1, 3, false, 0x10);
pub const STORESD: Vex = Vex(1, 3, false, 0x11);
pub const MOVAPS: Vex = Vex(1, 0, false, 0x28);
pub const MOVQ_TO_XMM: Vex = Vex(1, 1, true, 0x6e);
pub const MOVQ_FROM_XMM: Vex = Vex(1, 1, true, 0x7e);
pub const SQRTSD: Vex = Vex(1, 3, false, 0x51);
pub const ADDSD: Vex = Vex(1, 3, false, 0x58);
pub const MULSD: Vex = Vex(1, 3, false, 0x59);
pub const SUBSD: Vex = Vex(1, 3, false, 0x5c);
pub const MINSD: Vex = Vex(1, 3, false, 0x5d);
pub const DIVSD: Vex = Vex(1, 3, false, 0x5e);
pub const MAXSD: Vex = Vex(1, 3, false, 0x5f);
pub const CMPSD: Vex = Vex(1, 3, false, 0xc2);
pub const UCOMISD: Vex = Vex(1, 1, false, 0x2e);
pub const ROUNDSD: Vex = Vex(3, 1, false, 0x0b);
pub const CVTSI2SD: Vex = Vex(1, 3, true, 0x2a);
pub const CVTTSD2SI: Vex = Vex(1, 3, true, 0x2c);
/// These would read 16 bytes from memory, so they are only given registers.
pub const ANDPD: Vex = Vex(1, 1, false, 0x54);
pub const ORPD: Vex = Vex(1, 1, false, 0x56);
pub const XORPD: Vex = Vex(1, 1, false, 0x57);
pub const BLENDVPD: Vex = Vex(3, 1, false, 0x4b);

/// A position in the code. Jumps take no bytes until their sizes are settled, so it also counts those before it.
#[derive(Clone, Copy)]
struct Position {
    bytes: usize,
    jumps: usize,
}

struct Jump {
    at: usize,
    flag: Option<Flag>,
    target: Label,
    is_long: bool,
}

impl Jump {
    fn size(&self) -> usize {
        if self.is_long { 5 + usize::from(self.flag.is_some()) } else { 2 }
    }
}

/// Four bytes that hold the distance to a label, from the end of their instruction.
struct Reference {
    at: Position,
    bytes_after: usize,
    target: Label,
}

#[derive(Default)]
pub struct Assembler {
    bytes: Vec<u8>,
    labels: Vec<Option<Position>>,
    jumps: Vec<Jump>,
    references: Vec<Reference>,
    constants: FxHashMap<u64, Label>,
}

impl Assembler {
    fn here(&self) -> Position {
        Position { bytes: self.bytes.len(), jumps: self.jumps.len() }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = Some(self.here());
    }

    /// Returns a word of memory that holds these bits.
    pub fn constant(&mut self, bits: u64) -> Rm {
        let label = self.constants.get(&bits).copied().unwrap_or_else(|| self.label());
        self.constants.insert(bits, label);
        Rm::At(label)
    }

    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn distance_to(&mut self, target: Label, bytes_after: usize) {
        self.references.push(Reference { at: self.here(), bytes_after, target });
        self.raw(&[0; 4]);
    }

    pub fn jump(&mut self, flag: Option<Flag>, target: Label) {
        self.jumps.push(Jump { at: self.bytes.len(), flag, target, is_long: false });
    }

    pub fn call(&mut self, target: Label) {
        self.raw(&[0xe8]);
        self.distance_to(target, 0);
    }

    fn operands(&mut self, register: u8, rm: Rm, immediate: &[u8]) {
        let register = (register & 7) << 3;
        match rm {
            Rm::Register(other) => self.raw(&[0xc0 | register | other & 7]),
            Rm::At(label) => {
                self.raw(&[register | 5]);
                self.distance_to(label, immediate.len());
            }
            Rm::Memory { base, index, offset } => {
                let (mode, size) = match i8::try_from(offset) {
                    Ok(0) if base & 7 != RBP => (0, 0),
                    Ok(_) => (0x40, 1),
                    Err(_) => (0x80, 4),
                };
                match index.or((base & 7 == RSP).then_some((RSP, 0))) {
                    Some((index, shift)) => {
                        self.raw(&[mode | register | 4, shift << 6 | (index & 7) << 3 | base & 7])
                    }
                    None => self.raw(&[mode | register | base & 7]),
                }
                self.raw(&offset.to_le_bytes()[..size]);
            }
        }
        self.raw(immediate);
    }

    pub fn op_with(&mut self, opcode: &[u8], register: u8, rm: Rm, immediate: &[u8]) {
        let (prefix, opcode) = opcode.split_at(usize::from(opcode[0] == 0xf3));
        self.raw(prefix);
        self.raw(&[0x48 | register >> 3 << 2 | rm.extension()]);
        self.raw(opcode);
        self.operands(register, rm, immediate);
    }

    /// An instruction on a byte or on 32 bits, which is shorter where it needs no prefix. One that writes 32 bits clears the rest.
    fn narrow(&mut self, opcode: &[u8], register: u8, rm: Rm, is_on_byte: bool, immediate: &[u8]) {
        let prefix = register >> 3 << 2 | rm.extension();
        // Without a prefix, these four numbers would name the second bytes of the first four registers.
        let needs_prefix = prefix != 0 || is_on_byte && matches!(rm, Rm::Register(RSP..=RDI));
        self.bytes.extend(needs_prefix.then_some(0x40 | prefix));
        self.raw(opcode);
        self.operands(register, rm, immediate);
    }

    /// It changes the flags.
    pub fn clear(&mut self, register: u8) {
        self.narrow(&[(Alu::Xor as u8) << 3 | 3], register, Rm::Register(register), false, &[]);
    }

    pub fn widen_byte(&mut self, register: u8) {
        self.narrow(&[0x0f, 0xb6], register, Rm::Register(register), true, &[]);
    }

    /// Only the flag for equality is sure to be right afterwards.
    pub fn test_constant(&mut self, rm: Rm, mask: i32) {
        match mask {
            0..=0xff => self.narrow(&[0xf6], 0, rm, true, &[mask as u8]),
            _ => self.op_with(&[0xf7], 0, rm, &mask.to_le_bytes()),
        }
    }

    pub fn op(&mut self, opcode: &[u8], register: u8, rm: Rm) {
        self.op_with(opcode, register, rm, &[]);
    }

    pub fn extended(&mut self, (opcode, extension): Extended, rm: Rm, immediate: &[u8]) {
        self.op_with(opcode, extension, rm, immediate);
    }

    /// `second` is the register that the prefix names, or 0 if the instruction has none there.
    pub fn vex(
        &mut self,
        Vex(map, prefix, is_wide, opcode): Vex,
        register: u8,
        second: u8,
        rm: Rm,
        immediate: &[u8],
    ) {
        let inverted = !(register >> 3 << 2 | rm.extension()) << 5;
        let last = (!second & 15) << 3 | prefix;
        match (map, is_wide, rm.extension()) {
            (1, false, 0) => self.raw(&[0xc5, inverted & 0x80 | last, opcode]),
            _ => self.raw(&[0xc4, inverted | map, u8::from(is_wide) << 7 | last, opcode]),
        }
        self.operands(register, rm, immediate);
    }

    pub fn alu(&mut self, alu: Alu, register: u8, rm: Rm) {
        self.op(&[(alu as u8) << 3 | 3], register, rm);
    }

    pub fn alu_into(&mut self, alu: Alu, rm: Rm, register: u8) {
        self.op(&[(alu as u8) << 3 | 1], register, rm);
    }

    pub fn alu_constant(&mut self, alu: Alu, rm: Rm, constant: i32) {
        let (opcode, size) = if i8::try_from(constant).is_ok() { (0x83, 1) } else { (0x81, 4) };
        let immediate = &constant.to_le_bytes()[..size];
        match (alu, rm, constant) {
            (Alu::And, Rm::Register(_), 0..) => self.narrow(&[opcode], alu as u8, rm, false, immediate),
            _ => self.op_with(&[opcode], alu as u8, rm, immediate),
        }
    }

    pub fn load_if(&mut self, flag: Flag, register: u8, rm: Rm) {
        self.op(&[0x0f, 0x40 | flag.0], register, rm);
    }

    /// Writes only the lowest byte of the register.
    pub fn set_if(&mut self, flag: Flag, register: u8) {
        self.narrow(&[0x0f, 0x90 | flag.0], 0, Rm::Register(register), true, &[]);
    }

    /// An instruction whose opcode holds its register.
    fn short(&mut self, opcode: u8, register: u8) {
        self.bytes.extend((register >= 8).then_some(0x41));
        self.raw(&[opcode | register & 7]);
    }

    pub fn push(&mut self, register: u8) {
        self.short(0x50, register);
    }

    pub fn pop(&mut self, register: u8) {
        self.short(0x58, register);
    }

    /// It leaves the flags as they are.
    pub fn set_register(&mut self, register: u8, bits: u64) {
        if let Ok(short) = u32::try_from(bits) {
            self.short(0xb8, register);
            self.raw(&short.to_le_bytes());
        } else if let Ok(negative) = i32::try_from(bits as i64) {
            self.extended(STORE_CONSTANT, Rm::Register(register), &negative.to_le_bytes());
        } else {
            let constant = self.constant(bits);
            self.op(LOAD, register, constant);
        }
    }

    /// Returns the code, and where each of the `wanted` labels is in it.
    pub fn finish(mut self, wanted: &[Label]) -> (Vec<u8>, Vec<usize>) {
        let mut constants = Vec::from_iter(std::mem::take(&mut self.constants));
        constants.sort_unstable_by_key(|(bits, _)| *bits);
        let before_jumps = self.settle_jumps();
        let address = |position: Position| position.bytes + before_jumps[position.jumps];
        while address(self.here()) % 64 != 0 {
            self.raw(&[0xcc]);
        }
        for (bits, label) in constants {
            self.bind(label);
            self.raw(&bits.to_le_bytes());
        }
        let address_of = |label: Label| address(self.labels[label.0].expect("every label in use is bound"));
        let distance = |from: usize, to: Label| {
            i32::try_from(address_of(to) as i64 - from as i64)
                .expect("the limit on operations keeps the code under 2 GB")
        };
        let mut code = Vec::with_capacity(address(self.here()));
        let mut copied = 0;
        for jump in &self.jumps {
            code.extend(&self.bytes[std::mem::replace(&mut copied, jump.at)..jump.at]);
            let distance = distance(code.len() + jump.size(), jump.target).to_le_bytes();
            match (jump.flag, jump.is_long) {
                (Some(flag), true) => code.extend([0x0f, 0x80 | flag.0]),
                (Some(flag), false) => code.push(0x70 | flag.0),
                (None, is_long) => code.push(if is_long { 0xe9 } else { 0xeb }),
            }
            code.extend(&distance[..if jump.is_long { 4 } else { 1 }]);
        }
        code.extend(&self.bytes[copied..]);
        for &Reference { at, bytes_after, target } in &self.references {
            let at = address(at);
            code[at..at + 4].copy_from_slice(&distance(at + 4 + bytes_after, target).to_le_bytes());
        }
        (code, wanted.iter().map(|label| address_of(*label)).collect())
    }

    /// Lengthens jumps until each reaches its label. Returns the bytes of the jumps before each one, and then of them all.
    fn settle_jumps(&mut self) -> Vec<usize> {
        loop {
            let mut before = vec![0];
            self.jumps.iter().for_each(|jump| before.push(before[before.len() - 1] + jump.size()));
            let mut has_grown = false;
            for (index, jump) in self.jumps.iter_mut().enumerate().filter(|(_, jump)| !jump.is_long) {
                let target = self.labels[jump.target.0].expect("every label in use is bound");
                let distance =
                    (target.bytes + before[target.jumps]) as i64 - (jump.at + before[index + 1]) as i64;
                jump.is_long = i8::try_from(distance).is_err();
                has_grown |= jump.is_long;
            }
            if !has_grown {
                return before;
            }
        }
    }
}
