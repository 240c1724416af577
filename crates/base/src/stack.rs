//! Measures stack use, for recursions whose depth no single counter bounds.

use crate::limits;

/// An address on this thread's stack, taken where a recursion begins.
#[derive(Clone, Copy)]
pub struct StackMark(usize);

impl StackMark {
    #[inline]
    pub fn here() -> StackMark {
        let local = 0u8;
        StackMark((&raw const local).addr())
    }

    #[inline]
    pub fn exceeds_recursion_limit(self) -> bool {
        self.0.abs_diff(StackMark::here().0) > limits::RECURSION_BYTES
    }
}
