use super::*;

const CLEAN: &str =
    "entry,base,Temp_C,yield\n1,KOAc,90,5.47\n2,CsOPiv,105,1200.5\n3,KOAc,90,6\n4,KOAc,120,-0.5\n";

fn table(text: &str) -> Result<Table, TableError> {
    read(text, Roles { measure: "yield", ignore: &["entry".into()], ..Default::default() })
}

#[test]
fn replicates_share_a_row() {
    let Table { space, results, .. } = table(CLEAN).unwrap();
    assert_eq!(space.parameters[1].domain, Domain::Levels([90.0, 105.0, 120.0].map(Value::Number).into()));
    assert_eq!(space.rows.unwrap(), [[0, 1], [1, 0], [1, 2]]);
    assert_eq!(results, [vec![vec![1200.5]], vec![vec![5.47], vec![6.0]], vec![vec![-0.5]]]);
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let continental = CLEAN.replace(',', ";").replace('.', ",");
    let variants = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace('\n', "\n\n,,,\n"),
        CLEAN.replace("1200.5", "\"1,200.5\""),
        CLEAN.replace("-0.5", "−5E-01"),
        format!("Screen 4, yield\n\n{CLEAN}"),
        CLEAN
            .lines()
            .zip(["", "0", "1", "2", "3"])
            .map(|(line, index)| format!("{index},{line}\n"))
            .collect(),
        format!("sep=;\n{continental}"),
        continental.replace("1200,5", "1.200,5"),
    ];
    for variant in variants {
        assert_eq!(table(&variant), table(CLEAN), "{variant:?}");
    }
    assert_eq!(table(&CLEAN.replace("yield", "YIELD")).unwrap().results, table(CLEAN).unwrap().results);
}

#[test]
fn percentages_give_the_unit() {
    let Table { results, measures, .. } = table("entry,x,yield\n1,1,85%\n2,2,7.5 %\n").unwrap();
    assert_eq!((results.concat(), measures[0].unit.as_deref()), (vec![vec![85.0], vec![7.5]], Some("%")));
}

#[test]
fn a_results_heading_can_give_the_unit() {
    let headings =
        [("Yield (%)", Some("%")), ("yield %", Some("%")), ("t [min]", Some("min")), ("Yield (NMR)", None)];
    for (measure, unit) in headings {
        let table =
            read(&format!("x,{measure}\n1,85\n2,7\n"), Roles { measure, ..Default::default() }).unwrap();
        assert_eq!(table.measures, [Label { name: measure.into(), unit: unit.map(Into::into) }]);
    }
}

#[test]
fn faults_name_their_line_and_cause() {
    let cases = [
        (CLEAN.replace("1200.5", "PENDING"), 3, "“PENDING”, which is not a number"),
        (CLEAN.replace("1200.5", "NaN").replace('\n', "\r\n\r\n"), 5, "“NaN”, which is not a number"),
        (CLEAN.replace("105", "1O5"), 3, "“1O5”, which is not a number"),
        (CLEAN.replace("CsOPiv", ""), 3, "“base” is empty"),
        (CLEAN.replace("5.47", "5,47"), 2, "5 cells"),
        (format!("{CLEAN}Exported on Monday\n"), 6, "1 cell"),
        (CLEAN.replace("yield", "yeild"), 1, "Did you mean “yeild”?"),
        (CLEAN.replace("base", "Temp_C"), 1, "Two columns"),
        ("entry;x;yield\n1;1;1,234\n2;2;5\n".into(), 2, "decimal mark or a thousands separator"),
        ("entry,x,yield\n".into(), 1, "No rows"),
    ];
    for (text, line, words) in cases {
        let TableError { line: found, problem, remedy } = table(&text).unwrap_err();
        assert_eq!(found, Some(line), "{text:?}");
        assert!(format!("{problem} {remedy}").contains(words), "{problem} {remedy}");
    }
}

#[test]
fn a_summary_row_is_refused_but_a_level_of_the_same_name_is_not() {
    for row in ["Total,KOAc,405,1211.47", "5,Totals:,405,1211.47", "5,AVERAGE,101,302.9"] {
        assert_eq!(table(&format!("{CLEAN}{row}\n")).unwrap_err().line, Some(6), "{row}");
    }
    assert_eq!(table(&CLEAN.replace("KOAc", "mean")).unwrap().results.len(), 3);
}

#[test]
fn a_setting_is_named_unless_its_unit_tells_it_from_the_others() {
    let names = ["Heat (°C)", "Pd (mol%)", "Ligand mol%", "Bath (oil)"];
    let labels = names.map(|name| Label { name: name.into(), unit: None });
    let conditions = names.into_iter().map(|name| (name.into(), Value::Number(5.0))).collect();
    assert_eq!(
        atelier_api::wording::settings(&conditions, &labels),
        ["5 °C", "Pd 5 mol%", "Ligand 5 mol%", "Bath (oil) 5"]
    );
}
