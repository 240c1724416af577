//! Encodes the few x86-64 instructions that the baseline compiler uses.

/// Only the first eight registers of each kind can be an operand, so none needs a prefix of its own.
pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RBX: u8 = 3;
pub const RSP: u8 = 4;
pub const RBP: u8 = 5;
pub const RSI: u8 = 6;
pub const XMM0: u8 = 0;
pub const XMM1: u8 = 1;
pub const XMM2: u8 = 2;

#[derive(Clone, Copy)]
pub enum Operand {
    Direct(u8),
    /// The word that is so many after the address in a register.
    Word(u8, u32),
    /// The same, and as many more as `RCX` holds.
    Indexed(u8, u32),
}

/// An instruction's prefixes and opcode. All work on 64 bits.
pub type Mnemonic = &'static [u8];

pub const LOAD: Mnemonic = &[0x48, 0x8b];
pub const STORE: Mnemonic = &[0x48, 0x89];
pub const ADD: Mnemonic = &[0x48, 0x03];
pub const ADD_TO: Mnemonic = &[0x48, 0x01];
pub const SUB: Mnemonic = &[0x48, 0x2b];
pub const IMUL: Mnemonic = &[0x48, 0x0f, 0xaf];
pub const AND: Mnemonic = &[0x48, 0x23];
pub const OR: Mnemonic = &[0x48, 0x0b];
pub const XOR: Mnemonic = &[0x48, 0x33];
pub const CMP: Mnemonic = &[0x48, 0x3b];
pub const BT: Mnemonic = &[0x48, 0x0f, 0xa3];
pub const POPCNT: Mnemonic = &[0xf3, 0x48, 0x0f, 0xb8];
pub const TZCNT: Mnemonic = &[0xf3, 0x48, 0x0f, 0xbc];
pub const LOADSD: Mnemonic = &[0xf2, 0x0f, 0x10];
pub const STORESD: Mnemonic = &[0xf2, 0x0f, 0x11];
pub const ADDSD: Mnemonic = &[0xf2, 0x0f, 0x58];
pub const SUBSD: Mnemonic = &[0xf2, 0x0f, 0x5c];
pub const MULSD: Mnemonic = &[0xf2, 0x0f, 0x59];
pub const DIVSD: Mnemonic = &[0xf2, 0x0f, 0x5e];
pub const MINSD: Mnemonic = &[0xf2, 0x0f, 0x5d];
pub const MAXSD: Mnemonic = &[0xf2, 0x0f, 0x5f];
pub const SQRTSD: Mnemonic = &[0xf2, 0x0f, 0x51];
pub const ANDPD: Mnemonic = &[0x66, 0x0f, 0x54];
pub const XORPS: Mnemonic = &[0x0f, 0x57];
pub const CVTSI2SD: Mnemonic = &[0xf2, 0x48, 0x0f, 0x2a];
pub const CVTTSD2SI: Mnemonic = &[0xf2, 0x48, 0x0f, 0x2c];
pub const MOVQ_TO_XMM: Mnemonic = &[0x66, 0x48, 0x0f, 0x6e];
pub const MOVQ_FROM_XMM: Mnemonic = &[0x66, 0x48, 0x0f, 0x7e];
/// These two are followed by a byte that says how to compare, or which way to round.
pub const CMPSD: Mnemonic = &[0xf2, 0x0f, 0xc2];
pub const ROUNDSD: Mnemonic = &[0x66, 0x0f, 0x3a, 0x0b];
pub const SD_EQUAL: u8 = 0;
pub const SD_LESS: u8 = 1;
pub const SD_AT_MOST: u8 = 2;
pub const SD_NOT_EQUAL: u8 = 4;
pub const SD_NOT_LESS: u8 = 5;
pub const SD_DOWN: u8 = 9;
pub const SD_UP: u8 = 10;

/// An instruction with one operand, whose other field extends its opcode.
pub type Extended = (Mnemonic, u8);

