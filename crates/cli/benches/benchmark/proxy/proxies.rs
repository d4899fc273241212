//! Starts each proxy in front of the provider.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, io};

use crate::installation::{Installation, Running, Server};
use crate::{Result, peer};

const TENSORZERO: &str = "import sys, time, tensorzero.tensorzero as t
gateway = t._start_http_gateway(config_file=sys.argv[1], clickhouse_url=None, postgres_url=None, valkey_url=None, async_setup=False)
print(gateway.base_url, flush=True)
time.sleep(3600)";

pub struct Proxy {
    pub name: &'static str,
    pub model: &'static str,
    pub address: SocketAddr,
    pub process: Running,
}

fn free_address() -> io::Result<SocketAddr> {
    TcpListener::bind("127.0.0.1:0")?.local_addr()
}

impl Proxy {
    fn start(
        name: &'static str,
        address: SocketAddr,
        command: &mut Command,
    ) -> Result<Option<Self>> {
        let process = match command.stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            started => Running(started?),
        };
        (0..600)
            .take_while(|_| TcpStream::connect(address).is_err())
            .for_each(|_| std::thread::sleep(Duration::from_millis(100)));
        Ok(Some(Self { name, model: "m", address, process }))
    }

    pub fn inoculate(folder: &Installation, upstream: SocketAddr) -> Result<Option<Self>> {
        folder.run("pin")?;
        let Server { process, address } = folder.serve(Some(upstream))?;
        Ok(Some(Self { name: "Inoculate", model: "m", address, process }))
    }

    pub fn nginx(folder: &Installation, upstream: SocketAddr) -> Result<Option<Self>> {
        let (address, config) = (free_address()?, folder.path("../nginx.conf"));
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        let text = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
            http {{ access_log off; client_max_body_size 0; client_body_buffer_size 4m; keepalive_requests 10000000; {temporary}
              upstream provider {{ server {upstream}; keepalive 16; keepalive_requests 10000000; }}
              server {{ listen {address}; location / {{
                proxy_pass http://provider; proxy_http_version 1.1; proxy_set_header Connection ''; proxy_buffering off; }} }} }}"
        );
        fs::write(&config, text)?;
        Self::start(
            "nginx",
            address,
            Command::new("nginx")
                .args(["-e", "stderr", "-p"])
                .arg(folder.path(".."))
                .arg("-c")
                .arg(config),
        )
    }

    pub fn tensorzero(folder: &Installation, upstream: SocketAddr) -> Result<Option<Self>> {
        let (Some(mut python), config) =
            (peer("tensorzero", "python"), folder.path("../tensorzero.toml"))
        else {
            return Ok(None);
        };
        let text = format!(
            "[gateway]\nobservability.enabled = false\ndisable_pseudonymous_usage_analytics = true\n[models.m]\nrouting = ['p']\n[models.m.providers.p]
            type = 'openai'\nmodel_name = 'm'\napi_base = 'http://{upstream}/v1'\napi_key_location = 'none'"
        );
        fs::write(&config, text)?;
        let mut process = python
            .args(["-c", TENSORZERO])
            .arg(config)
            .env("RUST_LOG", "off")
            .stdout(Stdio::piped())
            .spawn()?;
        let mut lines = io::BufRead::lines(io::BufReader::new(
            process.stdout.as_mut().ok_or("it has no output")?,
        ));
        let address = lines
            .find_map(|line| line.ok()?.strip_prefix("http://")?.split('/').next()?.parse().ok());
        Ok(Some(Self {
            name: "TensorZero",
            model: "tensorzero::model_name::m",
            address: address.ok_or("TensorZero did not start")?,
            process: Running(process),
        }))
    }

    pub fn litellm(folder: &Installation, upstream: SocketAddr) -> Result<Option<Self>> {
        let (Some(mut litellm), address, config) =
            (peer("litellm", "litellm"), free_address()?, folder.path("../litellm.yaml"))
        else {
            return Ok(None);
        };
        let model = format!(
            "{{model_name: m, litellm_params: {{model: openai/m, api_base: 'http://{upstream}/v1', api_key: none}}}}"
        );
        fs::write(
            &config,
            format!("model_list: [{model}]\ngeneral_settings: {{master_key: sk-none}}"),
        )?;
        litellm
            .args(["--host", "127.0.0.1", "--port", &address.port().to_string(), "--config"])
            .arg(config);
        Self::start("LiteLLM", address, litellm.env("LITELLM_LOCAL_MODEL_COST_MAP", "True"))
    }

    /// Each client is an agent of its own.
    pub fn path(&self, client: u64) -> String {
        match self.name {
            "Inoculate" => format!("/agents/agent-{client}/v1/chat/completions"),
            "TensorZero" => "/openai/v1/chat/completions".to_owned(),
            _ => "/v1/chat/completions".to_owned(),
        }
    }
}
