//! What is left of a name without the parts that differ from one export to the next.

/// The scope of a table's initializer, which is followed by a number without a separator.
pub(super) const TABLE_INITIALIZER: &str = "key_value_init";

/// The lengths of the groups of hexadecimal digits in a UUID.
const UUID_GROUPS: [usize; 5] = [8, 4, 4, 4, 12];
const UUID_LENGTH: usize = 36;

/// The name with a `0` for each number that is a word of its own, and for a UUID at its end.
pub(super) fn stem(name: &str) -> String {
    let mut stem = String::with_capacity(name.len());
    let before_uuid = without_uuid(name);
    let is_separator = |character: char| !character.is_alphanumeric();
    for piece in before_uuid.unwrap_or(name).split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let letters = word.trim_end_matches(|character: char| character.is_ascii_digit());
        stem += letters;
        let digits = &word[letters.len()..];
        let is_generated = letters.is_empty() || stem.ends_with(TABLE_INITIALIZER);
        if is_generated && !digits.is_empty() {
            stem.push('0');
        } else {
            stem += digits;
        }
        stem += &piece[word.len()..];
    }
    if before_uuid.is_some() {
        stem.push('0');
    }
    stem
}

/// The number at the end of a function's name, which grows with each function that is traced.
pub(super) fn serial_number(name: &str) -> Option<u64> {
    name.rsplit('_').find_map(|word| word.parse().ok())
}

fn without_uuid(name: &str) -> Option<&str> {
    let (start, uuid) = name.split_at_checked(name.len().checked_sub(UUID_LENGTH)?)?;
    let is_hexadecimal = |byte: u8| byte.is_ascii_hexdigit() || byte == b'-';
    let is_uuid = uuid.bytes().all(is_hexadecimal) && uuid.split('-').map(str::len).eq(UUID_GROUPS);
    is_uuid.then_some(start)
}
