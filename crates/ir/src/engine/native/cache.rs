//! Machine code as it is kept between commands.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::StoredCode;
use crate::engine::{OptLevel, Speculation};
use crate::{Array, External, FunctionId, Program, Transfer};

/// The first bytes of an entry. The number is the version of its format.
const HEADER: &[u8] = b"skirmish code 1\n";
/// A smaller program is compiled in about the time that it would take to store.
const FEWEST_STATEMENTS: usize = 3_000;

/// A program's code, with what the passes made of its memory. The two are kept together, so they always fit each other.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    arrays: Vec<Array>,
    transfers: Vec<Transfer>,
    entries: Vec<FunctionId>,
    code: StoredCode,
}

impl Entry {
    pub fn new(optimized: &Program, code: StoredCode) -> Entry {
        let Program { arrays, transfers, entries, .. } = optimized;
        Entry { arrays: arrays.clone(), transfers: transfers.clone(), entries: entries.clone(), code }
    }

    /// Returns the optimized program without its functions, and their code.
    pub fn into_parts(self, external: External) -> (Program, StoredCode) {
        let Entry { arrays, transfers, entries, code } = self;
        (Program { arrays, transfers, entries, external, ..Program::default() }, code)
    }

    pub fn encode(&self, key: &str) -> Option<Vec<u8>> {
        let body = postcard::to_allocvec(&(key, self)).ok()?;
        Some([HEADER, &xxh3_128(&body).to_le_bytes(), &body].concat())
    }

    /// Returns `None` if the bytes are damaged, or were stored under another key.
    pub fn decode(key: &str, bytes: &[u8]) -> Option<Entry> {
        let (checksum, body) = bytes.strip_prefix(HEADER)?.split_first_chunk()?;
        let body = Some(body).filter(|body| xxh3_128(body).to_le_bytes() == *checksum)?;
        let (own_key, entry): (&str, _) = postcard::from_bytes(body).ok()?;
        (own_key == key).then_some(entry)
    }
}

/// Returns a digest of all that a program's code depends on, or `None` if it is not worth keeping.
pub fn key(program: &Program, opt_level: OptLevel, speculation: Speculation) -> Option<String> {
    if program.count(|_| true) < FEWEST_STATEMENTS {
        return None;
    }
    let isa = super::cranelift::target(cranelift_native::builder().ok()?, opt_level).ok()?;
    let features = Vec::from_iter(isa.isa_flags().iter().map(ToString::to_string));
    let compiler =
        (env!("CARGO_PKG_VERSION"), env!("SOURCE_FINGERPRINT"), isa.triple().to_string(), features);
    let bytes = postcard::to_allocvec(&(
        compiler,
        skirmish_base::number::TOLERANCE,
        opt_level as u8,
        speculation,
        program,
    ))
    .ok()?;
    Some(format!("{:032x}", xxh3_128(&bytes)))
}
