//! Any file is a table or an error.

#![no_main]

use logs::Table;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok(table) = Table::read(file.path()) {
        for name in ["1", "2", "t", "t [ms]"] {
            assert!(
                table
                    .column(name)
                    .iter()
                    .all(|column| column.iter().all(|value| value.is_finite()))
            );
            let _ = (table.seconds(name), table.scalar(name));
        }
    }
});
