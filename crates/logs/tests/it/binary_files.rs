//! Files written by NumPy, SciPy and h5py (see `files/write.py`), whole and damaged.

use std::path::PathBuf;

use logs::{ReadError, Table};
use proptest::prelude::*;

use crate::text_files::read;

const ROWS: [f64; 6] = [0.5, 1.0, -1.25, -2.0, 3.0, 300.0];
const ARCHIVES: [&str; 5] = ["plain.npz", "packed.npz", "plain.mat", "packed.mat", "hdf5.mat"];
const ARRAYS: [&str; 3] = ["matrix.npy", "fortran.npy", "records.npy"];

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "files", name].iter().collect()
}

#[test]
fn every_format_gives_the_same_columns() {
    for name in ARRAYS {
        let columns = if name == "records.npy" { ["q", "u"] } else { ["1", "2"] };
        assert_eq!(Table::read(path(name)).unwrap().rows(&columns).unwrap(), ROWS, "{name}");
    }
    for name in ARCHIVES {
        let table = Table::read(path(name)).unwrap();
        assert_eq!(table.rows(&["q", "u"]).unwrap(), ROWS, "{name}");
        assert_eq!(table.rows(&["wide.1", "wide.2"]).unwrap(), ROWS, "{name}");
        assert_eq!(table.scalar("Ts").unwrap(), 0.01, "{name}");
        assert!(matches!(table.column("note"), Err(ReadError::NotNumeric { .. })), "{name}");
        assert!(
            matches!(table.rows(&["q", "Ts"]), Err(ReadError::UnequalLengths { .. })),
            "{name}"
        );
        if name.ends_with(".mat") {
            assert_eq!(table.rows(&["s.inner.q", "u"]).unwrap(), ROWS, "{name}");
            assert!(
                matches!(table.column("s.bad"), Err(ReadError::NotFinite { row: 2, .. })),
                "{name}"
            );
        }
    }
}

#[test]
fn a_truncated_file_never_gives_other_numbers() {
    for name in ARCHIVES.iter().chain(&ARRAYS) {
        let (bytes, whole) = (std::fs::read(path(name)).unwrap(), Table::read(path(name)).unwrap());
        for length in (16..bytes.len()).step_by(bytes.len() / 100 + 1) {
            let Ok(part) = read(&bytes[..length]) else { continue };
            for column in part.names() {
                assert_eq!(
                    part.column(column).ok(),
                    whole.column(column).ok(),
                    "{name} cut at {length}"
                );
            }
        }
    }
}

#[test]
fn a_huge_shape_is_refused_before_anything_is_allocated() {
    let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (9999999999, 9999999999), }";
    let bytes = [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes()].concat();
    assert!(matches!(read(bytes), Err(ReadError::TooLarge { unit: "values", .. })));
}

#[test]
fn a_small_file_that_stands_for_gigabytes_is_refused_unread() {
    for name in ["huge-total.h5", "huge-chunk.h5", "huge-total.npz"] {
        assert!(matches!(Table::read(path(name)), Err(ReadError::TooLarge { .. })), "{name}");
    }
}

#[test]
fn numpys_times_come_out_in_seconds() {
    let table = Table::read(path("times.npz")).unwrap();
    assert_eq!(table.seconds("date").unwrap(), [1_798_884_000.0, 1_798_884_000.5]);
    assert_eq!(table.seconds("elapsed").unwrap(), [0.0, 0.5]);
    assert!(matches!(table.column("unset"), Err(ReadError::NotFinite { row: 2, .. })));
}

#[test]
fn deeply_nested_structs_are_refused() {
    let element = |kind: u32, body: &[u8]| {
        [&kind.to_le_bytes(), &(body.len() as u32).to_le_bytes(), body].concat()
    };
    let words = |a: u32, b: u32| [a.to_le_bytes(), b.to_le_bytes()].concat();
    let variable = (0..100).fold(element(14, &[]), |inner, _| {
        let name = element(1, b"s\0\0\0\0\0\0\0");
        let parts = [
            element(6, &words(2, 0)),
            element(5, &words(1, 1)),
            name.clone(),
            element(5, &words(8, 0)),
            name,
            inner,
        ];
        element(14, &parts.concat())
    });
    let bytes = [format!("{:124}\0\x01IM", "MATLAB 5.0 MAT-file").into_bytes(), variable].concat();
    assert!(matches!(read(bytes), Err(ReadError::TooLarge { unit: "nested structs", .. })));
}

/// Whatever is read from damaged bytes, it is finite numbers or an error.
fn is_finite_or_refused(bytes: &[u8]) -> bool {
    read(bytes).ok().is_none_or(|table| {
        table
            .names()
            .filter_map(|name| table.column(name).ok())
            .flatten()
            .all(|value| value.is_finite())
    })
}

proptest! {
    #[test]
    fn damaged_binary_files_do_not_panic(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), 0..4_u8, Just(255)]), 1..8),
    ) {
        for name in ARCHIVES.iter().chain(&ARRAYS) {
            let mut bytes = std::fs::read(path(name)).unwrap();
            for (at, byte) in &edits {
                *at.get_mut(&mut bytes) = *byte;
            }
            prop_assert!(is_finite_or_refused(&bytes));
        }
    }

    #[test]
    fn jumbled_text_does_not_panic(text in "([0-9]{1,3}|[,;.\t \"#%\n\n\r(\\[\\])e:θ−-]|t|NaN|ms|\n|,){0,40}") {
        prop_assert!(is_finite_or_refused(text.as_bytes()));
    }
}

#[test]
fn a_file_without_plain_arrays_names_what_it_holds() {
    let message = Table::read(path("cells.mat")).unwrap_err().to_string();
    assert!(message.contains("`runs` is not a vector"), "{message}");
}
