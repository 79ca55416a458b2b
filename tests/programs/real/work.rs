// Threads, channels, a caught panic and a child.
use std::{hint::black_box, panic, process::Command, sync::mpsc, thread};

#[inline(never)]
fn crunch(mut seed: u64) -> u64 {
    for _ in 0..60_000_000 {
        seed = black_box(seed.wrapping_mul(6364136223846793005).wrapping_add(1));
    }
    seed
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    for seed in 0..4 {
        let sender = sender.clone();
        thread::spawn(move || sender.send(crunch(seed)).unwrap());
    }
    drop(sender);
    panic::set_hook(Box::new(|_| ()));
    let caught = (0..2000).filter(|_| panic::catch_unwind(|| panic!()).is_err()).count();
    let child = Command::new("echo").arg("child").output().unwrap();
    println!("{} {} {:?}", receiver.iter().fold(0, |a, b| a ^ b), caught, child.stdout);
}
