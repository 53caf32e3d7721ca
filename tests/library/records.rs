//! Record files: TensorFlow's framing, every kind of damage, and what salvage gets back.

use std::io::{self, Read, Write};

use proptest::prelude::*;
use tfproto::ErrorKind::{self, Io, LimitExceeded, Malformed, Truncated};
use tfproto::records::{Compression, Reader, Writer};

use crate::support::test_data;

const COMPRESSIONS: [Compression; 3] = [Compression::None, Compression::Gzip, Compression::Zlib];

/// A payload, or the kind of a fault.
type Outcome = Result<Vec<u8>, ErrorKind>;

fn compressed(payloads: &[impl AsRef<[u8]>], compression: Compression) -> Vec<u8> {
    let mut writer = Writer::with_compression(Vec::new(), compression);
    payloads
        .iter()
        .for_each(|payload| writer.write(payload).unwrap());
    writer.finish().unwrap()
}

fn plain(payloads: &[impl AsRef<[u8]>]) -> Vec<u8> {
    compressed(payloads, Compression::None)
}

fn outcomes(reader: Reader<impl Read>) -> Vec<Outcome> {
    reader
        .map(|record| record.map(Vec::from).map_err(|error| error.kind()))
        .collect()
}

fn salvaged(input: &[u8]) -> Vec<Outcome> {
    outcomes(Reader::new(input).unwrap().salvage())
}

fn whole(payloads: &[impl AsRef<[u8]>]) -> Vec<Outcome> {
    payloads
        .iter()
        .map(|payload| Ok(payload.as_ref().to_vec()))
        .collect()
}

/// Bytes that do not compress, and differ from seed to seed.
fn noise(seed: usize, length: usize) -> Vec<u8> {
    let step = |state: &u64| {
        Some(
            state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1),
        )
    };
    std::iter::successors(Some(seed as u64), step)
        .skip(2)
        .map(|state| (state >> 56) as u8)
        .take(length)
        .collect()
}

/// A sound header that claims `length` bytes, by the formula in TensorFlow's guide to the format.
fn header(length: u64) -> Vec<u8> {
    let crc = crc32c::crc32c(&length.to_le_bytes());
    [
        &length.to_le_bytes()[..],
        &crc.rotate_right(15).wrapping_add(0xA282_EAD8).to_le_bytes(),
    ]
    .concat()
}

/// Gives a byte at a time, with an interruption before each.
struct Trickle<'a>(&'a [u8], bool);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 = !self.1;
        if self.1 {
            Err(io::ErrorKind::Interrupted.into())
        } else {
            self.0.read(&mut buffer[..1])
        }
    }
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("the disk is gone"))
    }
}

