//! `include_dir!` cannot tell Cargo which files it reads.

fn main() {
    println!("cargo::rerun-if-changed=web");
}
