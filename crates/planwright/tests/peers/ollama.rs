use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Running, eventually};
use crate::{equipped, installed};

#[test]
fn a_real_small_model_plans_on_both_of_ollamas_apis() {
    let address = crate::support::http::free_address().to_string();
    let project = equipped().env("OLLAMA_HOST", &address).env("OPENAI_BASE_URL", &format!("http://{address}/v1"));
    let mut ollama = Command::new(installed("conda/bin/ollama"));
    ollama
        .arg("serve")
        .env("HOME", project.home())
        .env("OLLAMA_HOST", &address)
        .env("OLLAMA_MODELS", installed("ollama-models"));
    // It is told to stop rather than killed, so that it ends the process that holds the model.
    struct Stopping(Option<Running>);
    impl Drop for Stopping {
        fn drop(&mut self) {
            self.0.take().inspect(|server| server.signal(rustix::process::Signal::TERM)).map(Running::wait);
        }
    }
    let _server = Stopping(Some(Running(Some(
        ollama.env("OLLAMA_NO_CLOUD", "1").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
    ))));
    eventually("Ollama listened", || TcpStream::connect(&address).is_ok());
    let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]});
    project.write(
        "tools.json",
        json!([{"name": "get_weather", "description": "Get the weather in a city.", "inputSchema": schema}])
            .to_string(),
    );
    project.settings("[models.'openai/*']\nstrategy = 'stepwise'");
    for model in ["ollama/tiny", "openai/tiny"] {
        let ran = project
            .run(&format!("plan 'get the weather in Oslo' --tools tools.json --json --no-fallback --model {model}"))
            .exits(0);
        let planner = &ran.json()["planner"];
        assert_eq!(
            json!([ran.step("s1")["args"], planner["kind"], planner["strategy"]]),
            json!([{"city": "Oslo"}, "model", "stepwise"])
        );
        assert!(
            planner["usage"]["output_tokens"].as_u64().unwrap() > 5 && planner["usage"].get("estimated").is_none(),
            "{planner}"
        );
    }
    project.run("doctor --model ollama/absent").exits(1).says("`ollama pull absent`");
}
