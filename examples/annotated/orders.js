// Every tenth order is large. Try: attune report tasks, and --filter task=order --slowest 4
// @ts-check
"use strict";

const attune = require("../../api/attune.js");

/** @param {number} items */
function price(items) {
  let sum = 0;
  for (let item = 0; item < items; item++) sum = (sum * 31 + item) % 1000003;
  return sum;
}

async function main() {
  attune.pause();
  let total = attune.task("warm-up", () => price(1000000));
  attune.resume();

  attune.mark("open");
  await attune.asyncTask("day", async () => {
    for (let order = 1; order <= 40; order++) {
      total += attune.task("order", () => price(order % 10 ? 100000 : 5000000));
      attune.counter("backlog", 40.5 - order);
      await new Promise(setImmediate);
    }
  });
  console.log(total);
}

void main();
