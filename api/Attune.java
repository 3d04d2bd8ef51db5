package attune;

import java.nio.charset.StandardCharsets;

/**
 * Tells attune about a program's tasks, marks and counters. Without attune, it does nothing.
 *
 * <p>Copy this file into your project, and keep its package. MIT licence, as attune has it.
 */
public final class Attune {
    private static final int TASK_BEGIN = 1;
    private static final int TASK_END = 2;
    private static final int ASYNC_BEGIN = 3;
    private static final int ASYNC_END = 4;
    private static final int MARK = 5;
    private static final int COUNTER = 6;
    private static final int PAUSE = 7;
    private static final int RESUME = 8;

    private static final boolean IS_LOADED = load();
    private static final Task NESTED = () -> call(TASK_END, null, 0);

    /** Closing it ends it. */
    public interface Task extends AutoCloseable {
        @Override
        void close();
    }

    private Attune() {
    }

    /** It ends on this platform thread, whose samples in between belong to it. */
    public static Task task(String name) {
        call(TASK_BEGIN, name, 0);
        return NESTED;
    }

    /** It may end on any thread, as for a virtual thread. It is timed, and has no samples. */
    public static Task asyncTask(String name) {
        long number = call(ASYNC_BEGIN, name, 0);
        return () -> call(ASYNC_END, null, number);
    }

    public static void mark(String name) {
        call(MARK, name, 0);
    }

    /** Sets its level. */
    public static void counter(String name, double value) {
        call(COUNTER, name, Double.doubleToRawLongBits(value));
    }

    /** Pauses the whole collection. */
    public static void pause() {
        call(PAUSE, null, 0);
    }

    public static void resume() {
        call(RESUME, null, 0);
    }

    private static boolean load() {
        try {
            String path = System.getenv("ATTUNE_AGENT_LIBRARY");
            if (path != null) {
                System.load(path);
            }
            return path != null;
        } catch (UnsatisfiedLinkError | SecurityException | IllegalCallerException refusal) {
            return false;
        }
    }

    private static long call(int operation, String name, long value) {
        if (!IS_LOADED) {
            return 0;
        }
        byte[] text = name == null ? null : name.getBytes(StandardCharsets.UTF_8);
        return annotate(operation, text, value);
    }

    private static native long annotate(int operation, byte[] name, long value);
}
