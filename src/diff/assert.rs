//! An assertion that fails with the differences, not with both messages.

use crate::error::Count;
use crate::message::MessageRef;

/// How many differences a failure lists.
const MOST_LINES: usize = 20;
/// How many characters it shows of each path, and of each description.
const LONGEST_PART: usize = 300;

/// Asserts that two messages have no [differences](crate::diff), and otherwise panics with the
/// first twenty.
///
/// It borrows messages of any form, typed or dynamic. As with `assert_eq!`, a format string and its
/// arguments may follow. It is a little more lenient than `==`: how a tensor or an embedded message
/// is stored does not count, nor do the bits of a NaN.
///
/// ```
/// let ty = tfproto::Schema::latest().message("NodeDef")?;
/// let node = ty.parse_text("name: 'x'")?;
/// tfproto::assert_message_eq!(node, ty.decode_slice(b"\x0a\x01x")?);
/// tfproto::assert_message_eq!(&node, node.as_view(), "a view of a {ty} differs");
/// # Ok::<(), tfproto::Error>(())
/// ```
#[macro_export]
macro_rules! assert_message_eq {
    (@fail $left:expr, $right:expr, $remark:expr) => {
        if let ::core::option::Option::Some(mismatch) = $crate::diff::__mismatch(
            $crate::AsMessage::as_message(&$left),
            $crate::AsMessage::as_message(&$right),
        ) {
            ::core::panic!("assertion `left == right` failed{}\n{}", $remark, mismatch);
        }
    };
    ($left:expr, $right:expr $(,)?) => {
        $crate::assert_message_eq!(@fail $left, $right, ::core::format_args!(""))
    };
    ($left:expr, $right:expr, $($format:tt)+) => {
        $crate::assert_message_eq!(
            @fail $left, $right, ::core::format_args!(": {}", ::core::format_args!($($format)+))
        )
    };
}

/// What the assertion says about two messages, unless they hold the same.
pub fn mismatch(left: MessageRef<'_>, right: MessageRef<'_>) -> Option<String> {
    let differences = match super::messages(left, right) {
        Ok(differences) if differences.is_empty() => return None,
        Ok(differences) => differences,
        Err(error) => return Some(error.to_string()),
    };
    let mut report = String::from("from left to right:");
    for difference in differences.iter().take(MOST_LINES) {
        let path = shortened(difference.path().to_owned());
        let description = shortened(difference.to_string());
        report += &format!("\n  {path}: {description}");
    }
    if differences.len() > MOST_LINES {
        let more = Count((differences.len() - MOST_LINES) as u64);
        report += &format!("\n  and {more} more");
    }
    Some(report)
}

fn shortened(mut text: String) -> String {
    if let Some((cut, _)) = text.char_indices().nth(LONGEST_PART) {
        text.replace_range(cut.., "…");
    }
    text
}
