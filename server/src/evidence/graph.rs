//! An analysis's decision graph: the runtime's records and the analyst's checkpoints, linked and checked.

use atelier_api::{
    Analysis, Call, Checkpoint,
    CheckpointKind::{Conclusion, Decision, Evidence, Finding, Limitation, Question},
    DecisionGraph, Edge, Node, NodeKind, RecordGap, Relation, VersionRow,
    command::Verdict,
    wording,
};
use atelier_kernel::RoundRecords;

use super::Records;

/// Others are listed only if a checkpoint cites them.
const INPUTS_SHOWN: usize = 4;

const MOST_CITED: usize = 50;

struct Builder {
    graph: DecisionGraph,
    /// For each node, whether it leads back to an input or to a call's result.
    grounded: Vec<bool>,
}

pub(super) fn build(records: &Records) -> Option<DecisionGraph> {
    let (round, analysis) = records.round.as_ref().zip(records.analysis.as_ref())?;
    let version = round.analysis.as_ref()?;
    let graph = DecisionGraph {
        version: version.id,
        nodes: vec![],
        edges: vec![],
        repairs: vec![],
        gaps: vec![],
        remarks: round.remarks.clone(),
    };
    let mut builder = Builder { graph, grounded: vec![] };
    let earlier = version.objections.iter().filter(|objection| objection.against.id < version.id);
    let prompts: Vec<_> = earlier
        .map(|objection| {
            let text = format!("{} objected to {}", records.name(objection.by), objection.against.title);
            builder.add(format!("objection-{}", objection.id), NodeKind::Objection, text, &objection.reason)
        })
        .collect();
    builder.runtime(version, analysis);
    let account: Vec<_> =
        analysis.checkpoints.iter().map(|checkpoint| builder.checkpoint(checkpoint)).collect();
    prompts.into_iter().for_each(|prompt| builder.link(prompt, account.first().copied(), Relation::Triggers));
    let conclusion =
        builder.graph.nodes.iter().rposition(|node| node.kind == NodeKind::Checkpoint(Conclusion));
    if conclusion.is_none() {
        let lack =
            if account.is_empty() { "gave no account of how it got there" } else { "stated no conclusion" };
        builder.gap("Analysis", format!("{} {lack}.", records.name(version.author)));
    }
    builder.checks(records, round, version, conclusion);
    Some(builder.graph)
}

