package scenes;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Locale;

/** What the scenes share. They are Java 8, so that one build runs on every JDK. */
public class Work {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    public static volatile long sink;

    public static double cpuTime() {
        return THREADS.getCurrentThreadCpuTime() / 1e9;
    }

    public static double now() {
        return System.nanoTime() / 1e9;
    }

    static void tell(String name, double value) {
        System.out.println(String.format(Locale.ROOT, "%s %f", name, value));
    }

    static void spin(double seconds) {
        for (double end = cpuTime() + seconds; cpuTime() < end; ) {
            sink += Split.compiled(20000);
        }
    }

    interface Task {
        void run() throws Exception;
    }

    static Thread start(String name, Task task) {
        Thread thread = new Thread(() -> {
            try {
                task.run();
            } catch (Exception failure) {
                throw new IllegalStateException(failure);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
