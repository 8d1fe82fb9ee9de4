//! What an explanation may cite, and what its failure leaves.

use serde_json::json;

use super::script::{Line, Script};
use crate::support::{Scratch, snar};

const INVENTED: Line = Line::Say(r#"{"chain": "It was measured [S1].", "reasoning": "It follows [N999]."}"#);
const UNCITED: Line = Line::Say(r#"{"chain": "It was measured [S1].", "reasoning": "Trust me."}"#);
const SOUND: Line = Line::Say(
    r#"{"chain": "It was <b>planned</b> in [bmim]PF6 [S1, S2].", "reasoning": "It follows [N2]."}"#,
);

#[tokio::test]
async fn an_explanation_cites_only_what_exists_and_changes_nothing() {
    let (scratch, script) = (Scratch::new(), Script::new());
    let server = scratch.serve();
    let (owner, goal) = (&server.owner, server.create(snar(20, 1e9)).await);
    let cursor = owner.completed(&goal).await.cursor;
    let page = format!("{}/evidence", goal.trim_start_matches("/api"));
    assert!(!owner.get(&page).await.text.contains("Explain in words"));
    script.set_for(owner).await;
    let (before, explanations) =
        (owner.get(&format!("{goal}/evidence")).await.ok(), format!("{goal}/explanations"));
    assert!(owner.get(&page).await.text.contains("Explain in words") && script.heard().is_empty());

    script.cue("", [INVENTED, UNCITED, Line::Status(401)]);
    assert!(
        owner.post(&explanations, json!({})).await.refused(502, "not-explained").contains("cited no record")
    );
    assert!(script.heard()[1].to_string().contains("[N999], which is no record"));
    let form = owner
        .request(reqwest::Method::POST, &page)
        .header("content-type", "application/x-www-form-urlencoded");
    let failed = crate::support::Caller::send(form.body("verb=explain")).await.text;
    assert!(
        ["refused the key", "Where it came from", "How the analysis got there"]
            .iter()
            .all(|part| failed.contains(part))
    );
    assert_eq!(owner.get(&format!("{goal}/evidence")).await.ok(), before);

    script.cue("", [INVENTED, SOUND]);
    let explanation = owner.post(&explanations, json!({})).await.ok();
    assert_eq!(explanation["passages"][1], json!([{"words": "It follows "}, {"node": 1}, {"words": "."}]));
    assert_eq!(owner.post(&explanations, json!({})).await.ok(), explanation);
    assert!(owner.get(&page).await.text.contains("&lt;b&gt;planned"));
    assert!(owner.get(&format!("{goal}/evidence?round=1")).await.ok()["explanation"].is_null());
    assert_eq!((owner.rows(&goal).await.cursor, script.heard().len()), (cursor, 5));
}
