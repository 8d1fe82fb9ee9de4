//! Being reached from other machines. The test across two network namespaces is `./x test network`.

use serde_json::json;

use crate::support::Scratch;

#[tokio::test]
async fn behind_a_declared_proxy_links_cookies_and_the_phone_code_use_its_address() {
    let scratch = Scratch::new();
    let server =
        scratch.serve_with(&["--no-example", "--behind-proxy", "--public-url", "https://lab.example"]);
    let goal = server.question().await;
    let invitation = server.owner.post(&format!("{goal}/invitations"), json!({"name": "agent"})).await.ok();
    assert!(invitation["url"].as_str().unwrap().starts_with("https://lab.example/goals/"));
    server.stranger().with("host", "other.example").get("/api/goals").await.refused(403, "wrong-host");

    let page = server.browser().await.get("/phone").await.text;
    let code = &page[page.find("https://lab.example/phone/").unwrap()..]
        .strip_prefix("https://lab.example")
        .unwrap()[..55];
    let phone = server.stranger().with("host", "lab.example");
    assert_eq!(phone.get(code).await.status, 200, "a preview uses nothing up");
    phone.with("origin", "http://lab.example").post(code, json!({})).await.refused(403, "wrong-origin");
    let signed_in = phone.with("origin", "https://lab.example").post(code, json!({})).await;
    assert!(signed_in.header("set-cookie").ends_with("; Secure"));
    phone.keeping_cookie(&signed_in).rows(&goal).await;
    assert_eq!(phone.post(code, json!({})).await.status, 403);
}

#[test]
fn nothing_crosses_a_network_in_the_clear() {
    let scratch = Scratch::new();
    assert!(
        scratch
            .fails(&["join", "http://lab.example/goals/a/join/b"])
            .contains("neither encrypted nor on this machine")
    );
    assert!(
        scratch
            .fails(&["serve", "--behind-proxy", "--public-url", "http://lab.example"])
            .contains("https://HOST")
    );
}