impl Write for Broken {
    fn write(&mut self, _: &[u8]) -> io::Result<usize> {
        Err(io::Error::other("the disk is full"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn the_framing_follows_the_format() {
    // 0xE3069283 is the check value that CRC-32C's definition gives for these digits.
    let footer = 0xE306_9283_u32
        .rotate_right(15)
        .wrapping_add(0xA282_EAD8)
        .to_le_bytes();
    assert_eq!(
        plain(&["123456789"]),
        [&header(9)[..], b"123456789", &footer].concat()
    );
}

#[test]
fn records_come_back_under_every_compression() {
    let payloads = [
        noise(1, 5),
        vec![],
        noise(2, 700_000),
        vec![0; 300_000],
        noise(3, 1),
    ];
    for compression in COMPRESSIONS {
        for payloads in [&payloads[..], &[]] {
            let file = compressed(payloads, compression);
            let reader = Reader::new(file.as_slice()).unwrap();
            assert_eq!(reader.compression(), compression);
            assert!(outcomes(reader) == whole(payloads), "{compression}");
        }
    }
}

#[test]
fn short_and_interrupted_reads_change_nothing() {
    for compression in COMPRESSIONS {
        let file = compressed(&["one", "two"], compression).repeat(2);
        assert_eq!(
            outcomes(Reader::new(Trickle(&file, false)).unwrap()),
            whole(&["one", "two", "one", "two"])
        );
    }
}

#[test]
fn a_length_that_looks_like_a_magic_number_is_a_length() {
    for length in [0x9C78, 0x08_8B1F] {
        let payloads = [vec![7; length]];
        assert!(salvaged(&plain(&payloads)) == whole(&payloads));
    }
}

#[test]
fn an_error_names_the_record_and_ends_the_iteration() {
    let mut file = plain(&["one", "two", "three"]);
    file[32] ^= 1;
    let mut reader = Reader::new(file.as_slice()).unwrap();
    assert_eq!(
        reader.nth(1).unwrap().unwrap_err().to_string(),
        "record 1 has a damaged payload, at byte 19"
    );
    assert!(reader.next().is_none());
}

#[test]
fn any_flipped_bit_loses_its_record_alone() {
    // Equal sizes let a damaged length point at a later record, and nested records invite a false start.
    let nested = plain(&["inner", "records"]);
    let payloads = [
        noise(1, 16),
        noise(2, 16),
        nested.clone(),
        vec![],
        noise(3, 16),
        noise(4, 16),
        nested,
    ];
    let file = plain(&payloads);
    let owners = payloads
        .iter()
        .enumerate()
        .flat_map(|(index, payload)| vec![index; payload.len() + 16]);
    for (at, owner) in owners.enumerate() {
        for bit in 0..8 {
            let mut file = file.clone();
            let mut expected = whole(&payloads);
            file[at] ^= 1 << bit;
            expected[owner] = Err(Malformed);
            assert_eq!(salvaged(&file), expected, "byte {at}, bit {bit}");
        }
    }
}

#[test]
fn neighbouring_faults_are_each_reported() {
    for (first, second) in [(0, 0), (0, 13), (13, 0), (13, 13), (9, 9)] {
        let mut file = plain(&["aaaa", "bbbb", "cccc", "dddd"]);
        file[20 + first] ^= 0x55;
        file[40 + second] ^= 0x55;
        assert_eq!(
            salvaged(&file),
            [
                Ok(b"aaaa".into()),
                Err(Malformed),
                Err(Malformed),
                Ok(b"dddd".into())
            ]
        );
    }
}

#[test]
fn a_cut_anywhere_is_told_from_damage() {
    let payloads = [noise(1, 20), [plain(&["inner"]), noise(2, 9)].concat()];
    let file = plain(&payloads);
    // A cut just after the nested record looks exactly like a second log appended to a cut one.
    for length in (37..file.len()).filter(|&length| length != 36 + 12 + 21) {
        assert_eq!(
            salvaged(&file[..length]),
            [Ok(payloads[0].clone()), Err(Truncated)],
            "{length}"
        );
    }
    assert_eq!(salvaged(b"not records"), [Err(Malformed)]);
}

#[test]
fn a_cut_compressed_file_gives_its_whole_records() {
    let payloads = [noise(1, 50), noise(2, 50), noise(3, 50)];
    for compression in [Compression::Gzip, Compression::Zlib] {
        let file = compressed(&payloads, compression);
        for length in 12..file.len() {
            let mut found = salvaged(&file[..length]);
            assert_eq!(found.pop(), Some(Err(Truncated)), "{compression} {length}");
            assert!(whole(&payloads).starts_with(&found));
        }
        assert_eq!(salvaged(&file[..file.len() - 1]).len(), 4);
    }
}

#[test]
fn flushed_records_are_readable_before_the_file_is_finished() {
    for compression in COMPRESSIONS {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut writer = Writer::with_compression(file.as_file(), compression);
        writer.write("early").unwrap();
        writer.flush().unwrap();
        assert_eq!(
            salvaged(&std::fs::read(file.path()).unwrap())[0],
            Ok(b"early".into())
        );
    }
}

#[test]
fn records_appended_after_a_cut_are_found() {
    let first = plain(&[noise(1, 200)]);
    let later = [noise(2, 10), noise(3, 30), noise(4, 10)];
    for length in 1..first.len() {
        let file = [&first[..length], &plain(&later)].concat();
        assert_eq!(
            salvaged(&file),
            [vec![Err(Malformed)], whole(&later)].concat(),
            "{length}"
        );
    }
}

#[test]
fn a_damaged_gzip_member_spares_the_others() {
    let member = |payload: &str| compressed(&[payload], Compression::Gzip);
    let mut file = [member("one"), member("two"), member("three"), vec![0; 100]].concat();
    file[member("one").len() + 10] |= 0b110; // A kind of block that deflate does not have.
    assert_eq!(
        salvaged(&file),
        [Ok(b"one".into()), Err(Malformed), Ok(b"three".into())]
    );
}

#[test]
fn a_wrong_trailer_is_reported_after_the_records() {
    for compression in [Compression::Gzip, Compression::Zlib] {
        let mut file = compressed(&["one"], compression);
        let trailing_junk = [&file[..], b"junk"].concat();
        *file.last_mut().unwrap() ^= 1;
        for file in [file, trailing_junk] {
            assert_eq!(salvaged(&file), [Ok(b"one".into()), Err(Malformed)]);
        }
    }
}

#[test]
fn oversized_records_are_refused_at_both_ends() {
    let file = plain(&[b"1234".to_vec(), plain(&["inner"]), b"4321".to_vec()]);
    let reader = Reader::new(file.as_slice())
        .unwrap()
        .with_max_size(4)
        .salvage();
    assert_eq!(
        outcomes(reader),
        [Ok(b"1234".into()), Err(LimitExceeded), Ok(b"4321".into())]
    );

    let mut writer = Writer::new(Vec::new()).with_max_size(4);
    assert_eq!(
        writer.write("12345").unwrap_err().to_string(),
        "record 0 has 5 bytes, over the limit of 4"
    );
    assert!(writer.finish().unwrap().is_empty());
}

#[test]
fn a_claimed_length_is_not_trusted() {
    for (length, kind) in [
        (u64::MAX, LimitExceeded),
        (1 << 31, LimitExceeded),
        ((1 << 31) - 1, Malformed),
    ] {
        assert_eq!(
            salvaged(&[header(length), plain(&["next"])].concat()),
            [Err(kind), Ok(b"next".into())]
        );
    }
}

#[test]
fn many_headers_that_claim_the_same_bytes_hide_no_record() {
    // Summing each claim afresh would go through 160 GB.
    let payloads = [noise(1, 100), vec![1; 8 << 20]];
    let found = salvaged(&[header(8 << 20).repeat(20_000), plain(&payloads)].concat());
    assert!(found == [vec![Err(Malformed); 20_000], whole(&payloads)].concat());
}

#[test]
fn a_failure_of_input_or_output_is_no_cut() {
    for compression in COMPRESSIONS {
        let file = compressed(&[noise(1, 50), noise(2, 500)], compression);
        let reader = Reader::new(file[..300].chain(Broken)).unwrap().salvage();
        assert_eq!(outcomes(reader), [Ok(noise(1, 50)), Err(Io)]);

        let mut writer = Writer::with_compression(Broken, compression);
        writer.write("buffered").unwrap();
        assert_eq!(writer.finish().err().map(|error| error.kind()), Some(Io));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn splices_lose_only_the_records_that_they_touch(
        lengths in prop::collection::vec(8..3000_usize, 1..30),
        splices in prop::collection::vec((any::<prop::sample::Index>(), 0..2000_usize, 0..600_usize, any::<bool>()), 1..4),
    ) {
        let payloads: Vec<_> = lengths.iter().enumerate().map(|(seed, &length)| noise(seed, length)).collect();
        let mut file = plain(&payloads);
        for (at, removed, added, is_zeros) in splices {
            let at = at.index(file.len() + 1);
            file.splice(at..file.len().min(at + removed), if is_zeros { vec![0; added] } else { noise(99, added) });
        }
        file.extend(plain(&["last"]));
        let is_intact = |payload: &Vec<u8>| {
            let record = plain(&[payload]);
            file.windows(record.len()).any(|window| window == record)
        };
        let expected: Vec<_> = payloads.into_iter().filter(is_intact).chain([b"last".into()]).collect();
        prop_assert!(salvaged(&file).into_iter().flatten().eq(expected));
    }
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn tensorflows_files_are_read_whole_and_written_alike() {
    for folder in [test_data("corpus"), test_data("public")] {
        let manifest = std::fs::read_to_string(folder.join("manifest.tsv")).unwrap();
        let rows = manifest
            .lines()
            .map(|line| line.split('\t').collect::<Vec<_>>());
        let rows: Vec<_> = rows.filter(|row| row[2] == "tfrecord").collect();
        assert!(!rows.is_empty());
        for row in rows {
            let file = std::fs::read(folder.join(row[0])).unwrap();
            let mut reader = Reader::new(file.as_slice()).unwrap();
            let payloads: Vec<_> = reader.by_ref().map(Result::unwrap).collect();
            assert_eq!(payloads.len().to_string(), row[4], "{}", row[0]);
            assert!(
                reader.compression() != Compression::None || plain(&payloads) == file,
                "{}",
                row[0]
            );
        }
    }
}
