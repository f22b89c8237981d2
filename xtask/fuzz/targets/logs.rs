//! Any file is a table or an error, and any table is a recording or an error.

#![no_main]

use logs::{Channels, Signals, Span, Table, Timing};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok(table) = Table::read(file.path()) {
        for name in ["1", "2", "t", "t [ms]"] {
            assert!(table.column(name).into_iter().flatten().all(|value| value.is_finite()));
            let _ = (table.seconds(name), table.scalar(name));
        }
    }
    let columns = ["q|angle|2", "-u|torque|3"].map(String::from);
    for table in Table::read_runs(&[file.path()], &columns, &["1", "4"]).flatten() {
        let (positions, inputs) = columns.split_at(1);
        for timing in [None, Some(Timing::Column("1,4")), Some(Timing::Period(0.1))] {
            let channels = Channels { positions, inputs, timing, span: Span::default() };
            if let Ok(log) = Signals::new(&table, channels).and_then(|signals| signals.recording()) {
                for column in log.positions.iter().chain(&log.inputs) {
                    assert_eq!(column.len(), log.rows.len());
                    assert!(!column.iter().any(|value| value.is_nan()));
                }
            }
        }
    }
});
