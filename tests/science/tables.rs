//! Past results, as people save them.

use atelier::intake;
use atelier_api::{ColumnRole, Direction, Lack, Readings, Space};
use atelier_lab::table;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;

use super::mistake;
use crate::support::Scratch;

const CLEAN: &str = "solvent,temp,yield\nDMF,60,41.5\nDMF,80,85\nMeCN,60,5\nMeCN,100,72\nToluene,70,\n";

fn goal(text: &str) -> serde_json::Value {
    json!({"title": "Mine", "objective": {"measure": "yield", "direction": "maximize"}, "lab": {"history": "past.csv", "history_text": text}})
}

fn read(text: &str) -> (Space, Readings, String) {
    let founding = intake::found(&serde_json::from_value(goal(text)).unwrap()).unwrap();
    let campaign = founding.charter.campaign.unwrap();
    ((*campaign.space).clone(), founding.history.unwrap(), campaign.notes.join(" "))
}

#[test]
fn files_as_people_save_them_give_the_same_history() {
    let (space, history, _) = read(CLEAN);
    assert_eq!((history.readings.len(), history.unmeasured[0].why), (4, Lack::Pending));
    for variant in [
        format!(
            "\u{feff}Screen of 3 May\n\n{}",
            CLEAN.replace(',', ";").replace('.', ",").replace('\n', "\r\n\r\n")
        ),
        CLEAN.replace(',', " \t "),
        CLEAN.replace("70,", "70,PENDING"),
        CLEAN.replace("DMF,80", "dmf,80"),
        CLEAN.replace("85", "85%").replace("72", "72 %"),
    ] {
        let (other_space, other, _) = read(&variant);
        assert_eq!((&other_space, &other), (&space, &history), "{variant:?}");
    }
}

#[test]
fn whatever_is_not_read_as_written_is_told_or_refused() {
    let (_, history, notes) = read(&CLEAN.replace("60,5", "60,<5").replace("DMF,80", "dmf,80"));
    assert_eq!((history.readings[2].value, history.readings[2].bounded["yield"].as_str()), (5.0, "<5"));
    assert!(
        ["“<5” is a bound", "“dmf” is read as “DMF”", "row 6: no value, and counts as pending"]
            .iter()
            .all(|words| notes.contains(words)),
        "{notes}"
    );
    assert!(
        read(
            "metal,yield\nCo,1\nCO,2\nNi,3\nPd,\n"
                .replace("metal,", "metal,t,")
                .replace(",1", ",1,1")
                .replace(",2", ",2,2")
                .replace(",3", ",3,3")
                .replace("Pd,", "Pd,4,")
                .as_str()
        )
        .2
        .contains("kept apart")
    );
    for (text, words) in [
        (CLEAN.replace("72", "trace"), "line 5: Column “yield” holds “trace”"),
        (
            "t,yield\n1,85%\n2,0.72\n3,0.4\n".into(),
            "line 3: Column “yield” holds “0.72”, and other cells are in %",
        ),
        ("t,yield\n1 h,85\n30 min,72\n".into(), "one unit"),
        ("s,yield\na,85\nb,72\n".into(), "already cover every combination"),
    ] {
        assert!(mistake(goal(&text)).contains(words), "{}", mistake(goal(&text)));
    }
}

#[test]
fn shares_that_add_up_in_every_row_do_so_in_proposals() {
    let (space, _, notes) = read("a,b,c,yield\n0.2,0.3,0.5,1\n0.25,0.75,0,2\n1,0,0,3\n0.1,0.1,0.8,4\n");
    assert!(space.constraints[0].text == "a + b + c = 1" && notes.contains("a + b + c = 1"));
}

