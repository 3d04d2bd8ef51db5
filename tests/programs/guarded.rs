// One thread waits for a global Mutex that another holds.
use std::{sync::Mutex, thread, time::Duration};

static TILL: Mutex<u32> = Mutex::new(0);

#[inline(never)]
fn pay() {
    *TILL.lock().unwrap() += 1;
}

fn main() {
    let guard = TILL.lock().unwrap();
    let customer = thread::spawn(pay);
    thread::sleep(Duration::from_millis(150));
    drop(guard);
    customer.join().unwrap();
}