pub const NOT: Extended = (&[0x48, 0xf7], 2);
pub const NEG: Extended = (&[0x48, 0xf7], 3);
pub const SHL_BY_RCX: Extended = (&[0x48, 0xd3], 4);
pub const SHR_BY_RCX: Extended = (&[0x48, 0xd3], 5);
pub const CALL: Extended = (&[0xff], 2);
/// These are followed by a constant of one byte.
pub const ADD_BYTE: Extended = (&[0x48, 0x83], 0);
pub const ADC_BYTE: Extended = (&[0x48, 0x83], 2);
pub const AND_BYTE: Extended = (&[0x48, 0x83], 4);
pub const SUB_BYTE: Extended = (&[0x48, 0x83], 5);
pub const CMP_BYTE: Extended = (&[0x48, 0x83], 7);
pub const SHR_BYTE: Extended = (&[0x48, 0xc1], 5);
pub const CLEAR_BIT: Extended = (&[0x48, 0x0f, 0xba], 6);
pub const FLIP_BIT: Extended = (&[0x48, 0x0f, 0xba], 7);
/// These are followed by a constant of four bytes.
pub const AND_CONSTANT: Extended = (&[0x48, 0x81], 4);
pub const CMP_CONSTANT: Extended = (&[0x48, 0x81], 7);

#[derive(Clone, Copy)]
pub enum Condition {
    Below = 2,
    NotBelow = 3,
    Equal = 4,
    NotEqual = 5,
    Negative = 8,
    Less = 12,
    AtMost = 14,
    Greater = 15,
}

/// Where a jump or a call keeps its distance, which `Encoder::link` fills in.
pub struct Link(usize);

#[derive(Default)]
pub struct Encoder {
    pub bytes: Vec<u8>,
}

impl Encoder {
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn op(&mut self, mnemonic: &[u8], register: u8, operand: Operand) {
        self.raw(mnemonic);
        let words = match operand {
            Operand::Direct(other) => return self.bytes.push(0xc0 | register << 3 | other),
            Operand::Word(base, words) => {
                self.bytes.push(0x80 | register << 3 | base);
                words
            }
            Operand::Indexed(base, words) => {
                self.raw(&[0x84 | register << 3, 0xc0 | RCX << 3 | base]);
                words
            }
        };
        let bytes = i32::try_from(8 * u64::from(words))
            .expect("the compiler has checked the size of what is addressed");
        self.raw(&bytes.to_le_bytes());
    }

    pub fn op_with(&mut self, mnemonic: Mnemonic, register: u8, operand: Operand, mode: u8) {
        self.op(mnemonic, register, operand);
        self.bytes.push(mode);
    }

    pub fn extended(&mut self, (mnemonic, extension): Extended, operand: Operand, constant: &[u8]) {
        self.op(mnemonic, extension, operand);
        self.raw(constant);
    }

    /// It leaves the flags as they are.
    pub fn set_register(&mut self, register: u8, value: u64) {
        match u32::try_from(value) {
            Ok(short) => {
                [&[0xb8 | register][..], &short.to_le_bytes()].into_iter().for_each(|part| self.raw(part))
            }
            Err(_) => [&[0x48, 0xb8 | register][..], &value.to_le_bytes()]
                .into_iter()
                .for_each(|part| self.raw(part)),
        }
    }

    pub fn load_if(&mut self, condition: Condition, register: u8, operand: Operand) {
        self.op(&[0x48, 0x0f, 0x40 | condition as u8], register, operand);
    }

    /// Makes `RAX` 1 if the condition holds, and else 0.
    pub fn truth_of(&mut self, condition: Condition) {
        self.set_register(RAX, 0);
        self.op(&[0x0f, 0x90 | condition as u8], 0, Operand::Direct(RAX));
    }

    fn unlinked(&mut self, opcode: &[u8]) -> Link {
        self.raw(opcode);
        self.raw(&[0; 4]);
        Link(self.bytes.len())
    }

    pub fn jump(&mut self) -> Link {
        self.unlinked(&[0xe9])
    }

    pub fn jump_if(&mut self, condition: Condition) -> Link {
        self.unlinked(&[0x0f, 0x80 | condition as u8])
    }

    pub fn call(&mut self) -> Link {
        self.unlinked(&[0xe8])
    }

    pub fn link(&mut self, Link(end): Link, to: usize) {
        let distance =
            i32::try_from(to as i64 - end as i64).expect("the limit on operations keeps the code under 2 GB");
        self.bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
    }
}
