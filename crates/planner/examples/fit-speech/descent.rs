//! Multinomial logistic regression by AdaGrad, where any of an example's right classes will do.

use planwright_planner::weights::shares;

pub struct Example {
    pub features: Vec<(usize, f32)>,
    pub right: Vec<usize>,
    pub weight: f32,
}

pub struct Schedule {
    pub passes: usize,
    pub step: f32,
    /// The share of an example's features that each pass hides, so that no one word comes to decide alone.
    pub dropout: f32,
    /// Pulls a weight towards 0 each time that it is used.
    pub decay: f32,
}

/// Xorshift, from a fixed seed, so that a fit can be repeated.
struct Random(u64);

impl Random {
    fn share(&mut self) -> f32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }
}

/// For each feature, its weight for each class.
pub fn fit(examples: &[Example], classes: usize, schedule: Schedule) -> Vec<Vec<f32>> {
    let count = examples.iter().flat_map(|example| &example.features).map(|(at, _)| at + 1).max().unwrap_or(0);
    let (mut weights, mut squares) = (vec![vec![0.0_f32; classes]; count], vec![vec![0.1_f32; classes]; count]);
    let mut random = Random(0x9e37_79b9_7f4a_7c15);
    for _ in 0..schedule.passes {
        let mut order: Vec<(f32, &Example)> = examples.iter().map(|example| (random.share(), example)).collect();
        order.sort_by(|left, right| left.0.total_cmp(&right.0));
        for (_, example) in order {
            let shown: Vec<&(usize, f32)> =
                example.features.iter().filter(|_| random.share() >= schedule.dropout).collect();
            let mut scores = vec![0.0; classes];
            for (at, value) in &shown {
                scores.iter_mut().zip(&weights[*at]).for_each(|(score, weight)| *score += weight * value);
            }
            let only_right =
                |(class, score): (usize, &f32)| if example.right.contains(&class) { *score } else { f32::MIN };
            let targets = shares(&scores.iter().enumerate().map(only_right).collect::<Vec<_>>());
            let errors: Vec<f32> =
                shares(&scores).iter().zip(targets).map(|(share, target)| example.weight * (share - target)).collect();
            for (at, value) in shown {
                for ((weight, square), error) in weights[*at].iter_mut().zip(&mut squares[*at]).zip(&errors) {
                    let slope = error * value + schedule.decay * *weight;
                    *square += slope * slope;
                    *weight -= schedule.step * slope / square.sqrt();
                }
            }
        }
    }
    weights
}
