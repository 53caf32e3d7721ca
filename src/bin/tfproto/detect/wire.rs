//! Splits binary data into fields without a schema. Unlike the decoder it is lazy, and gives what
//! there is of a field that is cut off, so that a damaged file still shows its type.

#[derive(Clone, Copy)]
pub enum Wire<'a> {
    Varint(u64),
    Fixed { width: usize, is_zero: bool },
    Delimited(&'a [u8]),
    Group(&'a [u8]),
}

pub struct Fields<'a> {
    rest: &'a [u8],
    /// Set once the data has ended inside a field.
    pub is_cut_off: bool,
    /// A group has no length to skip it by, so one with more fields than this counts as cut off.
    longest_group: usize,
}

const START_GROUP: u64 = 3;
const END_GROUP: u64 = 4;

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            rest: bytes,
            is_cut_off: false,
            longest_group: 1_000,
        }
    }

    /// Whether the fields so far have used up the data. If there are no more, the rest is malformed.
    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    fn varint(&mut self) -> Option<u64> {
        let Some(last) = self.rest.iter().take(10).position(|&byte| byte < 0x80) else {
            self.is_cut_off = self.rest.len() < 10;
            return None;
        };
        Some(
            self.take(last as u64 + 1)
                .iter()
                .rfold(0, |value, &byte| value << 7 | u64::from(byte & 0x7F)),
        )
    }

    fn take(&mut self, length: u64) -> &'a [u8] {
        self.is_cut_off |= length > self.rest.len() as u64;
        let taken;
        (taken, self.rest) = self
            .rest
            .split_at(length.min(self.rest.len() as u64) as usize);
        taken
    }

    fn value(&mut self, wire_type: u64) -> Option<Wire<'a>> {
        let mut fixed = |width| Wire::Fixed {
            width,
            is_zero: self.take(width as u64).iter().all(|&byte| byte == 0),
        };
        match wire_type {
            0 => self.varint().map(Wire::Varint),
            1 => Some(fixed(8)),
            2 => self
                .varint()
                .map(|length| Wire::Delimited(self.take(length))),
            START_GROUP => self.group().map(Wire::Group),
            5 => Some(fixed(4)),
            _ => None,
        }
    }

    fn group(&mut self) -> Option<&'a [u8]> {
        let (start, mut open) = (self.rest, 1_usize);
        for _ in 0..self.longest_group {
            let inside = &start[..start.len() - self.rest.len()];
            match self.varint()? & 7 {
                START_GROUP => open += 1,
                END_GROUP if open == 1 => return Some(inside),
                END_GROUP => open -= 1,
                wire_type => _ = self.value(wire_type)?,
            }
        }
        let inside = &start[..start.len() - self.rest.len()];
        (self.rest, self.is_cut_off) = (&[], true);
        Some(inside)
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (u32, Wire<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.rest;
        if start.is_empty() {
            return None;
        }
        let tag = self
            .varint()
            .and_then(|tag| u32::try_from(tag).ok())
            .filter(|tag| tag >> 3 != 0);
        let field = tag.and_then(|tag| Some((tag >> 3, self.value(u64::from(tag & 7))?)));
        if field.is_none() {
            self.rest = start;
        }
        field
    }
}

/// Where the first field starts that is malformed or cut off.
pub fn first_fault(bytes: &[u8]) -> Option<usize> {
    let mut fields = Fields {
        longest_group: usize::MAX,
        ..Fields::new(bytes)
    };
    while !fields.is_at_end() {
        let start = bytes.len() - fields.rest.len();
        if fields.next().is_none() || fields.is_cut_off {
            return Some(start);
        }
    }
    None
}
