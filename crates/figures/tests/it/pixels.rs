use std::io::Cursor;

use figures::{Figure, Grid, HeatMap, Panel};
use png_codec::Decoder;

/// The image's rows of RGBA pixels.
fn pixels(panel: Panel) -> Vec<Vec<[u8; 4]>> {
    let png = Figure::new(panel).panel_size(200.0, 200.0).to_png().unwrap();
    let mut reader = Decoder::new(Cursor::new(png)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let line = reader.next_frame(&mut bytes).unwrap().line_size;
    bytes.chunks(line).map(|row| row.as_chunks().0.to_vec()).collect()
}

#[test]
fn text_is_drawn_with_the_built_in_font() {
    let ink = |title| {
        pixels(Panel::default().title(title)).concat().iter().filter(|p| p[0] < 128).count()
    };
    assert!(ink("ρ-gap") > ink(" ") + 200);
}

#[test]
fn cells_are_where_their_nodes_are() {
    // Low at bottom left, high at bottom right, infinite at top left.
    let value = |x, y| match (x > 2.0, y > 2.0) {
        (right, false) => f64::from(u8::from(right)),
        (false, true) => f64::INFINITY,
        (true, true) => f64::NAN,
    };
    for (ends, log) in [([1.5, 2.5], false), ([2.5, 1.5], false), ([2.5, 1.5], true)] {
        let panel =
            Panel::default().heat_map(HeatMap::new(Grid::from_fn(ends, ends, [2, 2], value)));
        let image = pixels(if log { panel.log_x().log_y() } else { panel });
        let [top, bottom] = [100, 470].map(|row| [image[row][200], image[row][550]]);
        assert_eq!(top.map(|pixel| pixel[0]), [0x96, 0xd9]);
        let [purple, yellow] = bottom;
        assert!(purple[1] < 10 && yellow[1] > 220 && yellow[2] < 50, "{bottom:?}");
    }
}
