//! Spends its time in a function whose name takes demangling.
mod physics {
    #[inline(never)]
    pub fn integrate(steps: u64) -> u64 {
        (0..steps).fold(1, |x: u64, _| std::hint::black_box(x.wrapping_mul(3)))
    }
}

fn main() {
    std::hint::black_box(physics::integrate(std::hint::black_box(200_000_000)));
}
