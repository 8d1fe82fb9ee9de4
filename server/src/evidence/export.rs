//! A goal as one tidy table: a row for each experiment or, with no lab, for each finding.

use atelier_api::{
    Authority, Correction, LabRow, Reading, SheetRow, Unmeasured, Value, VersionRow, cell::same_name,
};
use atelier_lab::table::sheet;
use atelier_members::{Notebook, statistics};

/// The bench's rows come from its sheets, so that what has only just been entered is there too.
pub fn experiments(
    lab: &LabRow,
    notebook: &Notebook,
    corrections: &[Correction],
    sheets: &[SheetRow],
) -> String {
    let objective = &lab.objective;
    let others = || objective.others.iter().map(|other| &other.name);
    let theirs: Vec<String> = lab
        .parameters
        .iter()
        .map(|label| &label.name)
        .chain([&objective.measure])
        .chain(others())
        .cloned()
        .collect();
    let ours = |name: &str| {
        if theirs.iter().any(|their| same_name(their, name)) {
            format!("atelier_{name}")
        } else {
            name.into()
        }
    };
    let (before, after) = (
        ["experiment", "round", "purpose", "status"],
        ["corrected", "bounds", "detector", "authority", "note", "entered_before"],
    );
    let head = before.map(ours).into_iter().chain(theirs.clone()).chain(after.map(ours)).collect();

    let row = |reading: &Reading, status: Option<&str>| {
        let number = |value: Option<&f64>| value.map(f64::to_string).unwrap_or_default();
        let setting = |name| {
            reading
                .conditions
                .as_ref()
                .and_then(|conditions| conditions.get(name))
                .map(Value::to_string)
                .unwrap_or_default()
        };
        let value = status.is_none().then_some(reading.value);
        let corrected = value
            .filter(|_| reading.conditions.is_some())
            .map(|value| value / statistics::gain_of(reading.detector, corrections));
        let purpose = if reading.conditions.is_some() { reading.purpose.label() } else { "standard" };
        let cells = [
            reading.id.to_string(),
            reading.round.to_string(),
            purpose.into(),
            status.unwrap_or("measured").into(),
        ]
        .into_iter()
        .chain(lab.parameters.iter().map(|label| setting(&label.name)))
        .chain([number(value.as_ref())])
        .chain(others().map(|name| number(reading.others.get(name))))
        .chain([
            number(corrected.as_ref()),
            reading
                .bounded
                .iter()
                .map(|(name, bound)| format!("{name} {bound}"))
                .collect::<Vec<_>>()
                .join("; "),
            reading.detector.map(|detector| format!("{detector:?}")).unwrap_or_default(),
            name_of(reading.authority),
            reading.note.clone(),
            reading.entered_before.clone(),
        ]);
        (reading.id, cells.collect::<Vec<_>>())
    };
    let lacking = |run: &Unmeasured| row(&placeholder(run), Some(run.why.label()));
    let recorded = notebook
        .readings()
        .into_iter()
        .map(|reading| row(reading, None))
        .chain(notebook.unmeasured().map(lacking));
    let entered = sheets.iter().flat_map(|sheet| {
        sheet.runs.iter().map(|run| match run.record(sheet.round) {
            Ok(reading) => row(&reading, None),
            Err(lack) => row(
                &Reading {
                    others: run.others.clone(),
                    bounded: run.bounded.clone(),
                    entered_before: run.entered_before(),
                    ..placeholder(&lack)
                },
                Some(lack.why.label()),
            ),
        })
    });
    let rows: std::collections::BTreeMap<_, _> = recorded.chain(entered).collect();
    sheet::csv([head].into_iter().chain(rows.into_values()))
}

/// A reading whose value is not to be shown.
fn placeholder(run: &Unmeasured) -> Reading {
    Reading {
        note: run.note.clone(),
        ..Reading::by_hand(run.id, run.round, run.purpose, run.conditions.clone(), f64::NAN)
    }
}

pub fn findings(versions: &[VersionRow], names: &[String]) -> String {
    let head = [
        "version",
        "title",
        "claim",
        "author",
        "authority",
        "standing",
        "reviewed_by",
        "verdict",
        "check",
        "adopted_by",
        "sha256",
    ];
    let row = |version: &VersionRow| {
        let (name, review) =
            (|member: atelier_api::MemberId| names[member.index()].clone(), version.review.as_ref());
        vec![
            version.id.to_string(),
            version.title.clone(),
            version.summary.clone(),
            name(version.author),
            name_of(version.authority),
            version.standing.label().into(),
            review.map(|review| name(review.by)).unwrap_or_default(),
            review.map(|review| format!("{:?}", review.verdict).to_lowercase()).unwrap_or_default(),
            review.map(|review| review.check.clone()).unwrap_or_default(),
            version.adoption.map(|adoption| name(adoption.by)).unwrap_or_default(),
            version.digest.0.clone(),
        ]
    };
    sheet::csv([head.map(Into::into).into()].into_iter().chain(versions.iter().map(row)))
}

/// As the API spells it.
fn name_of(authority: Authority) -> String {
    serde_json::json!(authority).as_str().unwrap_or_default().into()
}
