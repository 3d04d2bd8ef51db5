package scenes;

/** Churn loads it again and again, under other names. */
public class Phase00 implements Runnable {
    public void run() {
        for (double end = Work.cpuTime() + 0.1; Work.cpuTime() < end; ) {
            Work.sink += step(20000);
        }
    }

    static long step(int count) {
        long value = count;
        for (int i = 0; i < count; i++) {
            value = value * value % 1000003 + i;
        }
        return value;
    }
}
