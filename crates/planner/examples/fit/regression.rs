//! Multinomial logistic regression, where any of an example's right options will do.

use std::collections::BTreeMap;

use planwright_planner::weights::{Feature, Features, Question, shares};

const PASSES: usize = 200;
const STEP: f32 = 0.35;
/// Pulls every weight towards 0, so that a feature which few examples have stays small.
const SHRINKAGE: f32 = 0.2;

/// Evidence for a tool, and against it. These features overlap so much that a free fit plays one off against another,
/// which suits the catalogs at hand and no others.
const FOR: &str = "keywords keywords_share meaning outline_meaning name_meaning written_name_meaning name_coverage \
    name_exact name_found name_coverage_soft words_in_text words_in_slots words_in_outputs words_near_name \
    words_near_text head_in_name head_known head_meaning head_in_outputs head_near_text values_used required_found \
    verb_in_name verb_in_text verb_opens_text same_act same_number object_ends_name name_ending_said summary_coverage \
    whole_name_said";
const AGAINST: &str = "name_worst_gap head_worst_gap words_unknown nouns_unsaid deprecated verb_nowhere \
    neither_verb_nor_name nothing_but_verb_known ignores_a_name lacks_plain_value looks_but_tool_writes \
    changes_but_tool_reads other_change";

/// The same, of features that only a few catalogs have, and that every question could therefore learn by heart.
const RARELY_FOR: &str = "kind_labelled detail_known details_known first_detail_known aspect_said \
    detail_in_text detail_meaning leads_to_a_name holder_said";
const RARELY_AGAINST: &str = "other_kind_labelled other_kind_said further_needs  without_its_name";

/// The least and the most that a weight may be.
fn bounds(question: Question, feature: Feature) -> (f32, f32) {
    let is_in = |names: &str| feature.1.is_empty() && names.split(' ').any(|name| name == feature.0);
    match question {
        // Labels do not say which clause a tool is for, so they make light of a tool that does not suit its values.
        Question::Rank if is_in("values_left required_missing") => (f32::MIN, -0.5),
        // The audit would stop the one, and the other could only ask what to search for.
        Question::Rank | Question::Producer if is_in("without_its_name searches_for_nothing") => (f32::MIN, -3.0),
        Question::Rank if is_in(FOR) => (0.0, f32::MAX),
        Question::Rank if is_in(AGAINST) => (f32::MIN, 0.0),
        _ if is_in(RARELY_FOR) => (0.0, f32::MAX),
        _ if is_in(RARELY_AGAINST) => (f32::MIN, 0.0),
        _ => (f32::MIN, f32::MAX),
    }
}

pub struct Example {
    pub options: Vec<(Features, bool)>,
    pub weight: f32,
}

type Row = (Vec<(usize, f32)>, bool);

pub fn fit(question: Question, examples: &[Example]) -> BTreeMap<String, f32> {
    let mut numbers: BTreeMap<Feature, usize> = BTreeMap::new();
    let mut row = |(features, is_right): &(Features, bool)| -> Row {
        let numbered = features.0.iter().map(|(feature, value)| {
            let next = numbers.len();
            (*numbers.entry(*feature).or_insert(next), *value)
        });
        (numbered.collect(), *is_right)
    };
    let rows: Vec<Vec<Row>> = examples.iter().map(|example| example.options.iter().map(&mut row).collect()).collect();
    // A feature with a narrow range, such as a cosine, needs a larger weight to say as much, and so larger steps.
    let (mut squares, mut counts) = (vec![0.0_f32; numbers.len()], vec![0.0_f32; numbers.len()]);
    for (at, value) in rows.iter().flatten().flat_map(|(features, _)| features) {
        (squares[*at], counts[*at]) = (squares[*at] + value * value, counts[*at] + 1.0);
    }
    let scales: Vec<f32> =
        squares.iter().zip(counts).map(|(squares, count)| (squares / count).sqrt().clamp(0.25, 1.0)).collect();
    let [mut weights, mut mean, mut variance] = [(); 3].map(|()| vec![0.0_f32; numbers.len()]);
    let mut limits = vec![(0.0, 0.0); numbers.len()];
    numbers.iter().for_each(|(feature, at)| limits[*at] = bounds(question, *feature));
    // Adam, on the whole set at once.
    for pass in 1..=PASSES {
        let mut gradient: Vec<f32> =
            weights.iter().zip(&scales).map(|(weight, scale)| SHRINKAGE * weight * scale * scale).collect();
        for (options, example) in rows.iter().zip(examples) {
            let scores: Vec<f32> = options
                .iter()
                .map(|(features, _)| features.iter().map(|(at, value)| weights[*at] * value).sum())
                .collect();
            let among_right = shares(
                &scores
                    .iter()
                    .zip(options)
                    .map(|(score, (_, is_right))| if *is_right { *score } else { f32::MIN })
                    .collect::<Vec<_>>(),
            );
            for (((features, _), share), target) in options.iter().zip(shares(&scores)).zip(among_right) {
                if (share - target).abs() > 1e-4 {
                    features.iter().for_each(|(at, value)| gradient[*at] += example.weight * (share - target) * value);
                }
            }
        }
        let step = STEP * (1.02 - pass as f32 / PASSES as f32);
        for (at, slope) in gradient.into_iter().enumerate() {
            mean[at] = 0.9 * mean[at] + 0.1 * slope;
            variance[at] = 0.98 * variance[at] + 0.02 * slope * slope;
            let [mean, variance] = [(mean[at], 0.9_f32), (variance[at], 0.98)]
                .map(|(moment, decay)| moment / (1.0 - decay.powi(pass as i32)));
            let moved = weights[at] - step * mean / (variance.sqrt() + 1e-6) / scales[at];
            weights[at] = moved.clamp(limits[at].0, limits[at].1);
        }
    }
    let name =
        |(first, second): Feature| if second.is_empty() { first.to_owned() } else { format!("{first} & {second}") };
    numbers
        .into_iter()
        .map(|(feature, at)| (name(feature), (weights[at] * 100.0).round() / 100.0))
        .filter(|(_, weight)| weight.abs() >= 0.03)
        .collect()
}
