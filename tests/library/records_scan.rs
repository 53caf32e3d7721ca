//! Scanning record files on all cores, and resuming one that grows.

use std::io::Cursor;
use std::path::PathBuf;

use tfproto::ErrorKind;
use tfproto::records::{Compression, Event, Position, Reader, Scanner, Writer};

fn file_of(count: usize, size: usize, compression: Compression) -> Vec<u8> {
    let mut writer = Writer::with_compression(Vec::new(), compression);
    for index in 0..count {
        writer.write(vec![index as u8; size]).unwrap();
    }
    writer.finish().unwrap()
}

#[test]
fn a_growing_file_yields_each_record_once_wherever_it_is_cut() {
    for compression in [Compression::None, Compression::Gzip, Compression::Zlib] {
        let file = file_of(5, 7, compression);
        let mut position = Position::default();
        let mut seen = Vec::new();
        for size in 0..=file.len() {
            let mut reader = Reader::resume(Cursor::new(&file[..size]), position).unwrap();
            while let Some(Ok(payload)) = reader.next() {
                seen.push((reader.index(), payload[0]));
            }
            position = reader.resume_position();
        }
        assert_eq!(seen, [(0, 0), (1, 1), (2, 2), (3, 3), (4, 4)]);
        assert_eq!(position, Position::new(5, 5 * (16 + 7)));
    }
}

#[test]
fn a_file_that_has_shrunk_is_not_resumed() {
    for compression in [Compression::None, Compression::Gzip] {
        let file = Cursor::new(file_of(1, 7, compression));
        let error = Reader::resume(file, Position::new(2, 46)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidValue);
    }
}

/// For each file in order: how many faults were reported, and its valid records if it was read.
fn scanned(files: &[PathBuf]) -> Vec<(u64, Option<u64>)> {
    let mut found = Vec::new();
    let mut faults = 0;
    let scan = Scanner::new().scan_files(files, |file, event| {
        assert_eq!(file, files[found.len()]);
        match event {
            Event::End(end) => {
                let records = end.ok().map(|tally| tally.records);
                found.push((std::mem::take(&mut faults), records));
            }
            _ => faults += 1,
        }
        Ok(())
    });
    scan.unwrap();
    found
}

#[test]
fn files_report_in_order_however_large_or_damaged() {
    const RECORD: usize = 16 + 4000;
    let folder = tempfile::tempdir().unwrap();
    let with_faults = |faults: usize| {
        let mut content = file_of(1000, 4000, Compression::None);
        for record in 0..faults {
            content[(999 - 2 * record) * RECORD + 100] ^= 1;
        }
        let file = folder.path().join(faults.to_string());
        std::fs::write(&file, content).unwrap();
        file
    };
    let absent = folder.path().join("absent");
    let files = [with_faults(200), with_faults(0), absent, with_faults(1)];
    let expected = [(200, Some(800)), (0, Some(1000)), (0, None), (1, Some(999))];
    assert_eq!(scanned(&files), expected);
    // Alone, a file is cut into pieces.
    for (file, expected) in files.into_iter().zip(expected) {
        assert_eq!(scanned(&[file]), [expected]);
    }
}
