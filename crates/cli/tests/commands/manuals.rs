use std::process::Command;

use crate::sandbox::Sandbox;

#[test]
fn bash_completes_commands_and_options() {
    let sandbox = Sandbox::with(&[]);
    let script = sandbox.run(&["completions", "bash"]).expect(0, &[]).out;
    let offered = |words: &str, last: &str, before: &str| {
        let ask = format!(
            "COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _inoculate inoculate {last} {before}"
        );
        sandbox.write("try.sh", format!("{script}\n{ask}\necho ${{COMPREPLY[@]}}"));
        String::from_utf8(Command::new("bash").arg(sandbox.path("try.sh")).output().unwrap().stdout)
            .unwrap()
    };
    assert_eq!(offered("inoculate p", "p", "inoculate"), "pin prompt\n");
    assert_eq!(offered("inoculate audit --fa", "--fa", "audit"), "--fail-on\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        sandbox.run(&["completions", shell]).expect(0, &["checkout-only"]);
    }
}

#[test]
fn each_command_has_a_man_page() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run(&["man"]).expect(0, &[".TH inoculate 1", "inoculate\\-audit(1)"]);
    sandbox.run(&["man", "--out", "pages"]).expect(0, &[]);
    assert!(sandbox.read("pages/inoculate-log-verify.1").contains("checkpoint"));
    assert!(!sandbox.path("pages/inoculate-post-alert.1").exists());
}

#[test]
fn a_wrong_argument_is_told_what_would_be_right() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run(&["review", "approve", "x"]).expect(2, &["give a whole number"]);
    for command in ["trace gone", "scan gone", "prompt gone", "-C gone audit"] {
        sandbox.run(&command.split(' ').collect::<Vec<_>>()).expect(2, &["check the path"]);
    }
}
