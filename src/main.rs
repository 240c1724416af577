//! The `skirmish` binary. All its work is done by the library.

fn main() -> std::process::ExitCode {
    skirmish::main()
}
