// Built both for WASI and for Linux. It must print the same in both.
use std::io::{self, BufRead};
use std::{env, fs, thread, time::Duration};

fn main() -> io::Result<()> {
    let lines: Vec<String> = io::stdin().lock().lines().collect::<io::Result<_>>()?;
    println!("{} lines, {:?}", lines.len(), env::var("GREETING"));
    for path in env::args().skip(1) {
        println!("{:?}", fs::read_to_string(path).map_err(|error| error.kind()));
    }
    fs::create_dir_all("tmp/a/b")?;
    fs::write(env::current_dir()?.join("tmp/a/b/one"), "text")?;
    fs::rename("tmp/a/b/one", "tmp/two")?;
    thread::sleep(Duration::from_millis(5));
    fs::remove_dir_all("tmp/a")?;
    for entry in fs::read_dir("tmp")? {
        let entry = entry?;
        println!("{:?} {}", entry.path(), entry.metadata()?.len());
    }
    std::process::exit(3)
}
