//! Other planners in the built-in one's seat.

use serde_json::json;

use crate::support::Scratch;

#[tokio::test]
async fn an_outside_planner_passes_the_same_checks_and_policy() {
    let scratch = Scratch::new();
    let server = scratch.serve();
    let policy = json!({"rules": [{"then": "ask", "parameter": "temperature", "above": 110}]});
    let file = json!({"title": "Coupling", "budget": {"batch": 1}, "lab": {"model": "snar", "speed": 100}, "policy": policy});
    let (owner, goal) = (&server.owner, server.create(file).await);
    owner.act(&goal, "pause", json!({})).await.ok();
    let planner = scratch.member(&goal, "optimiser", &["--role", "planner"]);
    owner.act(&goal, "set-speed", json!({"speed": 1e9})).await.ok();
    owner.act(&goal, "resume", json!({})).await.ok();
    let propose = |celsius: u32| {
        json!({"temperature": celsius, "amine": 2, "concentration": 0.3, "time": 1}).to_string()
    };

    planner.call(&["wait"]);
    assert_eq!(planner.call(&["results"])["wanted"]["experiments"], 1);
    assert!(
        planner.refused(&["propose", &propose(150)])["detail"]
            .as_str()
            .unwrap()
            .contains("sets temperature to 150")
    );
    planner.call(&["propose", &propose(75)]);
    owner.until(&goal, |rows| rows.goal.lab.as_ref().unwrap().round.unwrap().0 == 2).await;
    let results = planner.call(&["results"]);
    assert!(
        (results["results"][0]["value"].as_f64().unwrap() - 88.08).abs() < 3.0
            && results["next"]["tool"] == "propose"
    );
    planner.call(&["propose", &propose(115)]);
    let asked = owner.until(&goal, |rows| !rows.goal.needs.is_empty()).await;
    assert!(
        asked.goal.needs[0].detail.contains("115") || asked.goal.needs[0].reason.contains("110"),
        "{:?}",
        asked.goal.needs
    );
}

#[test]
fn compare_ranks_planners_with_intervals_and_a_plot() {
    let rows: String = (0..400)
        .map(|at: i32| format!("{},{},{}\n", at / 20, at % 20, -(at / 20 - 13).pow(2) - (at % 20 - 6).pow(2)))
        .collect();
    let goal = "title = 'Bowl'\n[objective]\nmeasure = 'y'\ndirection = 'maximize'\ntarget = -1\n[budget]\nexperiments = 50\nbatch = 3\n[lab]\ntable = 't.csv'\n";
    let scratch = Scratch::new();
    scratch.write("t.csv", format!("a,b,y\n{rows}")).write("goal.toml", goal);
    let standings = scratch.json(&["compare", "goal.toml", "--seeds", "12", "--plot", "plot.html"]);
    let (ours, random) = (&standings[0], &standings[1]);
    assert!(
        ours["reached"] == 12
            && random["reached"].as_u64() < Some(9)
            && random["lab_hours"]["interval"][1].is_null(),
        "{standings}"
    );
    let mut hours: Vec<_> =
        ours["seeds"].as_array().unwrap().iter().map(|seed| seed["lab_hours"].as_f64().unwrap()).collect();
    hours.sort_by(f64::total_cmp);
    // For twelve values, the third and the tenth cover the median 96 % of the time.
    assert_eq!(
        ours["lab_hours"],
        json!({"median": hours[5].midpoint(hours[6]), "interval": [hours[2], hours[9]]})
    );
    assert!(std::fs::read_to_string(scratch.path("plot.html")).unwrap().contains("Lab hours to the target"));
    assert!(scratch.fails(&["compare", "goal.toml", "--planner", "echo {}"]).contains("echo {}, seed"));
}
