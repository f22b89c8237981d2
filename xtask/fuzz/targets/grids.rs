//! Any file is a solved LDM or an error, and a solution can filter.

#![no_main]

use ldm::{GridLdm, Threshold};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    // With the right checksum, damage reaches the checks behind it.
    if let Some((header, body)) = bytes.split_at_mut_checked(16) {
        header[12..].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok(ldm) = GridLdm::load(file.path()) {
        let threshold = Threshold::from_energy(5.0).unwrap();
        let _ = ldm.admitted_volume(threshold);
        let Ok(filter) = ldm.filter_without_guarantee(threshold).into_result() else { return };
        for state in [&[0.3][..], &[-1e9], &[4.9], &[0.3, -2.0]] {
            let _ = (filter.apply(state, &mut [1.0]), ldm.value(state, &[1.0]));
        }
    }
});
