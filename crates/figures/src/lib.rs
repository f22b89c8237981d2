//! The plots of rhogap's reports and experiments, as SVG and PNG.
