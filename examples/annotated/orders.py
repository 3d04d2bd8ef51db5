"""Every tenth order is large. Try: attune report tasks, and --filter task=order --slowest 4"""

import attune


def price(items: int) -> int:
    total = 0
    for item in range(items):
        total = (total * 31 + item) % 1000003
    return total


def main() -> None:
    attune.pause()
    with attune.task("warm-up"):
        total = price(10000)
    attune.resume()

    attune.mark("open")
    with attune.async_task("day"):
        for order in range(1, 41):
            with attune.task("order"):
                total += price(10000 if order % 10 else 500000)
            attune.counter("backlog", 40.5 - order)
    print(total)


if __name__ == "__main__":
    main()
