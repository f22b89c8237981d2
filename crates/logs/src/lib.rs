//! From measured CSV, NPZ and MAT files to samples of a plant's dynamics.