/// The one repair: an id is known by its letters and digits alone.
fn essence(id: &str) -> String {
    id.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Builder {
    fn add(&mut self, id: String, kind: NodeKind, text: String, detail: &str) -> usize {
        let node = Node {
            id,
            kind,
            text,
            detail: detail.into(),
            uncertainty: String::new(),
            rejected: vec![],
            version: None,
        };
        self.graph.nodes.push(node);
        self.grounded.push(matches!(kind, NodeKind::Input | NodeKind::Call));
        self.graph.nodes.len() - 1
    }

    fn link(&mut self, from: usize, to: Option<usize>, relation: Relation) {
        self.graph.edges.extend(to.map(|to| Edge { from, to, relation }).filter(|edge| edge.from != edge.to));
    }

    fn gap(&mut self, at: &str, text: String) {
        self.graph.gaps.push(RecordGap { at: at.into(), text });
    }

    fn runtime(&mut self, version: &VersionRow, analysis: &Analysis) {
        let cited: Vec<_> = analysis
            .checkpoints
            .iter()
            .flat_map(|step| step.cites.iter().take(MOST_CITED))
            .map(|id| essence(id))
            .collect();
        for (place, input) in version.inputs.iter().enumerate() {
            let id = format!("input-{}", input.id);
            if place + INPUTS_SHOWN >= version.inputs.len() || cited.contains(&essence(&id)) {
                let node = self.add(id, NodeKind::Input, input.title.clone(), "");
                self.graph.nodes[node].version = Some(input.id);
            }
        }
        for (number, Call { tool, input, outcome }) in (1..).zip(&analysis.calls) {
            let (kind, outcome) = outcome
                .as_ref()
                .map_or_else(|error| (NodeKind::Error, error), |result| (NodeKind::Call, result));
            self.add(
                format!("call-{number}"),
                kind,
                format!("{tool}: {}", wording::excerpt(outcome, 80)),
                &format!("Given: {input}\nGave: {outcome}"),
            );
        }
        if analysis.calls.is_empty() {
            self.gap(
                "Analysis",
                "The runtime recorded no calls, so the analyst's work is known only by its own word.".into(),
            );
        }
    }

    fn checkpoint(
        &mut self,
        Checkpoint { id, kind, text, reason, uncertainty, cites, rejected }: &Checkpoint,
    ) -> usize {
        let is_taken = id.starts_with("check-") || self.graph.nodes.iter().any(|node| node.id == *id);
        let own = if is_taken { format!("{id}-{}", self.graph.nodes.len()) } else { id.clone() };
        let quoted = format!("“{}”", wording::excerpt(text, 60));
        let bases: Vec<usize> =
            cites.iter().take(MOST_CITED).filter_map(|cited| self.resolve(cited, &own, &quoted)).collect();
        let node = self.add(own.clone(), NodeKind::Checkpoint(*kind), text.clone(), reason);
        (self.graph.nodes[node].uncertainty, self.graph.nodes[node].rejected) =
            (uncertainty.clone(), rejected.clone());
        let kind_of = |builder: &Self, base: usize| builder.graph.nodes[base].kind;
        for &base in &bases {
            let relation = match kind_of(self, base) {
                NodeKind::Checkpoint(Limitation) => Relation::Limits,
                NodeKind::Checkpoint(Question) | NodeKind::Objection | NodeKind::Error => Relation::Triggers,
                _ => Relation::Supports,
            };
            self.link(base, Some(node), relation);
        }
        let supports = |base: &usize| match kind_of(self, *base) {
            NodeKind::Checkpoint(Evidence | Finding | Decision | Conclusion) => self.grounded[*base],
            NodeKind::Input | NodeKind::Call => *kind != Conclusion,
            _ => false,
        };
        self.grounded[node] = bases.iter().any(supports);
        if !self.grounded[node] && matches!(kind, Evidence | Finding | Decision | Conclusion) {
            let lack = if *kind == Conclusion {
                "no finding that leads back to data"
            } else {
                "no data and no call"
            };
            self.gap(&own, format!("{quoted} rests on {lack}."));
        }
        if is_taken {
            self.gap(&own, format!("{quoted} has an id that another node has too."));
        }
        for option in rejected.iter().filter(|option| option.reason.trim().is_empty()) {
            self.gap(
                &own,
                format!("“{}” was rejected with no reason.", wording::excerpt(&option.option, 60)),
            );
        }
        node
    }

    /// Only earlier nodes can be cited, so the graph has no cycle.
    fn resolve(&mut self, cited: &str, by: &str, quoted: &str) -> Option<usize> {
        let (nodes, wanted) = (&self.graph.nodes, essence(cited));
        let exact = nodes.iter().position(|node| node.id == cited);
        let alike =
            || (0..nodes.len()).filter(|&node| essence(&nodes[node].id) == wanted).collect::<Vec<_>>();
        let cited = wording::excerpt(cited, 60);
        match (exact, exact.map_or_else(alike, |_| vec![]).as_slice()) {
            (Some(node), _) => return Some(node),
            (_, &[node]) => {
                self.graph.repairs.push(format!("“{cited}” is read as “{}”.", nodes[node].id));
                return Some(node);
            }
            _ => self.gap(by, format!("{quoted} cites “{cited}”, which is not in the record before it.")),
        }
        None
    }

    fn checks(
        &mut self,
        records: &Records,
        round: &RoundRecords,
        version: &VersionRow,
        conclusion: Option<usize>,
    ) {
        for task in &round.challenges {
            let text = format!(
                "{} found no fault",
                task.assignee.map_or("A challenger", |member| records.name(member))
            );
            let node = self.add(format!("check-{}", task.id), NodeKind::Check, text, &task.status);
            self.link(node, conclusion, Relation::Validates);
        }
        for objection in version.objections.iter().filter(|objection| objection.against.id == version.id) {
            let text = format!("{} objected", records.name(objection.by));
            let node = self.add(
                format!("check-objection-{}", objection.id),
                NodeKind::Objection,
                text,
                &objection.reason,
            );
            self.link(node, conclusion, Relation::Contradicts);
        }
        if let Some(review) = &version.review {
            let (kind, deed, relation) = match review.verdict {
                Verdict::Accept => (NodeKind::Check, "accepted", Relation::Validates),
                Verdict::Reject => (NodeKind::Objection, "rejected", Relation::Contradicts),
            };
            let node = self.add(
                "check-review".into(),
                kind,
                format!("{} {deed} it", records.name(review.by)),
                &review.check,
            );
            self.link(node, conclusion, relation);
        }
    }
}
