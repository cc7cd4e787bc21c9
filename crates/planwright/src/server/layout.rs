//! Places a plan's steps for the page's graph.

use std::collections::HashMap;

use dagre::graph::{Graph, GraphOptions};
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankDir};
use planwright_core::plan::Draft;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const NODE: (f64, f64) = (184.0, 56.0);
const MARGIN: f64 = 16.0;
const MOST_STEPS: usize = 500;
/// An edge becomes a node in each rank that it crosses, and the layout's time grows faster than their number.
const MOST_BENDS: usize = 3000;

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Across,
    Down,
}

#[derive(Serialize, ToSchema)]
pub struct Layout {
    width: f64,
    height: f64,
    node_width: f64,
    node_height: f64,
    /// The centre of each step, in the plan's order.
    nodes: Vec<[f64; 2]>,
    edges: Vec<Edge>,
}

#[derive(Serialize, ToSchema)]
struct Edge {
    from: String,
    to: String,
    /// Whether an output flows along it. Otherwise it only keeps the order.
    carries_data: bool,
    points: Vec<[f64; 2]>,
}

/// `None` for a plan that is too large to draw.
pub fn lay_out(draft: &Draft, direction: Direction) -> Option<Layout> {
    let (mut ranks, mut bends) = (HashMap::<&str, usize>::new(), 0);
    for step in &draft.steps {
        let earlier: Vec<usize> =
            step.needs.iter().chain(&step.after).filter_map(|id| ranks.get(id.as_str()).copied()).collect();
        let rank = earlier.iter().max().map_or(0, |highest| highest + 1);
        bends += earlier.iter().map(|other| rank - other).sum::<usize>();
        ranks.insert(&step.id, rank);
    }
    if draft.steps.len() > MOST_STEPS || bends > MOST_BENDS {
        return None;
    }
    // The library has node names of its own, which a step's id must not meet.
    let names: HashMap<&str, String> =
        draft.steps.iter().zip(0..).map(|(step, at)| (step.id.as_str(), format!("n{at}"))).collect();
    let links =
        || draft.steps.iter().flat_map(|step| step.needs.iter().chain(&step.after).map(move |from| (from, step)));
    let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: true });
    for step in &draft.steps {
        graph.set_node(
            names[step.id.as_str()].clone(),
            Some(NodeLabel { width: NODE.0, height: NODE.1, ..NodeLabel::default() }),
        );
    }
    for (from, step) in links() {
        graph.set_edge(names.get(from.as_str())?, &names[step.id.as_str()], Some(EdgeLabel::default()), None);
    }
    let rankdir = if matches!(direction, Direction::Across) { RankDir::LR } else { RankDir::TB };
    let options = LayoutOptions {
        rankdir,
        nodesep: 18.0,
        ranksep: 52.0,
        marginx: MARGIN,
        marginy: MARGIN,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(options));
    let centre = |id: &str| graph.node(&names[id]).and_then(|node| Some([node.x?, node.y?]));
    let nodes: Vec<[f64; 2]> = draft.steps.iter().map(|step| centre(&step.id)).collect::<Option<_>>()?;
    let edge = |(from, step): (&String, &planwright_core::plan::Step)| {
        let points = &graph.edge(&names[from.as_str()], &names[step.id.as_str()], None)?.points;
        Some(Edge {
            from: from.clone(),
            to: step.id.clone(),
            carries_data: step
                .references()
                .iter()
                .any(|(_, reference)| reference.step == *from && reference.run.is_none()),
            points: points.iter().map(|point| [point.x, point.y]).collect(),
        })
    };
    let edges: Vec<Edge> = links().map(edge).collect::<Option<_>>()?;
    let far = |axis: usize, size: f64| {
        let bends = edges.iter().flat_map(|edge| &edge.points).map(|point| point[axis]);
        nodes.iter().map(|node| node[axis] + size / 2.0).chain(bends).fold(0.0, f64::max) + MARGIN
    };
    Some(Layout {
        width: far(0, NODE.0),
        height: far(1, NODE.1),
        node_width: NODE.0,
        node_height: NODE.1,
        nodes,
        edges,
    })
}
