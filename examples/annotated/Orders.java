import attune.Attune;

/** Every tenth order is large. Try: attune report tasks, and --filter task=order --slowest 4 */
@SuppressWarnings("try")
public final class Orders {
    private Orders() {
    }

    private static long price(int items) {
        long sum = 0;
        for (int item = 0; item < items; item++) {
            sum = (sum * 31 + item) % 1000003;
        }
        return sum;
    }

    public static void main(String[] arguments) {
        long total;
        Attune.pause();
        try (Attune.Task task = Attune.task("warm-up")) {
            total = price(5000000);
        }
        Attune.resume();

        Attune.mark("open");
        try (Attune.Task day = Attune.asyncTask("day")) {
            for (int order = 1; order <= 40; order++) {
                try (Attune.Task task = Attune.task("order")) {
                    total += price(order % 10 == 0 ? 5000000 : 100000);
                }
                Attune.counter("backlog", 40.5 - order);
            }
        }
        System.out.println(total);
    }
}