#[test]
fn a_workbook_is_read_as_it_is_shown() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "Read me").unwrap();
    let sheet = workbook.add_worksheet();
    sheet
        .write(0, 0, "Amide screen")
        .unwrap()
        .write_row(2, 0, ["Exp. no", "Date", "Solvent", "Temp (°C)", "Yield", "Purity", "Notes"])
        .unwrap();
    for (row, share) in (3..).zip([0.57, 0.85, 0.125, 0.3]) {
        let day = ExcelDateTime::from_ymd(2026, 5, row as u8).unwrap();
        sheet
            .write(row, 0, row)
            .unwrap()
            .write_with_format(row, 1, &day, &Format::new().set_num_format("dd/mm/yyyy"))
            .unwrap();
        sheet
            .write(row, 2, ["DMF", "THF"][row as usize % 2])
            .unwrap()
            .write(row, 3, 20 * row)
            .unwrap()
            .write(row, 5, 90 + row)
            .unwrap();
        let percent = if row == 3 {
            Format::new().set_num_format_index(9)
        } else {
            Format::new().set_num_format("0.0%")
        };
        sheet.write_with_format(row, 4, share, &percent).unwrap();
    }
    sheet.write(6, 4, "<5").unwrap().write(4, 6, "turned black,\nslowly").unwrap();
    let bytes = workbook.save_to_buffer().unwrap();

    let preview = table::preview("screen.XLSX", &bytes).unwrap();
    use ColumnRole::*;
    let roles: Vec<_> = preview.columns.iter().map(|column| column.role).collect();
    assert_eq!(
        roles,
        [Ignored, Ignored, Parameter, Parameter, Objective(Direction::Maximize), Outcome, Ignored]
    );
    assert_eq!(preview.columns[4].cells, ["57%", "85%", "12.5%", "<5"]);
    assert_eq!(
        (preview.columns[1].cells[0].as_str(), preview.columns[3].parameter.max),
        ("2026-05-03", Some(120.0))
    );
    assert!(preview.notes.join(" ").contains("Yield, row 7") && preview.notes[0].contains("2 sheets"));

    let scratch = Scratch::new();
    let goal = "title = 'Mine'\n[objective]\nmeasure = 'yield'\ndirection = 'maximize'\n[lab]\nhistory = 'past.xlsx'\n[[parameters]]\nname = 'solvent'\n[[parameters]]\nname = 'temp (°C)'\nstep = 5\n";
    let output =
        scratch.write("past.xlsx", &bytes).write("goal.toml", goal).run(&["run", "goal.toml", "--json"]);
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (report["phase"].as_str(), report["proposals"].as_array().unwrap().len()),
        (Some("needs_you"), 5)
    );
    assert!(String::from_utf8_lossy(&output.stderr).contains("Column “Purity” is no parameter or measure"));
    assert!(
        table::preview("cut.xlsx", &bytes[..bytes.len() / 2]).unwrap_err().problem.contains("as a workbook")
    );
}

#[test]
fn mixed_conventions_and_vast_grids_are_refused() {
    let problem = |text: &str| table::preview("t.csv", text.as_bytes()).unwrap_err().problem;
    assert!(problem("x\tyield\n1.125\t85,5\n2\t3").contains("“1.125” could hold"));
    assert!(problem("x;y;yield\n1.5;1,250;8\n2.5;1,5;3").contains("“1,250” could hold"));
    assert!(problem(&format!("x,yield{}\n1,2", ",".repeat(1_000))).contains("1000 columns"));
}

#[test]
fn each_word_among_the_results_is_named_at_once() {
    let text = "x,yield\n1,5\n2,n.d.\n3,trace\n4,7\n5,9";
    assert_eq!(table::preview("t.csv", text.as_bytes()).unwrap().columns[1].unread, ["n.d.", "trace"]);
    let scratch = Scratch::new();
    let goal =
        "title = 'T'\n[objective]\nmeasure = 'yield'\ndirection = 'maximize'\n[lab]\ntable = 't.csv'\n";
    let said = scratch.write("t.csv", text).write("goal.toml", goal).fails(&["run", "goal.toml"]);
    assert!(said.contains("holds “n.d.”") && said.contains("the same for “trace”"), "{said}");
    scratch.write("goal.toml", format!("{goal}words = {{ 'n.d.' = 0, trace = 1 }}"));
    let run = scratch.json(&["run", "goal.toml"]);
    let value = |x: u8| {
        run["experiments"].as_array().unwrap().iter().find(|it| it["conditions"]["x"] == x).unwrap()["value"]
            .as_f64()
    };
    assert_eq!([2, 3].map(value), [Some(0.0), Some(1.0)]);
}
