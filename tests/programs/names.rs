//! Spins in a function that is inlined into a method.

mod physics {
    pub struct Body(pub u64);

    #[inline(always)]
    fn churn(state: &mut u64) {
        for _ in 0..60_000_000 {
            let next = unsafe { std::ptr::read_volatile(state) }.wrapping_mul(3) ^ 1;
            unsafe { std::ptr::write_volatile(state, next) };
        }
    }

    impl Body {
        #[inline(never)]
        pub fn step(&mut self) {
            churn(&mut self.0);
        }
    }
}

fn main() {
    let mut body = physics::Body(1);
    body.step();
    println!("{}", body.0);
}
