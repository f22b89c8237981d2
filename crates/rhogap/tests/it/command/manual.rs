//! The walkthrough's commands do what it says.

use super::Folder;

#[test]
fn the_walkthrough_runs() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/walkthrough.md");
    let page = std::fs::read_to_string(page).unwrap().replace("\\\n", "");
    let lines: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("rhogap ")).collect();
    assert!(lines.len() > 5);
    let folder = Folder::new();
    for line in lines {
        let (line, status) = line.strip_suffix("# exits 1").map_or((line, 0), |line| (line, 1));
        // The odd pieces are the quoted ones.
        let pieces = line.split('\'').enumerate();
        let words = pieces.flat_map(|(index, piece)| {
            if index % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() }
        });
        let output = folder.command("").args(words).output().unwrap();
        assert_eq!(
            output.status.code(),
            Some(status),
            "{line}\n{}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
    }
}
