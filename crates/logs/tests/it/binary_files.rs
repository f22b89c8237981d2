//! Files written by NumPy, SciPy and h5py (see `files/write.py`), whole and damaged.

use std::path::PathBuf;

use logs::{ReadError, Table};
use proptest::prelude::*;

use crate::support::read;

const ROWS: [f64; 6] = [0.5, 1.0, -1.25, -2.0, 3.0, 300.0];
const ARCHIVES: [&str; 6] =
    ["version4.mat", "plain.npz", "packed.npz", "plain.mat", "packed.mat", "hdf5.mat"];
const ARRAYS: [&str; 3] = ["matrix.npy", "fortran.npy", "records.npy"];
const PARQUET: [&str; 3] = ["pandas.parquet", "polars.parquet", "pyarrow.parquet"];
const STRUCTS: [&str; 2] = ["structs.mat", "structs73.mat"];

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
        if name.ends_with(".mat") && name != "version4.mat" {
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
    for name in ARCHIVES.iter().chain(&ARRAYS).chain(&PARQUET) {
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
    for name in ["huge-total.h5", "huge-chunk.h5", "huge-total.npz", "huge-total.parquet"] {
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
    #![proptest_config(crate::support::seeded(64))]

    #[test]
    fn damaged_binary_files_do_not_panic(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![any::<u8>(), 0..4_u8, Just(255)]), 1..8),
    ) {
        for name in ARCHIVES.iter().chain(&ARRAYS).chain(&PARQUET).chain(&STRUCTS) {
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

#[test]
fn an_array_of_structs_goes_by_index_or_by_its_names() {
    for name in STRUCTS {
        for columns in [["run.Y.1.Data", "run.Y(2).Data"], ["q", "u"]] {
            let table = Table::read_columns(path(name), &columns).unwrap();
            assert_eq!(table.rows(&columns).unwrap(), ROWS, "{name}");
        }
    }
}

#[test]
fn plain_hdf5_is_read_past_what_nobody_asks_for() {
    let asked =
        ["/joint/q", "u", "records.q", "records.u", "done", "square.2", "joint/t", "nothing"];
    let table = Table::read_columns(path("plain.h5"), &asked).unwrap();
    assert_eq!(table.rows(&asked[..2]).unwrap(), ROWS);
    assert_eq!(table.rows(&asked[2..4]).unwrap(), ROWS);
    assert_eq!(table.column("done").unwrap(), [0.0, 1.0, 0.0]);
    assert_eq!(table.column("square.2").unwrap(), [2.0, 4.0]);
    assert_eq!(table.seconds("joint/t").unwrap(), [0.0, 0.5, 1.0]);
    assert!(matches!(table.column("nothing"), Err(ReadError::NotNumeric { .. })));
    assert!(matches!(table.column("frames.1"), Err(ReadError::Unread { .. })));
}

#[test]
fn parquet_is_read_as_pandas_polars_and_pyarrow_write_it() {
    for name in PARQUET {
        let table = Table::read(path(name)).unwrap();
        assert_eq!(table.rows(&["q", "u"]).unwrap(), ROWS, "{name}");
        assert_eq!(table.column("done").unwrap(), [0.0, 1.0, 0.0], "{name}");
        assert_eq!(table.seconds("time").unwrap(), [0.0, 0.5, 1.0].map(|t| 1_798_884_000.0 + t));
        assert!(matches!(table.column("note"), Err(ReadError::NotNumeric { .. })), "{name}");
    }
    let table = Table::read(path("pyarrow.parquet")).unwrap();
    assert_eq!(table.rows(&["joint.q", "u"]).unwrap(), ROWS);
    assert_eq!(table.column("large").unwrap()[2], 4_294_967_295.0);
    assert!(matches!(table.column("gaps"), Err(ReadError::NotFinite { row: 2, .. })));
    // Parquet has no type for durations, so theirs is a bare integer.
    let durations = Table::read(path("durations.parquet")).unwrap();
    assert_eq!(durations.seconds_per_unit("time").unwrap(), None);
    assert_eq!(durations.seconds("time [ms]").unwrap(), [0.0, 0.5, 1.0]);
}

fn npy(descr: &str, shape: &str, values: &[f64]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}");
    let mut bytes =
        [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()]
            .concat();
    bytes.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    bytes
}

#[test]
fn numpys_header_is_a_python_literal() {
    let descr = r#"[("q'", '<f8'), ('', '|V8'), (('Title', 'gyro'), '<f8', (2L,)), ('in', [('u', '<f8')])]"#;
    let values: Vec<f64> = (1..=15).map(f64::from).collect();
    let table = read(npy(descr, "(3L,)", &values)).unwrap();
    assert_eq!(table.rows(&["q'", "gyro.2", "in.u"]).unwrap()[3..6], [6.0, 9.0, 10.0]);
    let nested = format!("{}{}", "[".repeat(40), "]".repeat(40));
    assert!(matches!(read(npy(&nested, "(1,)", &[])), Err(ReadError::TooLarge { .. })));
}

#[test]
fn a_few_points_keep_their_stored_columns() {
    for (shape, width) in [("(6,)", 6), ("(1, 6)", 6), ("(2, 3)", 3), ("(3, 2)", 2)] {
        let table = read(npy("'<f8'", shape, &ROWS)).unwrap().with_width(width);
        assert_eq!(table.rows(&table.names().collect::<Vec<_>>()).unwrap(), ROWS, "{shape}");
        assert_eq!(table.names().count(), width);
    }
}
