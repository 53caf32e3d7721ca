//! Quick ways with a few bytes, where a call or a loop of unpredictable length costs more than the
//! work itself.

/// Appends the first `length` bytes of `window`.
///
/// A copy of fixed length is one or two instructions, and any other is a call. So this copies all
/// of the window, and cuts off the excess.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn append_start<const N: usize>(out: &mut Vec<u8>, window: &[u8; N], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(window);
    out.truncate(end);
}

/// Whether any of `bytes` passes `test`, which is vectorised if it has no branch and no table.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn any_byte(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    let has_any = |block: &[u8]| block.iter().fold(false, |any, &byte| any | test(byte));
    // Blocks may overlap, as it does no harm to test a byte twice.
    if let Some(last) = bytes.last_chunk::<16>() {
        let (blocks, _) = bytes.as_chunks::<16>();
        // `Iterator::any` would be a call.
        for block in blocks {
            if has_any(block) {
                return true;
            }
        }
        return has_any(last);
    }
    let Some(last_start) = bytes.len().checked_sub(4) else {
        return bytes.iter().any(|&byte| test(byte));
    };
    // Four runs of four bytes cover any length from 4 to 15.
    let step = 4 * (bytes.len() / 8);
    let mut block = [0; 16];
    let starts = [0, step, last_start - step, last_start];
    for (run, start) in block.as_chunks_mut::<4>().0.iter_mut().zip(starts) {
        run.copy_from_slice(&bytes[start..start + 4]);
    }
    has_any(&block)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_is_found_at_any_place_of_any_length() {
        for length in 0..50 {
            assert!(!any_byte(&vec![b'a'; length], |byte| byte != b'a'));
            for place in 0..length {
                let mut bytes = vec![b'a'; length];
                bytes[place] = b'b';
                assert!(any_byte(&bytes, |byte| byte == b'b'), "{place} of {length}");
            }
        }
    }
}
