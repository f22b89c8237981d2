use figures::{Figure, Grid, HeatMap, Layer, Panel};
use proptest::prelude::*;
use proptest::sample::select;
use roxmltree::Document;

fn svg(panel: Panel) -> String {
    Figure::new(panel).to_svg()
}

/// The content of every text element.
fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let elements = document.descendants().filter(|node| node.has_tag_name("text"));
    elements.filter_map(|node| node.text().map(String::from)).collect()
}

fn attributes(svg: &str, name: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    document.descendants().filter_map(|node| node.attribute(name).map(String::from)).collect()
}

/// The runs of the first layer's line, as flat lists of coordinates.
fn first_line(svg: &str) -> Vec<Vec<f64>> {
    let document = Document::parse(svg).unwrap();
    let path = document.descendants().find(|node| node.attribute("stroke") == Some("#0072b2"));
    let runs = path.unwrap().attribute("d").unwrap().split('M').skip(1);
    runs.map(|run| run.split(' ').map(|number| number.parse().unwrap()).collect()).collect()
}

#[test]
fn users_text_stays_text() {
    let text = "<b>&\" $5 to $6 a_{1}";
    let map = HeatMap::new(Grid::from_fn([0.0, 1.0], [0.0, 1.0], [2, 2], f64::max)).label(text);
    let panel = Panel::new(text, text).title(text).x_categories([text]).heat_map(map);
    let found = texts(&svg(panel.layer(Layer::horizontal(0.0).label(text))));
    assert_eq!(found.iter().filter(|found| *found == text).count(), 6);
}

#[test]
fn figures_share_no_id_and_are_the_same_every_time() {
    let figure = |y| Figure::grid(2, vec![Panel::default().layer(Layer::horizontal(y).size(y)); 2]);
    let (first, second) = (figure(1.0).to_svg(), figure(2.0).to_svg());
    let ids = [attributes(&first, "id"), attributes(&second, "id")].concat();
    assert_eq!(ids.iter().collect::<std::collections::HashSet<_>>().len(), 4);
    assert_eq!(attributes(&first, "viewBox").len(), 1);
    assert_eq!(first, figure(1.0).to_svg());
}

#[test]
fn a_long_series_is_small_and_keeps_its_outlier() {
    let value = |k| if k == 654_321 { 9.0 } else { f64::from(k).sin() };
    let line = Layer::line((0..1_000_000).map(|k| (f64::from(k), value(k))));
    let svg = svg(Panel::default().layer(line).y_limits(-10.0, 10.0));
    assert!(svg.len() < 70_000, "{} bytes", svg.len());
    let top = first_line(&svg)[0].chunks(2).map(|point| point[1]).fold(f64::INFINITY, f64::min);
    assert_eq!(top, 15.0, "9 is a twentieth of 300 pixels from the top");
}

#[test]
fn a_heat_map_of_noise_is_small() {
    let noise = Grid::from_fn([0.0, 1.0], [0.0, 1.0], [200, 200], |x, y| (1e9 * x * y).sin());
    assert!(svg(Panel::default().heat_map(HeatMap::new(noise))).len() < 65_000);
}

#[test]
fn points_with_no_place_leave_gaps() {
    let values = [1.0, 10.0, f64::NAN, 1.0, 100.0, 0.0, 10.0, 10.0, f64::INFINITY];
    let panel = Panel::default().log_y().x_limits(0.0, 10.0).y_limits(1.0, 100.0);
    let runs = first_line(&svg(panel.layer(Layer::line((0..).map(f64::from).zip(values)))));
    assert_eq!(
        runs,
        [[0.0, 300.0, 52.0, 150.0], [156.0, 300.0, 208.0, 0.0], [312.0, 150.0, 364.0, 150.0]]
    );
}

#[test]
fn tick_labels_are_round_and_tell_the_ticks_apart() {
    for (panel, expected) in [
        (Panel::default().x_limits(-0.3, 0.3), "−0.3 −0.2 −0.1 0.0 0.1 0.2 0.3"),
        (Panel::default().x_limits(0.0, 3e-7), "0 5×10⁻⁸ 10⁻⁷ 1.5×10⁻⁷"),
        (Panel::default().x_limits(1e9, 1e9 + 1.0), "1000000000.0 1000000000.5 1000000001.0"),
        (Panel::default().x_limits(1.0, 20.0).log_x(), "1 2 5 10 20"),
        (Panel::default().x_limits(1e-5, 0.1).log_x(), "10⁻⁵ 10⁻⁴ 10⁻³ 10⁻² 10⁻¹"),
    ] {
        let labels = texts(&Figure::new(panel).panel_size(440.0, 100.0).to_svg()).join(" ");
        assert!(labels.starts_with(expected), "{labels}");
    }
}

#[test]
fn a_legend_that_all_panels_share_is_drawn_once() {
    let panel = |label| Panel::default().layers(vec![Layer::line([(0.0, 0.0)]).label(label); 3]);
    let count = |labels: [&'static str; 3]| {
        texts(&Figure::grid(2, labels.map(panel)).to_svg()).iter().filter(|t| *t == "a").count()
    };
    assert_eq!((count(["a", "a", "a"]), count(["a", "a", "b"])), (1, 2));
}

fn number() -> impl Strategy<Value = f64> + Clone {
    let awkward = &[0.0, 1.0, 1.0 + 1e-11, 1e-300, 1e300, -1e300, f64::MAX, f64::INFINITY][..];
    prop_oneof![-3.0..3.0, select(awkward), select(&[f64::NAN, f64::NEG_INFINITY, 5e-324][..])]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    #[test]
    fn any_input_gives_well_formed_svg_with_finite_numbers(
        rows in prop::collection::vec([number(), number(), number()], 0..4),
        [a, b, c, d] in [number(), number(), number(), number()],
        [log, limits, map, equal] in any::<[bool; 4]>(),
        text in "(?s).{0,30}",
        count in 0..4usize,
    ) {
        let grid = Grid::from_indices([a, b], [c, d], [rows.len(), count], |i, j| rows[i][j]);
        let mut panel = Panel::new(&text, &text).title(&text).layers([
            Layer::line(rows.iter().map(|row| (row[0], row[1]))).size(a).label(&text),
            Layer::scatter(rows.iter().map(|row| (row[0], row[2]))).opacity(b),
            Layer::band(rows.iter().map(|&row| row.into())),
            Layer::error_bars(rows.iter().map(|row| (row[0], a, row[1], row[2]))),
            Layer::contours(&grid, [a, 0.5]),
            Layer::horizontal(c),
            Layer::vertical(d),
        ]);
        let mut heat_map = HeatMap::new(grid).diverging(d);
        if log {
            (panel, heat_map) = (panel.log_x().log_y(), heat_map.log());
        }
        if limits {
            (panel, heat_map) = (panel.x_limits(c, a).y_limits(d, b), heat_map.limits(a, c));
        }
        panel = if map { panel.heat_map(heat_map) } else { panel };
        panel = if equal { panel.equal_scales() } else { panel };
        let svg = Figure::grid(count, vec![panel; count]).panel_size(100.0 * a, 100.0 * b).to_svg();
        for name in ["d", "x", "y", "width", "height", "transform", "stroke-width"] {
            let values = attributes(&svg, name).concat();
            prop_assert!(!values.contains("NaN") && !values.contains("inf"), "{name}: {values}");
        }
    }
}
