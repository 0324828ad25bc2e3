//! Draws live and reserved memory over the steps of a trace, as SVG.

use crate::run::Sample;

const WIDTH: f64 = 800.0;
const HEIGHT: f64 = 320.0;
const LEFT: f64 = 80.0;
const TOP: f64 = 56.0;
const TICKS: usize = 4;
const RESERVED_COLOUR: &str = "#e69f00";
const LIVE_COLOUR: &str = "#0072b2";

fn escaped(text: &str) -> String {
    let is_barred_from_xml = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(is_barred_from_xml, " ")
}

/// The least of 1, 2 or 5 times a power of ten that is at least `value`.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0, 10.0].into_iter().map(|factor| factor * power).find(|round| *round >= value).unwrap_or(value)
}

pub fn draw(title: &str, samples: &[Sample]) -> String {
    let peak = samples.iter().map(|sample| sample.reserved).max().unwrap_or(0).max(1 << 20) as f64 / f64::from(1 << 20);
    let tick_mib = round_up(peak / TICKS as f64);
    let y = |bytes: usize| TOP + HEIGHT * (1.0 - bytes as f64 / f64::from(1 << 20) / (tick_mib * TICKS as f64));
    // A column shows the highest of its steps, so that no peak is lost.
    let columns: Vec<_> = samples.chunks(samples.len().div_ceil(WIDTH as usize).max(1)).collect();
    let area = |pick: fn(&Sample) -> usize, colour: &str| {
        let edge = |column: usize| LEFT + WIDTH * column as f64 / columns.len() as f64;
        let outline = columns.iter().enumerate().map(|(column, steps)| {
            format!("V{:.1}H{:.1}", y(steps.iter().map(pick).max().unwrap_or(0)), edge(column + 1))
        });
        format!("<path fill=\"{colour}\" d=\"M{LEFT} {0}{1}V{0}Z\"/>\n", y(0), outline.collect::<String>())
    };
    let text = |x: f64, y: f64, anchor: &str, words: &str| {
        format!("<text x=\"{x}\" y=\"{y}\" text-anchor=\"{anchor}\">{words}</text>\n")
    };
    let key = |x: f64, colour: &str, name: &str| {
        format!(
            "<rect x=\"{x}\" y=\"32\" width=\"12\" height=\"12\" fill=\"{colour}\"/>{}",
            text(x + 18.0, 43.0, "start", name)
        )
    };
    let tick = |index: usize| {
        let (x, level) =
            (LEFT + WIDTH * index as f64 / TICKS as f64, TOP + HEIGHT * (1.0 - index as f64 / TICKS as f64));
        format!("<path stroke=\"#0003\" d=\"M{LEFT} {level}h{WIDTH}\"/>\n")
            + &text(LEFT - 8.0, level + 4.0, "end", &format!("{} MiB", tick_mib * index as f64))
            + &text(x, TOP + HEIGHT + 18.0, "middle", &(samples.len() * index / TICKS).to_string())
    };
    let (width, height) = (LEFT + WIDTH + 40.0, TOP + HEIGHT + 48.0);
    [
        format!("<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" font-size=\"13\">\n"),
        "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n".into(),
        text(LEFT, 20.0, "start", &escaped(title)),
        key(LEFT, LIVE_COLOUR, "live"),
        key(LEFT + 70.0, RESERVED_COLOUR, "reserved"),
        area(|sample| sample.reserved, RESERVED_COLOUR),
        area(|sample| sample.live, LIVE_COLOUR),
        (0..=TICKS).map(tick).collect(),
        text(LEFT + WIDTH / 2.0, height - 10.0, "middle", "step"),
        "</svg>\n".into(),
    ]
    .concat()
}
