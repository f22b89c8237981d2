//! Choosing rows that reach every corner of the data.

use std::collections::BinaryHeap;

use crate::rows::Rows;

/// Up to `count` well-separated points, as indices in rising order. The choice doesn't depend on units.
///
/// The widest cluster is halved until there are `count`, and each gives its outermost point.
pub(crate) fn spread(points: &[f64], dimension: usize, count: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..points.len() / dimension).collect();
    if order.len() <= count {
        return order;
    }
    let point = |index: usize| &points[index * dimension..][..dimension];
    let extent = |members: &[usize]| {
        let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); dimension];
        for &member in members {
            for (range, &value) in ranges.iter_mut().zip(point(member)) {
                *range = (range.0.min(value), range.1.max(value));
            }
        }
        ranges
    };
    let whole = extent(&order);
    let share =
        |axis: usize, length: f64| length / (whole[axis].1 - whole[axis].0).max(f64::MIN_POSITIVE);
    // Widths are rounded, so that ties break the same way in any units.
    let cluster = |order: &[usize], start: usize, end: usize| {
        let ranges = extent(&order[start..end]).into_iter().enumerate();
        let cuts = ranges.map(|(axis, (lo, hi))| {
            ((share(axis, hi - lo) * 1e9).round() as u64, axis, lo + 0.4987 * (hi - lo))
        });
        let (width, axis, cut) =
            cuts.max_by_key(|&(width, axis, _)| (width, axis)).unwrap_or_default();
        (width, start, end, axis, cut.to_bits())
    };
    let mut clusters = BinaryHeap::from([cluster(&order, 0, order.len())]);
    while clusters.len() < count && clusters.peek().is_some_and(|widest| widest.0 > 0) {
        let Some((_, start, end, axis, cut)) = clusters.pop() else { break };
        let mut middle = start;
        for next in start..end {
            let below = point(order[next])[axis] <= f64::from_bits(cut);
            order.swap(middle, next);
            middle += usize::from(below);
        }
        clusters.extend([cluster(&order, start, middle), cluster(&order, middle, end)]);
    }
    let remoteness = |index: usize| {
        let offsets = point(index)
            .iter()
            .enumerate()
            .map(|(axis, x)| share(axis, x - 0.5 * (whole[axis].0 + whole[axis].1)));
        (offsets.map(|offset| offset * offset).sum::<f64>() * 1e9).round() as u64
    };
    let outermost = |start: usize, end: usize| {
        order[start..end].iter().copied().max_by_key(|&index| remoteness(index))
    };
    let mut chosen: Vec<usize> =
        clusters.iter().filter_map(|cluster| outermost(cluster.1, cluster.2)).collect();
    chosen.sort_unstable();
    chosen
}

/// Up to `count` rows that stand for all: a quarter reach the edges in (x, u), and the rest follow the density.
pub(crate) fn representative(rows: &Rows, count: usize) -> Rows {
    if rows.len() <= count {
        return rows.clone();
    }
    let taken = representative_flags(rows, count);
    rows.select((0..rows.len()).filter(|&row| taken[row]))
}

/// For each row, whether it is among the `count` [`representative`] ones, which are fewer than all.
pub(crate) fn representative_flags(rows: &Rows, count: usize) -> Vec<bool> {
    let points: Vec<f64> = rows.iter().flat_map(|(x, u, _)| x.iter().chain(u).copied()).collect();
    let mut taken = vec![false; rows.len()];
    let edges = spread(&points, rows.states() + rows.inputs(), count / 4);
    edges.iter().for_each(|&row| taken[row] = true);
    let others: Vec<usize> = (0..rows.len()).filter(|&row| !taken[row]).collect();
    let wanted = count.saturating_sub(edges.len());
    spaced(others.len(), wanted).for_each(|index| taken[others[index]] = true);
    taken
}

/// `count` of the indices below `total`, in order. Each has a golden-ratio offset inside its stride, so that
/// a periodic log isn't met at one phase.
pub(crate) fn spaced(total: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |k| {
        let (start, end) = (k * total / count, (k + 1) * total / count);
        start + ((k as f64 * 0.618_033_988_749_895).fract() * (end - start) as f64) as usize
    })
}
