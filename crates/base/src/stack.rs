//! How deep a recursion has gone whose depth no one count bounds.

use crate::limits;

/// A place on this thread's stack.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl Mark {
    #[inline]
    pub fn here() -> Mark {
        let local = 0u8;
        Mark((&raw const local).addr())
    }

    #[inline]
    pub fn is_far_behind(self) -> bool {
        self.0.abs_diff(Mark::here().0) > limits::NESTED_BYTES
    }
}
